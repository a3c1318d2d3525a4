import psutil

from e2e.harness.waiting import eventually
from multidispatch.cli import memory
from multidispatch.kube.tasks import running

BURST = 200 << 20
BLOCK = 50 << 10


def resident():
    return psutil.Process().memory_info().rss


async def test_what_a_burst_has_freed_goes_back_to_the_system(monkeypatch):
    monkeypatch.setattr(memory, "TRIM_INTERVAL", 0.01)
    blocks = [b"x" * BLOCK for _ in range(BURST // BLOCK)]
    peak = resident()
    blocks = blocks[::100]  # These keep the heap from simply shrinking.
    async with running(memory.return_free_memory()):
        await eventually(lambda: resident() < peak - BURST / 2, "the memory to be returned")
