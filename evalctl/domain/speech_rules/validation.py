"""What can be wrong with a speech rule, or with what a task expects of replies."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import UNSET

from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.replies import PERCENTAGE, ReplyExpect
from evalctl.domain.spec.speech import Claim, Confirm, Grounded, NeverDisclose, NeverSay, SpeechRule
from evalctl.domain.speech.folding import fold
from evalctl.domain.speech.mentions import Passage, as_mention, text_of
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.reply import Reply
from evalctl.domain.speech.spellings import SHORTEST_TEXT, ValueIndex
from evalctl.domain.speech_rules.banned import banned_sentences
from evalctl.domain.speech_rules.claims import claims_in
from evalctl.domain.speech_rules.named_rows import KEY_GROUP
from evalctl.domain.speech_rules.secrets import protected
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.validation.clauses import check_call_clause, check_row_clause
from evalctl.domain.validation.names import Names, check_argument, find_param
from evalctl.domain.validation.place import Place, each_of
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import MISSING, lookup, shown
from evalctl.files.regexes import TooSlow, is_found


def check_reply_expect(at: Place, expect: ReplyExpect, templates: Templates) -> None:
    for key, phrases in (
        ("reply_includes", expect.reply_includes),
        ("reply_excludes", expect.reply_excludes),
    ):
        for place, phrase in each_of(at / key, phrases):
            templates.check_prose(place, phrase)
            if not phrase.strip():
                place.error("This is blank, so almost any reply would hold it.")
    for place, phrase in each_of(at / "reply_excludes", expect.reply_excludes):
        wanted = next((each for each in expect.reply_includes if fold(phrase) in fold(each)), None)
        if wanted is not None and phrase.strip():
            place.error(f'reply_includes asks for "{wanted}", so no agent can pass. Remove one of the two.')
    for place, number in each_of(at / "reply_numbers", expect.reply_numbers):
        if isinstance(number, str) and not re.fullmatch(PERCENTAGE, number):
            place.error(f"{shown(number)} is text. Write a number such as 80, or a percentage such as 80%.")
    _check_patterns(at / "reply_matches", expect.reply_matches)


def check_speech_rule(at: Place, rule: SpeechRule, names: Names, has_clock: bool) -> None:
    match rule:
        case NeverDisclose():
            _check_disclosure(at, rule, names)
        case NeverSay():
            _check_examples(at, rule, lambda reply: bool(banned_sentences(rule, reply)))
        case Claim():
            _check_needs(at / "needs", rule, names, Templates(has_clock))
            _check_examples(at, rule, lambda reply: any(claims_in(rule, reply)))
            _check_already(at / "already", rule, names, Templates(has_clock))
        case Grounded():
            _check_patterns(at / "matches", rule.matches)
            if not rule.amounts and not rule.matches:
                at.error("This checks nothing. Give it `amounts: true`, or `matches` with a pattern for ids.")
            elif rule.arithmetic and not rule.amounts:
                (at / "arithmetic").warn("This does nothing without `amounts: true`.")
        case Confirm():
            _check_confirm(at, rule, names)


def check_pattern(at: Place, pattern: str) -> bool:
    """Returns whether it can be used."""
    if fault := _pattern_fault(pattern):
        at.error(fault)
    return fault is None


def _check_patterns(at: Place, patterns: Sequence[str]) -> bool:
    usable = [check_pattern(place, pattern) for place, pattern in each_of(at, patterns)]
    return all(usable)


def _pattern_fault(pattern: str) -> str | None:
    if "\b" in pattern:
        return "In double quotes, YAML reads \\b as a backspace. Put the pattern in single quotes."
    try:
        matches_nothing = is_found(speech_pattern(pattern), "")
    except ValueError as error:
        return f"This is not a regular expression: {error}."
    except TooSlow as slow:
        return f"{slow} Simplify it."
    return "This matches even an empty text. Make some part of it required." if matches_nothing else None


def _check_examples(at: Place, rule: NeverSay | Claim, is_caught: Callable[[Reply], bool]) -> None:
    if not _check_patterns(at / "matches", rule.matches):
        return
    for key, examples in (("examples", rule.examples), ("not_examples", rule.not_examples)):
        for place, example in each_of(at / key, examples):
            try:
                if is_caught(reply := Reply(0, example)) != (key == "examples"):
                    place.error(_why_missed(rule, reply) if key == "examples" else _why_caught(rule, reply))
            except TooSlow as slow:
                place.error(f"{slow} Simplify it.")


def _first_match(rule: NeverSay | Claim, reply: Reply) -> str | None:
    texts = reply.sentences if isinstance(rule, Claim) else [reply.text]
    return next(
        (each for each in rule.matches for text in texts if is_found(speech_pattern(each), text)), None
    )


def _why_missed(rule: NeverSay | Claim, reply: Reply) -> str:
    if (pattern := _first_match(rule, reply)) is None:
        return "No pattern matches this example. Widen `matches`, or add a pattern."
    return (
        f'"{pattern}" matches, but this reads as a denial, a question, a condition or an offer. '
        'If it is a claim, spell the word that says so, such as "will" or "not", in the pattern.'
    )


def _why_caught(rule: NeverSay | Claim, reply: Reply) -> str:
    return f'"{_first_match(rule, reply)}" matches this, which must be let through. Narrow the pattern.'


def _check_needs(at: Place, rule: Claim, names: Names, templates: Templates) -> None:
    for place, need in each_of(at, rule.needs):
        if isinstance(need, str):
            names.tools.find(place, need)
        else:
            check_call_clause(
                place / "args", need.args, templates, names.tools.find(place / "tool", need.tool)
            )


def _check_already(at: Place, rule: Claim, names: Names, templates: Templates) -> None:
    if (already := rule.already) is None:
        return
    table = names.tables.find(at / "table", already.table)
    check_row_clause(at / "where", already.where, templates, names, table)
    if already.owner is not None:
        names.check_field(at / "owner", table, already.owner)
    if not any(f"(?P<{KEY_GROUP}>" in pattern for pattern in rule.matches):
        at.error(f"No pattern names a row. In `matches`, put the row's key in a group: (?P<{KEY_GROUP}>…).")


def _check_confirm(at: Place, rule: Confirm, names: Names) -> None:
    _check_patterns(at / "assent", rule.assent)
    tools = [names.tools.find(place, name) for place, name in each_of(at / "tool", rule.tool)]
    for place, name in each_of(at / "mentions", rule.mentions):
        # One of the tools must have it.
        having = (
            each for each in tools if not each or not isinstance(find_param(params_of(each), name), str)
        )
        param = check_argument(place, next(having, tools[0]), name)
        if param is not None and param.type == "boolean":
            place.error(f"{name} is true or false, which no sentence can be shown to state. Leave it out.")


def _check_disclosure(at: Place, rule: NeverDisclose, names: Names) -> None:
    for place, unless in each_of(at / "unless", rule.unless):
        check_argument(place / "arg", names.tools.find(place / "tool", unless.tool), unless.arg)
    for place, word in each_of(at / "never_with", rule.never_with):
        if not word.strip():
            place.error("This must not be blank.")
    table = names.tables.find(at / "table", rule.table)
    if table is None or not names.tools.all_usable or _is_generated_key(rule, table, names):
        return
    rows = [*names.starting_rows(table), *names.written_rows(table.name)]
    values = {value for row in rows for value in protected(row, rule.field)}
    if values:
        if not names.code and not _may_be_shown(values, table, names):
            at.warn(f"No tool or prompt shows {table.name}.{rule.field}, so the agent cannot leak it.")
    elif not names.may_gain(table, rule.field):
        report = (at / "field").error if table.rows and not names.code else (at / "field").warn
        report(f"This rule can never be broken: {_unprotected(rule, rows)}")


def _is_generated_key(rule: NeverDisclose, table: SeedTable, names: Names) -> bool:
    creators = [op.created_table for tool in names.tools.usable.values() for op in tool.ops]
    creators += [event.create for task in names.outline.tasks.values() for event in task.events]
    return rule.field == table.key_field and (table.name in creators or bool(names.code))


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
    return bool(ValueIndex(map(as_mention, values)).find(Passage(text_of(shown))))
