"""What changed between a baseline and a later run, case by case."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, Literal, get_args

from msgspec import UNSET, Struct, UnsetType, structs

from evalctl.scores.permutation import drop_p_value
from evalctl.scores.rates import as_rate, mean_all_pass

# In the order that a reader needs them.
Change = Literal["broken", "worse", "changed", "skipped", "fixed", "better", "added", "removed", "same"]

# What was edited in a case: only what it is given, or what it is held to, and perhaps both.
Edit = Literal["inputs", "grading"]

_COMPARED: tuple[Change, ...] = ("broken", "worse", "fixed", "better", "same")


class PassCount(Struct, frozen=True):
    """How many of a case's graded trials passed."""

    passes: int
    graded: int

    @property
    def rate(self) -> Fraction:
        return Fraction(self.passes, self.graded)

    @property
    def perfect(self) -> bool:
        return 0 < self.graded == self.passes


class BaselineCase(Struct, frozen=True, kw_only=True):
    """One case of a baseline.

    The hashes are empty for a run that has none, such as one of upstream evalctl's.
    """

    id: str
    inputs: str
    grading: str
    standing: PassCount


class BaselineOrigin(Struct, frozen=True, omit_defaults=True):
    """Which run a baseline was taken from: its `nonce`, when it began, and its directory if named by that.

    All origins are equal. Two baselines with the same cases gate alike, so a resume may be given either.
    """

    nonce: str = ""
    path: str = ""
    created_ts: str = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaselineOrigin)

    def __hash__(self) -> int:
        return 0


class Baseline(Struct, frozen=True, kw_only=True):
    """As much of a run as a comparison needs. `setting` holds what it ran under: agent, caller, prompts."""

    run_id: str
    suite: str
    kind: str
    k: int
    setting: dict[str, str]
    cases: tuple[BaselineCase, ...]
    stopped_early: bool = False
    cost_per_trial_usd: float | None = None
    origin: BaselineOrigin = BaselineOrigin()

    def is_of(self, run_id: str, other: BaselineOrigin) -> bool:
        """Whether it was taken from that very run. One that has no nonce is told by its id and its start.

        A start in whole seconds tells nothing, since SOURCE_DATE_EPOCH gives the same one to every run.
        """
        if self.origin.nonce and other.nonce:
            return self.origin.nonce == other.nonce
        return "." in other.created_ts and (self.run_id, self.origin.created_ts) == (run_id, other.created_ts)


class CaseChange(Struct, frozen=True, kw_only=True):
    """How one case fared in the baseline and in the later run.

    `regressed` is true for a case that passed every trial and now fails one, even if it also changed.
    `edited` is `grading` if that hash differs, and `inputs` if only that one does.
    """

    id: str
    change: Change
    regressed: bool
    before: PassCount | None
    after: PassCount | None
    edited: Edit | None = None

    @property
    def is_compared(self) -> bool:
        return self.change in _COMPARED

    @property
    def dropped(self) -> bool:
        """Whether the case passes a smaller share of its trials than it did."""
        was, now = self.before, self.after
        return bool(was and now and was.graded and now.graded and now.rate < was.rate)


class ChangeCounts(Struct, frozen=True, kw_only=True):
    """How many cases changed in each way."""

    broken: int = 0
    worse: int = 0
    changed: int = 0
    skipped: int = 0
    fixed: int = 0
    better: int = 0
    added: int = 0
    removed: int = 0
    same: int = 0


class Difference(Struct, frozen=True):
    """A setting in which the two runs differ, such as the agent or k."""

    what: str
    before: str
    after: str


class ComparedScores(Struct, frozen=True):
    """One run's scores over the compared cases."""

    pass_hat_1: float | None
    pass_hat_k: float | None


class CostShift(Struct, frozen=True):
    """What the agent cost for each graded trial of each run, in US dollars. Null is unknown, and not free."""

    before: float | None
    after: float | None


class Comparison(Struct, frozen=True, kw_only=True):
    """A run compared with its baseline.

    Scores and `p_value` cover the `compared` cases: the unedited ones with a grade on both sides, and with
    `compare_changed` also those of which only the inputs were edited. `k` is the smaller of the two runs'.
    Without `hashes_known`, an edited case cannot be told from a broken or a fixed one. `cases` has new
    failures first, and `case_count` is its whole length.

    If the later run `stopped_early`, there are no scores and no `p_value`: it chose its trials to fail.
    `same_run` is present, and true, if the baseline is the later run itself.
    """

    run_id: str
    counts: ChangeCounts
    compared: int
    hashes_known: bool
    k: int
    before: ComparedScores
    after: ComparedScores
    p_value: float | None
    differences: tuple[Difference, ...]
    case_count: int
    cases: tuple[CaseChange, ...]
    compare_changed: bool = False
    stopped_early: bool = False
    cost_per_trial_usd: CostShift = CostShift(None, None)
    same_run: bool | UnsetType = UNSET


def compare(old: Baseline, new: Baseline, *, compare_changed: bool = False) -> Comparison:
    before, after = ({case.id: case for case in run.cases} for run in (old, new))
    cases = (_case_change(id, before.get(id), after.get(id), compare_changed) for id in before | after)
    k = min(old.k, new.k)
    return Comparison(
        run_id=old.run_id,
        hashes_known=all(_hashed(case) for case in old.cases + new.cases),
        k=k,
        differences=_differences(old, new),
        cost_per_trial_usd=CostShift(old.cost_per_trial_usd, new.cost_per_trial_usd),
        compare_changed=compare_changed,
        same_run=old.is_of(new.run_id, new.origin) or UNSET,
        **_totals(cases, k),
    )


def compare_again(since: Comparison, *, compare_changed: bool) -> Comparison:
    """The same two runs under the other choice, for when only their comparison was kept."""
    if since.compare_changed == compare_changed:
        return since
    cases = (
        structs.replace(case, change=_change(case.before, case.after, is_other_test=not compare_changed))
        if case.edited == "inputs"
        else case
        for case in since.cases
    )
    return structs.replace(since, compare_changed=compare_changed, **_totals(cases, since.k))


def of_stopped_run(since: Comparison, k: int) -> Comparison:
    """What can be said when the later run stopped early. Short of its k trials, a case can only be broken."""
    cases = (
        structs.replace(case, change="skipped")
        if case.is_compared and not case.regressed and case.after and case.after.graded < k
        else case
        for case in since.cases
    )
    unknown = {"before": ComparedScores(None, None), "after": ComparedScores(None, None), "p_value": None}
    return structs.replace(since, stopped_early=True, **(_totals(cases, since.k) | unknown))


def _totals(cases: Iterable[CaseChange], k: int) -> dict[str, Any]:
    """The fields of a Comparison that follow from its cases."""
    changes = sorted(cases, key=lambda c: (not c.regressed, get_args(Change).index(c.change), c.id))
    pairs = [(c.before, c.after) for c in changes if c.is_compared and c.before and c.after]
    return {
        "counts": ChangeCounts(**Counter[str](case.change for case in changes)),
        "compared": len(pairs),
        "before": _scores([was for was, _ in pairs], k),
        "after": _scores([now for _, now in pairs], k),
        "p_value": drop_p_value(now.rate - was.rate for was, now in pairs) if pairs else None,
        "case_count": len(changes),
        "cases": tuple(changes),
    }


def _case_change(
    id: str, old: BaselineCase | None, new: BaselineCase | None, compare_changed: bool
) -> CaseChange:
    before, after = (None if case is None else case.standing for case in (old, new))
    regressed = before is not None and after is not None and before.perfect and after.passes < after.graded
    edited = _edit(old, new) if old and new else None
    is_other_test = edited == "grading" or (edited == "inputs" and not compare_changed)
    change = _change(before, after, is_other_test=is_other_test)
    return CaseChange(id=id, change=change, regressed=regressed, before=before, after=after, edited=edited)


def _edit(old: BaselineCase, new: BaselineCase) -> Edit | None:
    if not (_hashed(old) and _hashed(new)):
        return None
    return "grading" if old.grading != new.grading else "inputs" if old.inputs != new.inputs else None


def _change(was: PassCount | None, now: PassCount | None, *, is_other_test: bool) -> Change:
    if was is None or now is None:
        return "added" if was is None else "removed"
    if is_other_test:
        return "changed"
    if not was.graded or not now.graded:
        return "skipped"
    if was.perfect != now.perfect:
        return "broken" if was.perfect else "fixed"
    return "same" if now.rate == was.rate else "worse" if now.rate < was.rate else "better"


def _hashed(case: BaselineCase) -> bool:
    return bool(case.inputs and case.grading)


def _scores(standings: Sequence[PassCount], k: int) -> ComparedScores:
    counts = [(standing.graded, standing.passes) for standing in standings]
    return ComparedScores(*(as_rate(mean_all_pass(counts, j)) for j in (1, k)))


def _differences(old: Baseline, new: Baseline) -> tuple[Difference, ...]:
    was, now = (
        {**run.setting, "overlay": run.setting.get("overlay", "none"), "k": str(run.k)} for run in (old, new)
    )
    return tuple(
        Difference(what, was[what], now[what]) for what in was if was[what] != now.get(what, was[what])
    )
