import asyncio
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from multidispatch.cli.sandbox import app
from multidispatch.sandbox.cache import install_once
from multidispatch.sandbox.errors import SandboxError
from multidispatch.sandbox.extras import resolve
from multidispatch.sandbox.golang import is_new_enough


@pytest.fixture(autouse=True)
def _own_folders(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


async def test_an_interrupted_install_starts_again_from_nothing() -> None:
    async def interrupted(folder: Path) -> None:
        (folder / "half").touch()
        raise SandboxError("the network went away")

    async def whole(folder: Path) -> None:
        (folder / "whole").touch()

    with pytest.raises(SandboxError):
        await install_once("tool", interrupted)
    assert [path.name for path in (await install_once("tool", whole)).glob("[!.]*")] == ["whole"]


async def test_installs_at_the_same_time_do_the_work_once() -> None:
    filled = []

    async def fill(folder: Path) -> None:
        await asyncio.sleep(0)
        filled.append(folder)

    await asyncio.gather(install_once("tool", fill), install_once("tool", fill))
    assert len(filled) == 1


@pytest.mark.parametrize(("version", "enough"), [("go1.9", False), ("go1.26.0", True), ("go1.30rc1", True)])
def test_go_versions_compare_as_numbers(version: str, enough: bool) -> None:
    assert is_new_enough(f"go version {version} linux/amd64") is enough


def test_extras_bring_what_they_need() -> None:
    assert [extra.name for extra in resolve(["trainer", "jobset"])] == ["jobset", "trainer"]
    with pytest.raises(SandboxError, match="choose from jobset"):
        resolve(["jobsets"])


def test_a_missing_extra_is_one_line_with_the_fix(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "rattler", None)
    result = CliRunner().invoke(app, ["up"])
    [line] = result.output.splitlines()
    assert result.exit_code == 1
    assert "pip install 'multidispatch-controller[sandbox]'" in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["down", "--name", "../other"], "cannot name a sandbox"),
        (["up", "--kueue-binary", sys.executable], "together"),
        (["up", "--kueue-binary", sys.executable, "--kueue-source", "."], "root of Kueue's source tree"),
    ],
)
def test_bad_options_are_refused_before_anything_is_installed(arguments: list[str], message: str) -> None:
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 1
    assert message in result.output
