"""The answers of the verbs that add to a suite, in a terminal."""

from evalctl.contract.words import count
from evalctl.payloads.authoring import CaseAddData, CasesAddData, ScorerAddData, SuiteAddData
from evalctl.reports.screen import QUIET, STRONG, Screen, mark


def show_suite(screen: Screen, data: SuiteAddData) -> None:
    _show_added(screen, "suite", data.suite, data.suite_dir.rpartition("/")[0], data.created)


def show_case(screen: Screen, data: CaseAddData) -> None:
    _show_added(screen, "case", data.id, data.suite, data.created)


def show_scorer(screen: Screen, data: ScorerAddData) -> None:
    _show_added(screen, "scorer", data.id or data.scorer, data.suite, data.created)


def show_cases(screen: Screen, data: CasesAddData) -> None:
    counts = data.counts
    screen.line(
        mark(not counts.rejected),
        f" Added {count(counts.added, 'case')} to {data.suite}: ",
        f"{counts.skipped:,} there already, {counts.rejected:,} rejected.",
    )
    screen.table(((f"line {row.line}", QUIET), row.id or "", row.message) for row in data.rejected)


def _show_added(screen: Screen, noun: str, name: str, place: str, created: bool) -> None:
    if created:
        screen.line(mark(True), f" Added the {noun} ", (name, STRONG), f" to {place}.")
    else:
        screen.line(mark(True), f" The {noun} ", (name, STRONG), f" is in {place} already.")
