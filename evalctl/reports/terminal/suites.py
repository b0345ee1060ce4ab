"""The lists of suites and of cases, in a terminal."""

from evalctl.contract.words import count
from evalctl.payloads.listing import CaseList, ListedCase, SuiteList, SuiteRow
from evalctl.reports.terminal.screen import BAD, QUIET, STRONG, Screen, StyledText


def show_suites(screen: Screen, data: SuiteList) -> None:
    if not data.total_count:
        screen.line("There are no suites here.")
    screen.table((row.suite_dir, (row.kind, QUIET), _size(row)) for row in data.suites)
    screen.line()
    screen.line((f"Bundled: {', '.join(data.examples)}", QUIET))


def _size(row: SuiteRow) -> StyledText:
    if row.case_count is None:
        return row.problem or "", BAD
    pending = f", {count(row.pending_count, 'item')} pending review" if row.pending_count else ""
    return count(row.case_count, "case") + pending


def show_cases(screen: Screen, data: CaseList) -> None:
    selected = "" if data.case_count == data.total_count else f"{data.case_count:,} of "
    screen.line((data.suite, STRONG), f": {selected}{count(data.total_count, 'case')}")
    screen.table((case.id, _facts(case)) for case in data.cases)


def _facts(case: ListedCase) -> list[StyledText]:
    labels = [*["critical"] * case.critical, *["pending review"] * case.pending, *case.tags]
    return [
        case.description,
        (f"{' ' if case.description else ''}[{', '.join(labels)}]" if labels else "", QUIET),
    ]
