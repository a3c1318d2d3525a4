"""The examples in the docs, found the way that an installed package's would be."""

from pathlib import Path

import pytest

from multidispatch import plugins
from multidispatch.api.extensions import ExtensionError
from multidispatch.api.objects import JobKey
from multidispatch.api.policy import PolicySpec
from multidispatch.api.settings import Settings
from multidispatch.kinds.registry import load_kinds
from multidispatch.placement.extensions import describe, load_extensions
from multidispatch.placement.request import Context, Request
from tests.placement.builders import cluster, demand, place


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(**targets):
        folder = tmp_path / "example-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: example\nVersion: 1.0\n")
        sections = (f"[multidispatch.{group}]\nexample = {target}\n" for group, target in targets.items())
        (folder / "entry_points.txt").write_text("".join(sections))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.syspath_prepend(Path(__file__).parents[1] / "docs/examples")

    return install


def test_the_public_api_is_five_names():
    public = sorted(name for name in vars(plugins) if not name.startswith("_"))
    assert public == plugins.__all__ == ["ClusterInfo", "JobInfo", "Kind", "Resource", "Result"]


def test_the_filter_and_scorer_steer_a_job(install):
    install(filters="placement_plugin:keep_data_in_its_region", scorers="placement_plugin:cheapest_gpus")
    raw = {"metadata": {"labels": {"example.com/data-region": "eu"}}}
    job = describe(JobKey("Job.batch", "team", "train"), raw, demand(2, 6, resource="nvidia.com/gpu"))
    clusters = [
        cluster(name, labels={"example.com/region": region, "example.com/gpu-price": price})
        for name, region, price in (("abroad", "us", "1"), ("dear", "eu", "4"), ("cheap", "eu", "2.5"))
    ]
    placement = place(
        Request(1000, 1000), Context(PolicySpec(), job=job, **load_extensions()._asdict()), clusters
    )
    assert job.requests == {"nvidia.com/gpu": 8}
    assert (placement.clusters, placement.barred) == (
        ("cheap",),
        {"abroad": "the job's data must stay in eu"},
    )


def test_the_kind_reads_its_result(install):
    install(kinds="sweep_plugin:SWEEP")
    sweep = load_kinds(Settings())["Sweep.example.com"]
    results = [sweep.result({"status": {"phase": phase}}) for phase in ("Done", "Broken", "Running")]
    assert results == [plugins.Result.SUCCEEDED, plugins.Result.FAILED, None]


@pytest.mark.parametrize(
    ("target", "words"), [("sweep_plugin:Sweep", "an instance of Kind"), ("sweep_plugin:GONE", "cannot load")]
)
def test_a_broken_plug_in_is_named(install, target, words):
    install(kinds=target)
    with pytest.raises(ExtensionError, match=target) as raised:
        load_kinds(Settings())
    assert words in str(raised.value)
