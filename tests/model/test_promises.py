"""Promises 1 to 4, through random orders of events and faults.

MODEL_SEEDS=5000 tries more seeds, and MODEL_SEEDS=134:135 replays one. A failure prints its last steps.
The tests are async only because the collector needs a running loop: nothing here waits for real time.
"""

import os

from tests.model.world import World

DEFAULT_SEEDS = "60"


async def test_the_promises_hold_at_every_step_and_everything_settles():
    for seed in range(*map(int, os.environ.get("MODEL_SEEDS", DEFAULT_SEEDS).split(":"))):
        assert World(seed).run().promises.unsettled() is None


async def test_a_seed_always_tells_the_same_story():
    assert World(1).run().trace == World(1).run().trace
