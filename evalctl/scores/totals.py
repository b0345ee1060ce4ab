"""The scores of a whole run, from the results of its cases."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from evalctl.scores.cases import CaseResult
from evalctl.scores.rates import Interval, all_pass_up_to, as_rate, mean_all_pass, wilson_interval


class Verdicts(Struct, frozen=True):
    """How many cases have each verdict."""

    passed: int = 0
    failed: int = 0
    flaky: int = 0
    skipped: int = 0


class Scores(Struct, frozen=True, kw_only=True):
    """The scores of a whole run.

    Rates run from 0 to 1, and are null when no case has enough graded trials. `partial` scores are
    of only some of the run's trials, and are no estimate of the whole.
    """

    k: int
    pass_hat: dict[str, float | None]
    pass_at: dict[str, float | None]
    interval: Interval | None
    flip_rate: float | None
    verdicts: Verdicts
    skipped_trials: int
    retried_trials: int
    partial: bool = False


class TagScore(Struct, frozen=True):
    """The scores of the cases that have one tag."""

    tag: str
    case_count: int
    pass_hat_1: float | None
    pass_hat_k: float | None


class NoopScore(Struct, frozen=True):
    """How many of the cases an agent that does nothing passes."""

    passes: int
    case_count: int
    rate: float


def score_cases(cases: Sequence[CaseResult], k: int, retried_trials: int = 0) -> Scores:
    counts = [case.counts for case in cases]
    verdicts = Verdicts(**Counter[str](case.verdict for case in cases))
    graded = sum(case.graded >= 1 for case in cases)
    repeated = sum(case.graded >= 2 for case in cases)
    pass_1 = mean_all_pass(counts, 1)
    all_fail = all_pass_up_to(((trials, trials - passes) for trials, passes in counts), k)
    return Scores(
        k=k,
        pass_hat={str(j): as_rate(chance) for j, chance in enumerate(all_pass_up_to(counts, k), 1)},
        pass_at={
            str(j): None if chance is None else float(1 - chance) for j, chance in enumerate(all_fail, 1)
        },
        # n is cases, not trials, because the trials of one case are not independent.
        interval=None if pass_1 is None else wilson_interval(float(pass_1 * graded), graded),
        flip_rate=verdicts.flaky / repeated if repeated else None,
        verdicts=verdicts,
        skipped_trials=sum(case.skipped for case in cases),
        retried_trials=retried_trials,
    )


def score_tags(cases: Sequence[CaseResult], k: int) -> tuple[TagScore, ...]:
    """One score per tag, the weakest first."""
    tagged = defaultdict(list)
    for case in cases:
        for tag in set(case.tags):
            tagged[tag].append(case.counts)
    scores = (
        TagScore(tag, len(counts), *(as_rate(mean_all_pass(counts, j)) for j in (1, k)))
        for tag, counts in tagged.items()
    )
    return tuple(sorted(scores, key=lambda score: (score.pass_hat_k or 0, score.pass_hat_1 or 0, score.tag)))


def score_noop(cases: Sequence[CaseResult]) -> NoopScore | None:
    known = [case.noop_passes for case in cases if case.noop_passes is not None]
    return NoopScore(sum(known), len(known), sum(known) / len(known)) if known else None
