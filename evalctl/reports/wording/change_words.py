"""Sentences about what changed since a baseline."""

from msgspec import structs

from evalctl.contract.words import count
from evalctl.scores.comparison import CaseChange, Comparison, CostShift, PassCount
from evalctl.scores.permutation import SIGNIFICANCE, drop_p_value
from evalctl.scores.rates import percent
from evalctl.scores.usage import dollars

UNHASHED = "One of the runs has no case hashes, so evalctl cannot tell which cases were edited in between."


def tally_line(comparison: Comparison) -> str:
    """`2 broken, 1 fixed, 47 unchanged`."""
    counts = structs.asdict(comparison.counts)
    return ", ".join(f"{n:,} {'unchanged' if name == 'same' else name}" for name, n in counts.items() if n)


def shift_lines(comparison: Comparison) -> list[str]:
    """The scores before and after, and whatever else differs."""
    was, now, lines = comparison.before, comparison.after, []
    if comparison.stopped_early:
        lines.append(
            "This run stopped early, so its scores cannot be compared, and more cases may be broken."
        )
    elif comparison.p_value is None:
        lines.append("No case can be compared: none was graded in both runs and left unchanged.")
    else:
        shifts = [f"pass^1 {percent(was.pass_hat_1)} → {percent(now.pass_hat_1)}"]
        if comparison.k > 1:
            shifts.append(f"pass^{comparison.k} {percent(was.pass_hat_k)} → {percent(now.pass_hat_k)}")
        dropped = (now.pass_hat_1 or 0) < (was.pass_hat_1 or 0)
        chance = f" (p = {comparison.p_value:.2g} for a drop by chance)" if dropped else ""
        lines.append(f"{', '.join(shifts)} over the {count(comparison.compared, 'case')} compared{chance}.")
        lines += _doubtful_rise_lines(comparison)
    lines += [*_cost_lines(comparison.cost_per_trial_usd), *_edit_lines(comparison)]
    lines += [
        f"The runs differ in {each.what}: {each.before} → {each.after}." for each in comparison.differences
    ]
    return lines if comparison.hashes_known else [*lines, UNHASHED]


def _doubtful_rise_lines(comparison: Comparison) -> list[str]:
    """A rise is tested as a drop is, with the two runs swapped."""
    falls = [c.before.rate - c.after.rate for c in comparison.cases if c.is_compared and c.before and c.after]
    if sum(falls) >= 0 or (p_value := drop_p_value(falls)) <= SIGNIFICANCE:
        return []
    return [f"The rise is too small, or on too few cases, to tell from chance (p = {p_value:.2g})."]


def _cost_lines(cost: CostShift) -> list[str]:
    if cost.before is None and cost.after is None:
        return []
    ratio = cost.after / cost.before if cost.before and cost.after else 1
    times = "" if round(ratio, 1) == 1 else f" ({ratio:,.1f} times)" if ratio > 1 else f" ({ratio - 1:.0%})"
    return [f"The agent's cost per trial: {dollars(cost.before)} → {dollars(cost.after)}{times}."]


def _edit_lines(comparison: Comparison) -> list[str]:
    """What became of the cases that have new inputs, and are graded as before."""
    edited = count(number := sum(case.edited == "inputs" for case in comparison.cases), "case")
    if comparison.compare_changed:
        return [f"Paired in spite of new inputs: {edited}."] if number else []
    return [f"Only the inputs changed in {edited}, which --compare-changed would pair."] if number else []


def notable_changes(comparison: Comparison) -> list[CaseChange]:
    """The cases worth a line each. The rest are only counted."""
    plain = ("same", "added", "removed", *(["skipped"] if comparison.stopped_early else []))
    return [case for case in comparison.cases if case.change not in plain]


def before_and_after(case: CaseChange) -> str:
    """`4/4 → 1/4`."""
    return f"{_passes(case.before)} → {_passes(case.after)}"


def _passes(counts: PassCount | None) -> str:
    if counts is None:
        return "absent"
    return f"{counts.passes}/{counts.graded}" if counts.graded else "not graded"
