"""The answers of the verbs that add to a suite or write files into a project, in a terminal."""

from evalctl.contract.words import count
from evalctl.payloads.authoring import CaseAddData, CasesAddData, ScorerAddData, SuiteAddData
from evalctl.payloads.imports import TauBenchData
from evalctl.payloads.skills import InstallData
from evalctl.reports.terminal.screen import DOUBT, GOOD, QUIET, STRONG, Screen, mark

_ACTION_STYLES = {"kept": DOUBT, "unchanged": QUIET}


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


def show_tau_bench(screen: Screen, data: TauBenchData) -> None:
    sizes = [count(data.case_count, "task"), count(data.tool_count, "tool"), count(len(data.tables), "table")]
    place = f"{'over' if data.replaced else 'to'} {data.suite_dir}"
    screen.line(mark(True), " Wrote ", (data.suite, STRONG), f" {place}: {', '.join(sizes)}.")


def show_install(screen: Screen, data: InstallData) -> None:
    has, version = f" {data.install_dir} has the skills", f"evalctl {data.version}"
    if kept := sum(file.action == "kept" for file in data.files):
        screen.line(mark(None), f"{has} of {version}, but for {kept} kept.")
    else:
        screen.line(mark(True), f"{has} and the triager of {version}.")
    screen.table(((file.action, _ACTION_STYLES.get(file.action, GOOD)), file.path) for file in data.files)


def _show_added(screen: Screen, noun: str, name: str, place: str, created: bool) -> None:
    if created:
        screen.line(mark(True), f" Added the {noun} ", (name, STRONG), f" to {place}.")
    else:
        screen.line(mark(True), f" The {noun} ", (name, STRONG), f" is in {place} already.")
