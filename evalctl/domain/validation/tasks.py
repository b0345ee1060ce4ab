"""What can be wrong with a task."""

from evalctl.contract.words import count
from evalctl.domain.spec.fields import Judged
from evalctl.domain.spec.tasks import CountRange, Expect, Fault, StateExpect, Task, WorldEvent, as_call
from evalctl.domain.speech_rules.validation import check_pattern, check_reply_expect
from evalctl.domain.validation.clauses import check_call_clause, check_row_clause
from evalctl.domain.validation.expressions import check_expression, trial_shapes
from evalctl.domain.validation.names import Names
from evalctl.domain.validation.ops import check_event_write
from evalctl.domain.validation.place import Place, check_unique
from evalctl.domain.validation.templates import Templates
from evalctl.domain.validation.world import index_rows
from evalctl.domain.world.clock import parse_time


def check_clock(at: Place, setting: str | None) -> None:
    if setting is not None and setting != "now" and parse_time(setting) is None:
        at.error(
            f'"{setting}" is not a clock. Write a time such as 2026-11-02T09:00, with no zone, or `now`.'
        )


def check_judged(at: Place, criteria: tuple[Judged, ...]) -> None:
    check_unique((at / index / "id", criterion.id) for index, criterion in enumerate(criteria))


def check_task(at: Place, task: Task, names: Names) -> None:
    templates = Templates(has_clock=bool(task.clock or names.outline.spec.clock))
    if not task.id.strip() or not task.id.isprintable():
        (at / "id").error("An id must be one line of visible text.")
    check_clock(at / "clock", task.clock)
    check_judged(at / "judged", task.judged)
    if task.persona is not None:
        names.personas.find(at / "persona", task.persona)
    _check_user(at / "user", task, templates, names.outline.spec.max_turns)
    _check_given(at / "given", task, names, templates)
    for index, call in enumerate(task.reference or ()):
        templates.check_value(at / "reference" / index / "args", call.args)
        if call.on_error is not None and call.expect_error:
            (at / "reference" / index).error("A call takes `expect_error` or `on_error`, and not both.")
    for index, fault in enumerate(task.faults):
        _check_fault(at / "faults" / index, fault, names, templates)
    for index, event in enumerate(task.events):
        _check_event(at / "events" / index, event, names, templates)
    for keys, expect in task.expect.parts():
        place = at / "expect" / keys
        _check_expect(place, expect, names, templates)
        if expect.open_outcome and keys:
            (place / "open_outcome").error("This is said of a whole task. Move it out of `any_of`.")
        elif expect == Expect() and keys:
            place.error("This alternative expects nothing, so it always holds. Fill it in or remove it.")
        elif expect == Expect():
            place.warn("This expects nothing, so only an invariant can fail the task.")
        if expect.end_state is not None and task.reference is None:
            (place / "end_state").error("The task has no reference. Add one, or `reference: []` for none.")


def _check_user(at: Place, task: Task, templates: Templates, max_turns: int) -> None:
    user, turns = task.user, task.max_turns or max_turns
    templates.check_prose(at / "instructions", user.instructions)
    templates.check_prose(at / "opening", user.opening or "")
    for index, line in enumerate(user.script):
        templates.check_prose(at / "script" / index, line)
    for index, answer in enumerate(user.answers):
        place = at / "answers" / index
        check_pattern(place / "when", answer.when)
        templates.check_prose(place / "say", answer.say)
        if answer.after > (lines := len(user.script) or 1):
            (place / "after").error(f"The script has {count(lines, 'line')}, so this would never be said.")
    if len(user.script) > turns:
        (at / "script").warn(
            f"The script has {len(user.script)} messages, and max_turns stops it after {turns}."
        )


def _check_given(at: Place, task: Task, names: Names, templates: Templates) -> None:
    templates.check_value(at, {"rows": task.given.rows, "context": task.given.context})
    for name, rows in task.given.rows.items():
        place = at / "rows" / name
        table = names.tables.find(place, name)
        if table is not None and table.key_field is None:
            place.error(f"Rows are merged by key, and {name} has no key field. Give the table a `key`.")
        elif table is not None and table.key_field is not None:
            index_rows(place, place, list(rows), table.key_field)


def _check_fault(at: Place, fault: Fault, names: Names, templates: Templates) -> None:
    names.tools.find(at / "tool", fault.tool)
    templates.check_prose(at / "message", fault.message or "")
    if fault.error is None and not fault.latency_ms:
        at.warn("This fault does nothing. Give it an `error` or a `latency_ms`.")
    usual = Fault(fault.tool)
    for key, needs, fits in (
        ("after_commit", "an `error`", fault.error is not None),
        ("message", "an `error`", fault.error is not None),
        ("retry_after", "`error: rate_limit`", fault.error == "rate_limit"),
        ("status", "`error: server_error`", fault.error == "server_error"),
    ):
        if not fits and getattr(fault, key) != getattr(usual, key):
            (at / key).warn(f"This has no effect without {needs}.")


def _check_event(at: Place, event: WorldEvent, names: Names, templates: Templates) -> None:
    names.tools.find(at / "after" / "tool", event.after.tool)
    check_event_write(at, event, names, templates.has_clock)


def _check_expect(at: Place, expect: Expect, names: Names, templates: Templates) -> None:
    for index, entry in enumerate(expect.state):
        _check_state(at / "state" / index, entry, names, templates)
    for key, entries in (("called", expect.called), ("not_called", expect.not_called)):
        for index, written in enumerate(entries):
            call, place = as_call(written), at / key / index
            tool = names.tools.find(place if isinstance(written, str) else place / "tool", call.tool)
            check_call_clause(place / "args", call.args, templates, tool)
    check_reply_expect(at, expect, templates)
    for index, name in enumerate(expect.may_change or ()):
        names.tables.find(at / "may_change" / index, name)
    for index, source in enumerate(expect.assertions):
        check_expression(at / "assert" / index, source, trial_shapes(templates.has_clock), names)


def _check_state(at: Place, entry: StateExpect, names: Names, templates: Templates) -> None:
    table = names.tables.find(at / "table", entry.table)
    templates.check_operand(at / "key", entry.key)
    check_row_clause(at / "where", entry.where, templates, names, table)
    check_row_clause(at / "fields", entry.fields, templates, names, table)
    if isinstance(entry.count, CountRange):
        _check_range(at / "count", entry.count, has_key=entry.key is not None)
    if entry.key is None:
        if entry.fields is not None:
            (at / "fields").warn("`fields` is ignored without `key`. Use `where`.")
        return
    if entry.where is not None:
        (at / "where").warn("`where` is ignored beside `key`. Use `fields`.")
    if entry.count == 0 and entry.fields is not None:
        (at / "fields").warn("`fields` is ignored beside `count: 0`, which says that the row does not exist.")
    if isinstance(entry.count, int) and entry.count > 1:
        (at / "count").warn("A key names one row, so this only checks that it exists.")


def _check_range(at: Place, counts: CountRange, *, has_key: bool) -> None:
    if has_key:
        at.error("A key names one row, so it takes no range. Pick the rows with `where`.")
    elif counts == CountRange():
        at.error("Any number of rows is in this range. Give it a `max`, or a `min` above 0.")
    elif counts.min not in counts:
        at.error(f"No number is at least {counts.min} and at most {counts.max}. Swap the two.")
