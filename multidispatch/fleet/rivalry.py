"""Notices Kueue's built-in controller answering the same check as we do.

Kueue at once overwrites a check's Active message if it did not write it. So we sign ours, and see
whether the signature stays.
"""

from multidispatch.api.multikueue import AdmissionCheck

REPLIES_WITHIN = 2.0
WARNING = (
    "Kueue's built-in MultiKueue controller is answering this check too, so multidispatch leaves its "
    "Workloads alone. Set featureGates.MultiKueue to false in the manager's Kueue, or use side-by-side mode."
)


def answered_by_rival(check: AdmissionCheck) -> bool:
    return "message" in check.condition("Active") and not check.is_signed


class Rivalry:
    """What we know about one check."""

    def __init__(self, *, retest_after: float) -> None:
        self.proven = False
        """Our signature was overwritten, and has not stood since."""
        self._retest_after = retest_after
        self._signed = False
        self._overwrote_at: float | None = None

    @property
    def undecided(self) -> bool:
        return self.proven or self._overwrote_at is not None

    def wrote(self, over: AdmissionCheck, now: float) -> None:
        self._signed = True
        if answered_by_rival(over):
            self._overwrote_at = now

    def look(self, check: AdmissionCheck, now: float) -> float:
        """Takes in the check as it stands, and returns the seconds to wait before touching it."""
        if answered_by_rival(check):
            self.proven = self._signed
            return (self._overwrote_at or 0) + self._retest_after - now
        if self._overwrote_at and now < self._overwrote_at + REPLIES_WITHIN:
            return self._overwrote_at + REPLIES_WITHIN - now
        self.proven, self._overwrote_at = False, None
        return 0
