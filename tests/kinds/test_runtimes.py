import pytest

from multidispatch.kinds.runtimes import CLUSTER_WIDE, NAMESPACED, STEP_LABEL, obstacle, validate


def step(name="trainer", container="node", image="torch", **fields):
    pod = {"spec": {"containers": [{"name": container, "image": image}]}}
    return {
        "name": name,
        "template": {"metadata": {"labels": {STEP_LABEL: name}}, "spec": {"template": pod}},
        **fields,
    }


def runtime(*steps, nodes=1):
    return {"spec": {"mlPolicy": {"numNodes": nodes}, "template": {"spec": {"replicatedJobs": list(steps)}}}}


def train_job(kind=None, **trainer):
    return {
        "metadata": {"namespace": "team"},
        "spec": {"runtimeRef": {"name": "torch", "kind": kind}, "trainer": trainer},
    }


def test_known_steps_need_their_container_and_other_entries_are_free():
    initializers = (step(name, name, replicas=1) for name in ("model-initializer", "dataset-initializer"))
    assert validate(runtime(step(), *initializers, step("other", "any", replicas=5), {"name": "bare"})) == []
    assert validate({}) == []


def test_all_errors_come_together_with_their_paths():
    errors = validate(runtime(step(container="main", replicas=2), step("model-initializer", replicas=0)))
    assert [error.field for error in errors] == [
        f"spec.template.spec.replicatedJobs[{index}].{field}"
        for index in (0, 1)
        for field in ("replicas", "template.spec.template.spec.containers")
    ]


@pytest.mark.parametrize(
    ("theirs", "trainer", "words"),
    [
        (runtime(step()), {}, None),
        (None, {}, "ClusterTrainingRuntime torch does not exist"),
        (runtime(step(replicas=2)), {}, "is invalid"),
        (runtime(step(image="older")), {}, "differs from the manager's in trainer.containers"),
        (runtime(step(image="older")), {"image": "mine"}, None),
        (runtime(step(), nodes=2), {}, "mlPolicy"),
        (runtime(step(), nodes=2), {"numNodes": 4}, None),
        (runtime(step(), step("extra")), {}, "replicatedJobs"),
    ],
)
def test_a_worker_needs_a_runtime_that_gives_the_same_pod_sets(theirs, trainer, words):
    found = obstacle(train_job(**trainer), lambda *_: runtime(step()), lambda *_: theirs)
    assert words in found if words else found is None


@pytest.mark.parametrize("key", [(NAMESPACED, "torch", "team"), (CLUSTER_WIDE, "torch", "")])
def test_the_runtime_is_looked_up_in_its_own_scope(key):
    held = {key: runtime(step())}
    assert obstacle(train_job(key[0].kind), lambda *_: None, lambda *asked: held.get(asked)) is None
