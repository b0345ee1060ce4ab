"""Shapes the results of a run for an envelope."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line, flag_words
from evalctl.contract.errors import Notice
from evalctl.contract.paging import DEFAULT_LIMIT, Page, Paging
from evalctl.contract.words import count
from evalctl.payloads.running.outcome import CaseRow, FailureRow, ReportData, Totals
from evalctl.reports.wording import trace_words
from evalctl.reports.wording.change_words import UNHASHED
from evalctl.reports.wording.run_words import graded_share
from evalctl.runs.results import Results, Summary
from evalctl.scores.cases import CaseResult
from evalctl.scores.gates import why_powerless
from evalctl.scores.projection import ranked_failures, score_rows
from evalctl.scores.undecided import TraceScores

# The lists of a summary that grow with the suite, and what identifies an item of each.
SIDE_LISTS: dict[str, Callable[[Any], str]] = {
    "tags": attrgetter("tag"),
    "soft_rules": attrgetter("id"),
    "failure_modes": attrgetter("id"),
    "judged": attrgetter("id"),
}
_SIDE_LIST_LENGTH = 20


def result_notices(results: Results) -> list[Notice]:
    notices = list(results.warnings)
    if results.baseline is not None and not results.baseline.hashes_known:
        notices.append(Notice(Code.BASELINE_UNHASHED, UNHASHED))
    notices += _powerless_gates(results)
    notices += _trace_notices(results.traces) if results.traces else ()
    if results.stopped_early:
        notices.append(stopped_notice(results))
    if results.outcome == "incomplete":
        total = len(results.cases) * results.scores.k
        cause = f" The commonest cause: {results.trial_errors[0].example.why}" if results.trial_errors else ""
        message = f"{results.scores.skipped_trials:,} of {count(total, 'trial')} were not graded.{cause}"
        notices.append(Notice(Code.RUN_INCOMPLETE, message))
    if results.incomplete_reason == "max_cost" and (silent := results.usage.unreported_trials):
        message = (
            f"The runner did not say what {count(silent, 'trial')} cost, so --max-cost cannot be kept. "
            "Have it write $EVALCTL_USAGE_FILE, or start a run with no cap."
        )
        notices.append(Notice(Code.USAGE_UNKNOWN, message))
    if results.verdicts_wanted:
        errors = sum(score.errors for score in results.judged)
        cause = f" The judge gave no usable answer for {errors:,}." if errors else ""
        message = f"The run lacks {count(results.verdicts_wanted, 'verdict')}.{cause}"
        notices.append(Notice(Code.VERDICTS_MISSING, message, {"missing": results.verdicts_wanted}))
    cut_short = sum(case.is_cut_short for case in results.cases) if results.stopped_early else 0
    undecided = results.traces.undecided if results.traces else 0
    if errors := results.run.status_counts.error - cut_short - undecided:
        notices.append(
            Notice(Code.PARTIAL_RUN, f"{errors:,} of {count(len(results.cases), 'case')} ended in error.")
        )
    return notices


def _trace_notices(traces: TraceScores) -> Iterator[Notice]:
    if message := trace_words.undecided_rules(traces):
        yield Notice(Code.RULES_UNDECIDED, message, {"conversations": traces.undecided})
    if message := trace_words.unknown_tools(traces):
        yield Notice(Code.TOOL_UNKNOWN, message, {"tools": [tool.name for tool in traces.unknown_tools]})


def stopped_notice(results: Results) -> Notice:
    message = (
        f'--fail-fast stopped run "{results.run_id}" with {graded_share(results)} graded, so its scores '
        "are partial. A resume without that flag completes it."
    )
    return Notice(Code.STOPPED_EARLY, message, {"ungraded_trials": results.scores.skipped_trials})


def _powerless_gates(results: Results) -> Iterator[Notice]:
    if (since := results.baseline) is None or results.stopped_early:
        return
    for gate in results.gates:
        if gate.ok and (why := why_powerless(gate.name, since)):
            flag, cases = f"--fail-on-{gate.name.replace('_', '-')}", count(since.compared, "case")
            message = f"{flag} cannot fail on the {cases} compared, {why}. Add --fail-under."
            yield Notice(Code.GATE_POWERLESS, message)


def summary_fields(results: Results) -> dict[str, Any]:
    """The fields that `run` and `report` share, with the lists that grow cut short."""
    fields = {name: getattr(results, name) for name in Summary.__struct_fields__}
    if results.baseline is not None:
        fields["baseline"] = structs.replace(results.baseline, cases=results.baseline.cases[:DEFAULT_LIMIT])
    totals = Totals(**{name: len(fields[name]) for name in SIDE_LISTS})
    return fields | {name: fields[name][:_SIDE_LIST_LENGTH] for name in SIDE_LISTS} | {"totals": totals}


def report_data(
    results: Results, listed: str, paging: Paging, cases: Sequence[CaseResult] | None = None
) -> tuple[ReportData, Page[Any]]:
    """`listed` is the one list that is paged. With any other than `cases`, those are left out.

    If `cases` are given, only they and their failures are listed.
    """
    cases = results.cases if cases is None else cases
    items = cases if listed == "cases" else getattr(results, listed)
    page = paging.page(items, SIDE_LISTS.get(listed, attrgetter("id")))
    paged = tuple(map(case_row, page.items)) if listed == "cases" else page.items
    fields: dict[str, Any] = summary_fields(results) | {"cases": (), listed: paged}
    return ReportData(**fields, partial=results.is_partial, failures=_failure_rows(cases)), page


def rest_of_lists(
    results: Results, run: Sequence[str], but: str = "", baseline: str | None = None
) -> list[Command]:
    """For each list that `summary_fields` cut, the command that goes on with it.

    `run` names the run, and `baseline` the one that it was compared with, if that is not its stored one.
    """
    commands = []
    for name, id_of in SIDE_LISTS.items():
        items = getattr(results, name)
        if name != but and len(items) > _SIDE_LIST_LENGTH:
            cursor = flag_words("--cursor", id_of(items[_SIDE_LIST_LENGTH - 1]))
            line = command_line("report", *run, "--list", name, *cursor, "--json")
            commands.append(Command(line, f"Fetch the rest of {name}."))
    if results.baseline is not None and results.baseline.case_count > DEFAULT_LIMIT:
        cursor = flag_words("--cursor", results.baseline.cases[DEFAULT_LIMIT - 1].id)
        pairing = ["--compare-changed"] if results.baseline.compare_changed else []
        line = command_line("compare", *filter(None, [baseline]), run[-1], *pairing, *cursor, "--json")
        commands.append(Command(line, "Fetch the rest of baseline.cases."))
    return commands


def case_row(case: CaseResult) -> CaseRow:
    fields = {name: getattr(case, name) for name in CaseRow.__struct_fields__ if name != "ok"}
    return CaseRow(ok=case.status == "pass", **fields)


def _failure_rows(cases: Sequence[CaseResult]) -> tuple[FailureRow, ...]:
    return tuple(
        FailureRow(id=case.id, status=case.status, scores=score_rows(case), trials=case.trials)
        for case in ranked_failures(cases)
    )
