"""What can be wrong with a speech rule, or with what a task expects of replies."""

from typing import Any

from msgspec import UNSET

from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.replies import ReplyExpect
from evalctl.domain.spec.speech import NeverDisclose, SpeechRule
from evalctl.domain.speech.mentions import Passage
from evalctl.domain.speech_rules.secrets import SHORTEST_TEXT, ValueCounts, protected
from evalctl.domain.validation.names import Names, check_argument
from evalctl.domain.validation.place import Place, each_of
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import MISSING, lookup


def check_reply_expect(at: Place, expect: ReplyExpect, templates: Templates) -> None:
    for index, phrase in enumerate(expect.reply_includes):
        templates.check_prose(at / "reply_includes" / index, phrase)
        if not phrase.strip():
            (at / "reply_includes" / index).error("This is blank, so almost any reply would hold it.")


def check_speech_rule(at: Place, rule: SpeechRule, names: Names) -> None:
    for place, unless in each_of(at / "unless", rule.unless):
        check_argument(place / "arg", names.tools.find(place / "tool", unless.tool), unless.arg)
    for place, word in each_of(at / "never_with", rule.never_with):
        if not word.strip():
            place.error("This must not be blank.")
    table = names.tables.find(at / "table", rule.table)
    if table is None or not names.tools.all_usable:
        return
    rows = [*names.starting_rows(table), *names.written_rows(table.name)]
    values = {value for row in rows for value in protected(row, rule.field)}
    if values:
        if not names.code and not _may_be_shown(values, table, names):
            at.warn(f"No tool or prompt shows {table.name}.{rule.field}, so the agent cannot leak it.")
    elif not names.may_gain(table, rule.field):
        report = (at / "field").error if table.rows and not names.code else (at / "field").warn
        report(f"This rule can never be broken: {_unprotected(rule, rows)}")


def _unprotected(rule: NeverDisclose, rows: list[dict[str, Any]]) -> str:
    if any(lookup(row, rule.field) is not MISSING for row in rows):
        return f"{rule.field} holds no number, and no text of {SHORTEST_TEXT} characters or more."
    fields = sorted({name for row in rows for name in row})
    return f'no row of {rule.table} has "{rule.field}".{suggestion(rule.field, fields)}'


def _may_be_shown(values: set[Any], table: SeedTable, names: Names) -> bool:
    if any(tool.computes for tool in names.tools.usable.values()):
        return True
    # A later op may pass on any part of a named result.
    returned = [
        op
        for tool in names.tools.usable.values()
        for index, op in enumerate(tool.ops)
        if index == tool.returns or op.name is not None
    ]
    # A value that is written as a template is only known in a trial.
    if any(op.table == table.name for op in returned) or any(str(value).startswith("$") for value in values):
        return True
    outline = names.outline
    shown = [outline.spec.policy, *(task.given.context for task in outline.tasks.values())]
    shown += [op.respond for op in returned if op.respond is not UNSET]
    for name in {op.table for op in returned}:
        if name is not None and name in names.tables.usable:
            shown += [*names.starting_rows(names.tables.usable[name]), *names.written_rows(name)]
    return bool(ValueCounts((value, 1) for value in values).find(Passage.of(shown)))
