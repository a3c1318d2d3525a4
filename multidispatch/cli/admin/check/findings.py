"""What a check found, and how it is printed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from enum import StrEnum

import typer

from multidispatch.api.objects import one_line
from multidispatch.cli.connect import describe
from multidispatch.cli.errors import CommandError
from multidispatch.cli.options import Format
from multidispatch.cli.output import LONGEST_LINE, count, dump, is_data
from multidispatch.kube.errors import KubeError


class Verdict(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    FAILED = "failed"


_MARKS = {Verdict.PASSED: ("✔", "green"), Verdict.WARNING: ("⚠", "yellow"), Verdict.FAILED: ("✗", "red")}


@dataclass(frozen=True)
class Finding:
    cluster: str
    topic: str
    verdict: Verdict
    message: str
    fix: str = ""


@dataclass
class Findings:
    """Those about one cluster."""

    cluster: str
    items: list[Finding] = field(default_factory=list)
    _topic: str = ""

    @contextmanager
    def about(self, topic: str) -> Iterator[None]:
        """A request that fails ends this topic only."""
        self._topic = topic
        try:
            yield
        except KubeError as error:
            self.fail(
                f"could not be tested: {describe(error, self.cluster)}", "Remove that cause, and check again."
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            self.fail(
                "could not be tested: the server's answer was malformed", "See that it is a real API server."
            )

    def ok(self, message: str) -> None:
        self._add(Verdict.PASSED, message, "")

    def ok_unless_faulted(self, message: str) -> None:
        if not any(one.topic == self._topic and one.verdict is not Verdict.PASSED for one in self.items):
            self.ok(message)

    def warn(self, message: str, fix: str) -> None:
        self._add(Verdict.WARNING, message, fix)

    def fail(self, message: str, fix: str) -> None:
        self._add(Verdict.FAILED, message, fix)

    def _add(self, verdict: Verdict, message: str, fix: str) -> None:
        safe = (one_line(text, LONGEST_LINE) for text in (message, fix))
        finding = Finding(one_line(self.cluster), self._topic, verdict, *safe)
        if finding not in self.items:
            self.items.append(finding)


def show(findings: list[Finding], output: Format) -> None:
    """Raises if any is a failure."""
    typer.echo(
        dump({"items": [*map(asdict, findings)]}, output) if is_data(output) else "\n".join(_lines(findings))
    )
    if failures := sum(one.verdict is Verdict.FAILED for one in findings):
        raise CommandError(f"{count(failures, 'check')} failed")


def _lines(findings: list[Finding]) -> Iterator[str]:
    cluster = None
    for one in findings:
        if cluster != (cluster := one.cluster):
            yield typer.style(f"► {cluster}", bold=True)
        mark, colour = _MARKS[one.verdict]
        yield f"{typer.style(mark, fg=colour)} {one.topic}: {one.message}"
        if one.fix:
            yield f"    fix: {one.fix}"
