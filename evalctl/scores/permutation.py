"""A one-sided paired permutation test: could a drop this large come from chance alone?

If nothing changed, each case's difference was as likely to have had the other sign. The p-value is the
share of all ways to sign the differences whose sum is as low as the one observed.
"""

import random
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from math import comb, lcm

SIGNIFICANCE = 0.05
RESAMPLES = 20_000

_EXACT_STEPS = 500_000


def drop_p_value(differences: Iterable[Fraction]) -> float:
    """Each difference is a case's pass rate now, less its rate before. Exact unless that would be slow."""
    moved = [difference for difference in differences if difference]
    scale = lcm(*(difference.denominator for difference in moved))
    sizes = Counter(int(abs(difference) * scale) for difference in moved)
    # The sum is low exactly when the gains are small, so it is enough to count those.
    gains = sum(int(difference * scale) for difference in moved if difference > 0)
    if is_always_exact(gains, len(moved)):
        return _exact(sizes, gains)
    return _resampled(sizes, gains)


def is_always_exact(gains: int, cases: int) -> bool:
    """Whether the p-value is exact for up to so many cases and gains, the latter in whole steps."""
    return (gains + 1) * cases <= _EXACT_STEPS


def _exact(sizes: Counter[int], gains: int) -> float:
    ways = Counter({0: 1})
    for size, cases in sizes.items():
        choices = [comb(cases, up) for up in range(min(cases, gains // size) + 1)]
        grown: Counter[int] = Counter()
        for total, count in ways.items():
            for up, chosen in enumerate(choices[: (gains - total) // size + 1]):
                grown[total + up * size] += count * chosen
        ways = grown
    return float(Fraction(ways.total(), 2 ** sizes.total()))


def _resampled(sizes: Counter[int], gains: int) -> float:
    """Seeded, so that the same runs always give the same verdict. The observed signing counts as one draw."""
    chance, groups = random.Random(0), sorted(sizes.items())
    as_low = sum(
        sum(size * chance.getrandbits(cases).bit_count() for size, cases in groups) <= gains
        for _ in range(RESAMPLES)
    )
    return (as_low + 1) / (RESAMPLES + 1)
