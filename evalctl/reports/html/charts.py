"""Where the marks of the report's charts go, in percent of the width."""

from collections.abc import Iterator

from msgspec import Struct

from evalctl.scores.totals import Scores, Verdicts

# As many labels as fit side by side on a phone.
_MOST_POINTS = 6
_LEFT, _RIGHT = 12, 100


class Point(Struct, frozen=True):
    j: int
    x: float
    rate: float


class Chart(Struct, frozen=True):
    ticks: list[tuple[int, float]]
    all_pass: list[Point]
    any_pass: list[Point]


class Share(Struct, frozen=True):
    verdict: str
    cases: int
    start: float
    width: float


def reliability_chart(scores: Scores) -> Chart:
    k, points = scores.k, min(scores.k, _MOST_POINTS)
    half_slot = (_RIGHT - _LEFT) / points / 2
    step = (_RIGHT - _LEFT - 2 * half_slot) / max(k - 1, 1)
    stride = -(-(k - 1) // max(points - 1, 1)) or 1
    chosen = [*(j for j in range(1, k, stride) if k - j >= stride), k] if k > 1 else [1]
    ticks = [(j, round(_LEFT + half_slot + (j - 1) * step, 2)) for j in chosen]
    return Chart(
        ticks,
        *(
            [Point(j, x, rate) for j, x in ticks if (rate := rates[str(j)]) is not None]
            for rates in (scores.pass_hat, scores.pass_at)
        ),
    )


def verdict_shares(verdicts: Verdicts) -> Iterator[Share]:
    counts = {name: getattr(verdicts, name) for name in ("passed", "flaky", "failed", "skipped")}
    total, start = sum(counts.values()), 0
    for verdict, cases in counts.items():
        if cases:
            yield Share(verdict, cases, round(100 * start / total, 3), round(100 * cases / total, 3))
        start += cases
