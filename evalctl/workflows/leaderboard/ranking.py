"""From the rows' results to their order, and to which of them differ by more than chance."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

from msgspec import structs

from evalctl.payloads.running.leaderboard import BoardRow
from evalctl.scores.permutation import SIGNIFICANCE, drop_p_value
from evalctl.scores.rates import Counts, all_pass


def ranked(rows: Sequence[BoardRow], counts: dict[str, list[Counts]], k: int) -> tuple[BoardRow, ...]:
    """`counts` has each complete row's cases, by its label. Equal rows share a rank."""
    complete = sorted((row for row in rows if row.state == "complete"), key=_order)
    level: dict[str, list[str]] = {row.label: [] for row in complete}
    for one, other in combinations(level, 2):
        if not can_tell_apart(counts[one], counts[other], k):
            level[one].append(other)
            level[other].append(one)
    agents = [_rank_key(row) for row in complete if not row.does_nothing]
    placed = [
        structs.replace(
            row,
            rank=None if row.does_nothing else agents.index(_rank_key(row)) + 1,
            level_with=tuple(level[row.label]),
        )
        for row in complete
    ]
    return (*placed, *(row for state in ("incomplete", "failed") for row in rows if row.state == state))


def can_tell_apart(one: Sequence[Counts], other: Sequence[Counts], k: int) -> bool:
    """A two-sided paired test over cases, on pass^1 and on pass^k, which share the 5% between them.

    Either alone misses something: pass^k, a better agent that is still flaky; pass^1, a steadier one.
    """
    depths = {1, k}
    return any(
        _p_value([all_pass(*a, j) - all_pass(*b, j) for a, b in zip(one, other, strict=True)])
        <= SIGNIFICANCE / len(depths)
        for j in depths
    )


def _p_value(differences: list[Fraction]) -> float:
    sign = -1 if sum(differences) > 0 else 1
    return 2 * drop_p_value(sign * difference for difference in differences)


def _rank_key(row: BoardRow) -> tuple[bool, float, float]:
    """Lower is better."""
    assert row.scores is not None
    return row.scores.critical_failures > 0, -(row.scores.pass_hat_k or 0), -(row.scores.pass_hat_1 or 0)


def _order(row: BoardRow) -> tuple[tuple[bool, float, float], bool]:
    """An agent stands above the do-nothing row only by beating it."""
    return _rank_key(row), not row.does_nothing
