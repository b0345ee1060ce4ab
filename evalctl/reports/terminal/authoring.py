"""The answers of the verbs that draft, review or add to a suite, or install files, in a terminal."""

from evalctl.contract.words import clip, count
from evalctl.payloads.authoring import (
    CaseAddData,
    CasesAddData,
    InstallData,
    ScorerAddData,
    SuiteAddData,
    TraceTaskData,
)
from evalctl.payloads.drafting import (
    NOT_PICKED,
    AcceptData,
    DraftData,
    OpenApiData,
    ReviewData,
    ReviewItem,
    StepData,
)
from evalctl.payloads.imports import LeftOut, RepositoryImportData, TauBenchData
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, Screen, mark

_LEFT_OUT_SHOWN = 5
_ACTION_STYLES = {"kept": DOUBT, "unchanged": QUIET}

_LEFT_OUT_SHOWN = 10


def show_suite(screen: Screen, data: SuiteAddData) -> None:
    _show_added(screen, "suite", data.suite, data.suite_dir.rpartition("/")[0], data.created)


def show_case(screen: Screen, data: CaseAddData) -> None:
    _show_added(screen, "case", data.id, data.suite, data.created)


def show_trace_task(screen: Screen, data: TraceTaskData) -> None:
    _show_added(screen, "task", data.id, data.file, data.created)
    if data.reproduces:
        screen.line(f"An agent that behaves as recorded fails it on {', '.join(data.broken)}.", indent=2)
    screen.heading("To review")
    screen.table((("-", QUIET), note) for note in data.notes)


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


def show_import(screen: Screen, data: RepositoryImportData) -> None:
    if data.suite_dir is None:
        screen.line(mark(False), " Nothing gave a case, so no suite was written.")
    else:
        place = f"{'over' if data.replaced else 'to'} {data.suite_dir}"
        pending = f", {data.pending_count} pending review" if data.pending_count else ""
        screen.line(
            mark(True),
            " Wrote ",
            (data.suite, STRONG),
            f" {place}: {count(data.case_count, 'case')}{pending}.",
        )
        screen.table(((case.id, STRONG), clip(case.title, 70)) for case in data.cases)
    for (reason, detail), alike in _by_cause(data.left_out).items():
        screen.line()
        screen.line((f"{len(alike)} left out, {reason}: ", DOUBT), detail)
        screen.table(((each.id, QUIET), clip(each.title, 70)) for each in alike[:_LEFT_OUT_SHOWN])
        if len(alike) > _LEFT_OUT_SHOWN:
            screen.line((f"and {len(alike) - _LEFT_OUT_SHOWN} more, which --json lists", QUIET), indent=2)


def _by_cause(left_out: tuple[LeftOut, ...]) -> dict[tuple[str, str], list[LeftOut]]:
    groups: dict[tuple[str, str], list[LeftOut]] = {}
    for each in left_out:
        groups.setdefault((each.reason, each.detail), []).append(each)
    return groups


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


def show_draft(screen: Screen, data: DraftData) -> None:
    if data.files:
        verb = "Would draft " if data.dry_run else "Drafted "
    else:
        verb = "Nothing would change in " if data.dry_run else "Nothing changed in "
    pending = f", with {count(data.pending_count, 'item')} pending review."
    # What a model would add is not known until it is asked.
    screen.line(verb, (data.suite, STRONG), "." if data.dry_run and data.plan else pending)
    if data.openapi is not None:
        _show_openapi(screen, data.openapi)
    for step in filter(None, (data.sop, data.transcripts)):
        _show_step(screen, step)
    if data.files:
        screen.line()
        screen.table(("would write" if data.dry_run else "wrote", file) for file in data.files)


def _show_openapi(screen: Screen, data: OpenApiData) -> None:
    screen.heading("OpenAPI", data.file)
    tables = f"{count(data.tables, 'table')} with {count(data.rows, 'row')}"
    tools = f"{count(data.tools, 'tool')} from {count(data.operations, 'operation')}"
    screen.line(f"{tools}, {tables}, {count(data.notes, 'note')}.", indent=2)
    failed = (
        f"{data.self_check.failed:,} failed, and each is pending with the reason."
        if data.self_check.failed
        else "None failed."
    )
    screen.line(f"Self-check: {count(data.self_check.passed, 'tool')} passed. {failed}", indent=2)
    unusable = [each for each in data.left_out if each.reason != NOT_PICKED]
    screen.table((each.operation, (each.reason, QUIET)) for each in unusable[:_LEFT_OUT_SHOWN])
    if data.left_out_count:
        where = "The end of the domain's file gives the reason for each."
        screen.line(f"{count(data.left_out_count, 'operation')} left out. ", (where, QUIET), indent=2)


def _show_step(screen: Screen, step: StepData) -> None:
    if step.step == "sop":
        screen.heading("SOP")
        added = f"{count(step.added_count, 'invariant')} and {count(step.soft_rules, 'soft rule')}"
    else:
        screen.heading("Transcripts", count(step.sources, "conversation"))
        added = count(step.added_count, "task")
    before = f" {count(step.already_drafted, 'source')} had been drafted before." * bool(step.already_drafted)
    screen.line(f"Added {added}.{before}", indent=2)
    screen.table(("added", name) for name in step.added)
    screen.table((("failed", BAD), each.source, each.reason) for each in step.failed)


def show_review(screen: Screen, data: ReviewData) -> None:
    if not data.pending_count:
        screen.line(mark(True), " Nothing in ", (data.suite, STRONG), " is pending review.")
        return
    for item in data.pending:
        _show_item(screen, item)
        screen.line()
    screen.line(f"{count(data.pending_count, 'item')} pending. Check one, then accept it with --accept ID.")


def _show_item(screen: Screen, item: ReviewItem) -> None:
    screen.line(f"{item.kind} ", (item.id, STRONG), (f"  {item.file}:{item.line}", QUIET))
    if item.description:
        screen.line(clip(" ".join(item.description.split()), 200), indent=2)
    if item.source is not None:
        quote = "" if item.quote is None else f': "{" ".join(item.quote.split())}"'
        screen.line((f"from {item.source}", QUIET), quote, indent=2)
    screen.table((("TODO", DOUBT), note) for note in item.notes)


def show_accepted(screen: Screen, data: AcceptData) -> None:
    for each in data.items:
        item = each.item
        if each.changed:
            notes = f", and removed {count(len(item.notes), 'note')}" if item.notes else ""
            screen.line(mark(True), f" Accepted {item.kind} ", (item.id, STRONG), f"{notes}.")
            screen.table((("removed", QUIET), note) for note in item.notes)
        else:
            notes = f", so its {count(len(item.notes), 'note')} stayed" if item.notes else ""
            screen.line(mark(True), f" The {item.kind} ", (item.id, STRONG), f" was not pending{notes}.")
    screen.line(f"{count(data.pending_count, 'item')} still pending.")
