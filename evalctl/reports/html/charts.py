"""Where the marks of the report's charts go, in percent of the width."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from evalctl.scores.totals import Scores, Verdicts

# As many labels as fit side by side on a phone.
_MOST_POINTS = 6
_LEFT, _RIGHT = 12, 100


class ChartPoint(Struct, frozen=True):
    """A rate over `j` trials, and where it goes."""

    j: int
    x: float
    rate: float


class ReliabilityChart:
    """The lines of pass^j and pass@j. Each tick is a value of j and its position. k is at least 2."""

    def __init__(self, scores: Scores) -> None:
        k, points = scores.k, min(scores.k, _MOST_POINTS)
        half_slot = (_RIGHT - _LEFT) / points / 2
        step = (_RIGHT - _LEFT - 2 * half_slot) / (k - 1)
        stride = -(-(k - 1) // (points - 1))
        chosen = [*(j for j in range(1, k, stride) if k - j >= stride), k]
        self.ticks = [(j, round(_LEFT + half_slot + (j - 1) * step, 2)) for j in chosen]
        self.all_pass, self.any_pass = self._line(scores.pass_hat), self._line(scores.pass_at)

    def _line(self, rates: Mapping[str, float | None]) -> list[ChartPoint]:
        return [ChartPoint(j, x, rate) for j, x in self.ticks if (rate := rates[str(j)]) is not None]


class BarSegment(Struct, frozen=True):
    """One verdict's part of the bar of all cases."""

    verdict: str
    cases: int
    start: float
    width: float


def verdict_segments(verdicts: Verdicts) -> Iterator[BarSegment]:
    counts = {name: getattr(verdicts, name) for name in ("passed", "flaky", "failed", "skipped")}
    total, start = sum(counts.values()), 0
    for verdict, cases in counts.items():
        if cases:
            yield BarSegment(verdict, cases, round(100 * start / total, 3), round(100 * cases / total, 3))
        start += cases
