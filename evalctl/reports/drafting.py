"""A draft and its review, in a terminal."""

from evalctl.contract.words import clip, count
from evalctl.payloads.drafting import AcceptData, DraftData, OpenApiData, ReviewData, ReviewItem
from evalctl.reports.screen import DOUBT, QUIET, STRONG, Screen, mark

_LEFT_OUT_SHOWN = 10


def show_draft(screen: Screen, data: DraftData) -> None:
    verb = "Would draft " if data.dry_run else "Drafted "
    screen.line(verb, (data.suite, STRONG), f", with {count(data.pending_count, 'item')} pending review.")
    if data.openapi is not None:
        _show_openapi(screen, data.openapi)
    screen.line()
    screen.table(("would write" if data.dry_run else "wrote", file) for file in data.files)


def _show_openapi(screen: Screen, data: OpenApiData) -> None:
    screen.heading("OpenAPI", data.file)
    tables = f"{count(data.tables, 'table')} with {count(data.rows, 'row')}"
    tools = f"{count(data.tools, 'tool')} from {count(data.operations, 'operation')}"
    screen.line(f"{tools}, {tables}, {count(data.notes, 'note')}.", indent=2)
    screen.table(
        ("left out", each.operation, (each.reason, QUIET)) for each in data.left_out[:_LEFT_OUT_SHOWN]
    )
    if (more := data.left_out_count - _LEFT_OUT_SHOWN) > 0:
        screen.line((f"and {more:,} more, which the end of the domain's file lists", QUIET), indent=2)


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
    item, left = data.accepted, f" {count(data.pending_count, 'item')} still pending."
    if data.changed:
        notes = f", and removed {count(len(item.notes), 'note')}" if item.notes else ""
        screen.line(mark(True), f" Accepted {item.kind} ", (item.id, STRONG), f"{notes}.{left}")
        screen.table((("removed", QUIET), note) for note in item.notes)
    else:
        notes = f", so its {count(len(item.notes), 'note')} stayed" if item.notes else ""
        screen.line(mark(True), f" The {item.kind} ", (item.id, STRONG), f" was not pending{notes}.{left}")
