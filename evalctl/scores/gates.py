"""The conditions that turn a finished run into exit 6. None passes for want of evidence."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from msgspec import UNSET, Struct, UnsetType

from evalctl.contract.words import count, first_few
from evalctl.scores.cases import Case, CaseResult
from evalctl.scores.comparison import CaseChange, Comparison
from evalctl.scores.permutation import SIGNIFICANCE
from evalctl.scores.rates import mean_all_pass, percent

_CASES_NAMED = 10


class GateRules(Struct, frozen=True, kw_only=True):
    """The gates that the invoker asked for. Thresholds are percentages.

    `replace_failed` says that they took the place of a gate on a baseline which the run had failed.
    """

    fail_on_fail: bool = False
    fail_under: float | None = None
    floors: dict[str, float] = {}
    fail_on_regression: bool = False
    fail_on_significant_drop: bool = False
    allow_changed: bool = False
    compare_changed: bool = False
    replace_failed: bool | UnsetType = UNSET

    @property
    def on_baseline(self) -> bool:
        return self.fail_on_regression or self.fail_on_significant_drop

    def depend_on_scores(self, cases: Iterable[Case]) -> bool:
        """Whether any gate but `fail_on_fail` is in force. Such a gate could pass by leaving trials out."""
        on_rates = self.fail_under is not None or bool(self.floors)
        return self.on_baseline or on_rates or any(case.critical for case in cases)


class Gate(Struct, frozen=True, omit_defaults=True):
    """A condition on a result, whether it was met, and the figures that decided it.

    In a run that stopped early, a gate that could still go either way is `undecided`, and so not `ok`.
    """

    name: str
    ok: bool
    detail: str
    undecided: bool = False

    @property
    def verdict(self) -> bool | None:
        return None if self.undecided else self.ok

    @property
    def on_baseline(self) -> bool:
        return self.name in ("regression", "significant_drop")


def evaluate_gates(
    rules: GateRules, cases: Sequence[CaseResult], k: int, since: Comparison | None = None
) -> tuple[Gate, ...]:
    gates = []
    if critical := [case for case in cases if case.critical]:
        gates.append(_critical(critical))
    if rules.fail_on_fail:
        gates.append(_every_case(cases))
    if rules.fail_under is not None:
        gates.append(_threshold("fail_under", rules.fail_under, cases, k))
    for tag, floor in sorted(rules.floors.items()):
        gates.append(_threshold(f"floor:{tag}", floor, [case for case in cases if tag in case.tags], k))
    if rules.fail_on_regression:
        gates.append(_regression(since, rules.allow_changed))
    if rules.fail_on_significant_drop:
        gates.append(_significant_drop(since, rules.allow_changed))
    return tuple(gates)


def _critical(cases: Sequence[CaseResult]) -> Gate:
    if failed := [case for case in cases if case.passes < case.graded]:
        return Gate("critical", False, f"{len(failed)} of {len(cases)} critical cases failed: {_ids(failed)}")
    if unknown := [case for case in cases if not case.graded]:
        detail = f"{len(unknown)} of {len(cases)} critical cases have no graded trial: {_ids(unknown)}"
        return Gate("critical", False, detail)
    return Gate("critical", True, f"{len(cases)} of {len(cases)} critical cases passed every graded trial")


def _every_case(cases: Sequence[CaseResult]) -> Gate:
    if failed := [case for case in cases if case.status != "pass"]:
        return Gate(
            "fail_on_fail", False, f"{len(failed)} of {len(cases)} cases did not pass: {_ids(failed)}"
        )
    return Gate("fail_on_fail", bool(cases), f"{len(cases)} of {len(cases)} cases passed")


def _threshold(name: str, least: float, cases: Sequence[CaseResult], k: int) -> Gate:
    rate = mean_all_pass((case.counts for case in cases), k)
    if rate is None:
        return Gate(name, False, f"pass^{k} is unknown, because no case had all its trials graded")
    ok = rate * 100 >= Fraction(str(least))
    shown = percent_beside(rate, least)
    counted = sum(case.graded >= k for case in cases)
    scope = "" if counted == len(cases) else f" on the {counted} of {len(cases)} cases fully graded"
    if undecided := sum(case.graded >= k and case.is_undecided for case in cases):
        scope += f" with the {undecided:,} undecided counted as not passed"
    return Gate(name, ok, f"pass^{k} is {shown}{scope}, {'at or above' if ok else 'below'} {least:g}%")


def percent_beside(rate: Fraction, least: float) -> str:
    """The rate, with more digits where rounding would put it on the wrong side of the threshold."""
    shown = percent(rate)
    is_true = (float(shown[:-1]) >= least) == (rate * 100 >= Fraction(str(least)))
    return shown if is_true else f"{float(rate * 100):.6g}%"


def _regression(since: Comparison | None, allow_changed: bool) -> Gate:
    regressed = [case for case in since.cases if case.regressed] if since else []
    broken = [case for case in regressed if case.change == "broken"]
    edited = [] if allow_changed else [case for case in regressed if case.change == "changed"]
    faults = [f"{count(len(broken), 'case')} broke: {_ids(broken)}"] if broken else []
    if edited:
        faults.append(f"{count(len(edited), 'changed case')} passed before and not now: {_ids(edited)}")
    if faults or since is None or not since.compared:
        return Gate("regression", False, "; ".join([*faults, _scope(since)]))
    return Gate("regression", True, f"no case broke; {_scope(since)}{_weakness('regression', since)}")


def _significant_drop(since: Comparison | None, allow_changed: bool) -> Gate:
    if since is None or since.p_value is None:
        return Gate("significant_drop", False, _scope(since))
    is_chance = since.p_value > SIGNIFICANCE
    shift = f"pass^1 went from {percent(since.before.pass_hat_1)} to {percent(since.after.pass_hat_1)}"
    test = f"{shift}, {'no' if is_chance else 'a'} significant drop (p = {since.p_value:.3g})"
    edited = [] if allow_changed else [case for case in untestable_edits(since) if case.dropped]
    if edited:
        fault = f"{count(len(edited), 'changed case')} did worse than before: {_ids(edited)}"
        return Gate("significant_drop", False, f"{fault}; on the compared cases {test}; {_scope(since)}")
    weakness = _weakness("significant_drop", since)
    return Gate("significant_drop", is_chance, f"{test}; {_scope(since)}{weakness}")


def untestable_edits(since: Comparison) -> list[CaseChange]:
    """The edited cases whose drop the significance test could not see, so that any drop fails its gate.

    A `changed` case is not in the test. Those that `--compare-changed` pairs are, but may be too few.
    """
    edited = (case for case in since.cases if case.edited or case.change == "changed")
    can_drop = [case for case in edited if case.before and case.before.passes]
    paired = sum(case.change != "changed" for case in can_drop)
    return [case for case in can_drop if case.change == "changed" or _is_too_few(paired)]


def why_powerless(gate: str, since: Comparison) -> str | None:
    """Why the compared cases could not have failed this gate, however badly they had done."""
    before = [case.before for case in since.cases if case.is_compared and case.before]
    if gate == "regression" and not any(was.perfect for was in before):
        return "none of which passed every trial of the baseline"
    if gate != "significant_drop":
        return None
    if _is_too_few(len(before)):
        return "too few for any drop to be significant"
    if _is_too_few(can_drop := sum(was.passes > 0 for was in before)):
        passed = f"only {can_drop}" if can_drop else "none"
        return f"{passed} of which passed a trial of the baseline, so that no drop can be significant"
    return None


def _is_too_few(cases: int) -> bool:
    """Whether even a drop in each of so many cases could be put down to chance."""
    return 0.5 ** min(cases, 64) > SIGNIFICANCE


def _weakness(gate: str, since: Comparison) -> str:
    why = why_powerless(gate, since)
    return f", {why}" if why else ""


def _scope(since: Comparison | None) -> str:
    if since is None or not since.compared:
        return nothing_compared(since)
    edited = sum(case.is_compared and case.edited is not None for case in since.cases)
    return f"{count(since.compared, 'case')} compared" + (f" ({edited:,} with new inputs)" if edited else "")


def nothing_compared(since: Comparison | None) -> str:
    changed = [case for case in since.cases if case.change == "changed"] if since else []
    why = f", as {count(len(changed), 'case')} changed" if changed else ""
    other_way = ", or --compare-changed" if any(case.edited == "inputs" for case in changed) else ""
    return f"0 cases could be compared{why}, so a new baseline is needed{other_way}"


def _ids(cases: Sequence[CaseResult] | Sequence[CaseChange]) -> str:
    return list_ids([case.id for case in cases])


def list_ids(ids: Sequence[str]) -> str:
    return first_few(ids, _CASES_NAMED)
