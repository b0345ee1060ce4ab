"""pass^k, pass@k and Wilson intervals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import comb, sqrt

from msgspec import Struct

_Z_95 = 1.959963984540054

# A case's graded trials and its passes.
Counts = tuple[int, int]


class Interval(Struct, frozen=True):
    """A 95% interval for a rate."""

    low: float
    high: float


def all_pass(graded: int, passes: int, k: int) -> Fraction:
    return Fraction(comb(passes, k), comb(graded, k))


def mean_all_pass(cases: Iterable[Counts], k: int) -> Fraction | None:
    """pass^k over the cases with k graded trials or more. It is exact, so that 29 of 100 meets a 29% gate."""
    kinds = Counter(counts for counts in cases if counts[0] >= k)
    if not kinds:
        return None
    return sum((all_pass(*counts, k) * cases for counts, cases in kinds.items()), Fraction()) / kinds.total()


def all_pass_up_to(cases: Iterable[Counts], k: int) -> Iterator[Fraction | None]:
    """`mean_all_pass(cases, j)` for j from 1 to k. Each binomial is made from the one before it."""
    kinds = Counter(cases)
    ways = {number: 1 for counts in kinds for number in counts}
    for j in range(1, k + 1):
        ways = {number: before * (number - j + 1) // j for number, before in ways.items()}
        passing: Counter[int] = Counter()
        counted = 0
        for (graded, passes), alike in kinds.items():
            if graded >= j:
                passing[graded] += ways[passes] * alike
                counted += alike
        chances = (Fraction(total, ways[graded]) for graded, total in passing.items())
        yield sum(chances, Fraction()) / counted if counted else None


def as_rate(exact: Fraction | None) -> float | None:
    return None if exact is None else float(exact)


def pass_hat_k(graded: int, passes: int, k: int) -> float | None:
    """The chance that k trials, drawn from a case's graded ones, all pass. None with fewer than k."""
    _require(graded, passes, k)
    return None if graded < k else float(all_pass(graded, passes, k))


def pass_at_k(graded: int, passes: int, k: int) -> float | None:
    """The chance that one or more of k trials, drawn from the graded ones, pass. None with fewer than k."""
    _require(graded, passes, k)
    return None if graded < k else float(1 - all_pass(graded, graded - passes, k))


def wilson_interval(passes: float, graded: int) -> Interval | None:
    """Wilson's 95% interval for `passes` out of `graded`. None when nothing was graded."""
    _require(graded, passes)
    if graded == 0:
        return None
    rate, weight = passes / graded, _Z_95**2 / graded
    centre = (rate + weight / 2) / (1 + weight)
    reach = sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Interval(0.0 if passes == 0 else centre - reach, 1.0 if passes == graded else centre + reach)


def percent(rate: float | Fraction | None) -> str:
    """One decimal, never rounded to 0% or 100% from a rate that is neither."""
    if rate is None:
        return "n/a"
    value = float(rate) * 100
    return f"{min(max(value, 0.1), 99.9) if 0 < value < 100 else value:.1f}%"


def _require(graded: int, passes: float, k: int = 1) -> None:
    if not 0 <= passes <= graded or k < 1:
        raise ValueError(f"Need 0 <= passes <= graded and k >= 1; got {passes=}, {graded=}, {k=}.")
