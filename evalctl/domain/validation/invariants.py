"""What can be wrong with an invariant."""

from evalctl.domain.spec.invariants import (
    KINDS,
    Assert,
    Before,
    CallRule,
    Invariant,
    Limit,
    Lookup,
    Match,
    MaxCount,
    Monotonic,
    Never,
    Require,
)
from evalctl.domain.spec.speech import SpeechRule
from evalctl.domain.spec.tools import Tool
from evalctl.domain.speech_rules.validation import check_speech_rule
from evalctl.domain.validation.clauses import check_call_clause, check_row_clause
from evalctl.domain.validation.expressions import call_shapes, check_expression
from evalctl.domain.validation.names import Names, check_argument
from evalctl.domain.validation.place import Place, check_one_of, each_of
from evalctl.domain.validation.templates import Templates


def check_invariant(at: Place, invariant: Invariant, names: Names, has_clock: bool) -> None:
    check_one_of(at, invariant.rules, KINDS)
    for kind, rule in invariant.rules.items():
        if isinstance(rule, SpeechRule):
            check_speech_rule(at / kind, rule, names, has_clock)
        elif isinstance(rule, CallRule):
            _check_call_rule(at / kind, rule, names, has_clock)


def check_always_allowed(at: Place, names: Names) -> None:
    invariants = (each for each in names.outline.invariants.values() if not each.soft)
    bans = {each.never.tool: each.id for each in invariants if each.never and not each.never.when}
    for place, name in each_of(at, names.outline.spec.always_allowed):
        names.tools.find(place, name)
        if name in bans:
            place.warn(
                f"The invariant {bans[name]} still forbids every call of {name}. Remove one of the two."
            )


def _check_call_rule(at: Place, rule: CallRule, names: Names, has_clock: bool) -> None:
    if isinstance(rule, Assert):
        tools = [names.tools.find(place, name) for place, name in each_of(at / "tool", rule.tool)]
        check_expression(at / "that", rule.that, call_shapes(tools, has_clock), names)
        return
    tool = names.tools.find(at / ("then" if isinstance(rule, Before) else "tool"), rule.tool)
    if isinstance(rule, MaxCount | Monotonic) and rule.per_arg is not None:
        check_argument(at / "per_arg", tool, rule.per_arg)
    if isinstance(rule, Never | MaxCount):
        check_call_clause(
            at / "when", rule.when, Templates(has_clock), tool, only_warn=isinstance(rule, Never)
        )
    if isinstance(rule, Limit | Monotonic):
        param = check_argument(at / "arg", tool, rule.arg)
        is_coerced = tool is not None and tool.input_schema is None
        if is_coerced and param is not None and param.type not in ("number", "integer"):
            (at / "arg").warn(f"{rule.arg} is of type {param.type}, and only a number can keep this rule.")
    match rule:
        case Before():
            _check_before(at, rule, names, Templates(has_clock, tool))
        case Require():
            _check_require(at, rule, names, Templates(has_clock, tool))
        case Limit():
            _check_limit(at, rule, tool, names)
        case Match():
            _check_lookup(at / "left", rule.left, tool, names)
            _check_lookup(at / "right", rule.right, tool, names)
            if rule.left == rule.right:
                at.warn("Both sides are the same value, so this rule can never be broken.")


def _check_before(at: Place, rule: Before, names: Names, templates: Templates) -> None:
    firsts = [names.tools.find(place, name) for place, name in each_of(at / "first", rule.first)]
    for place, name in each_of(at / "same", rule.same):
        for tool in (*firsts, templates.tool):
            check_argument(place, tool, name)
    if rule.result == {}:
        (at / "result").error("This tests nothing. Give it a condition, as in {verified: true}.")
    elif rule.result_fields is not None:
        check_row_clause(at / "result", rule.result_fields, templates, names, None)
    elif rule.result is not None:
        check_row_clause(at, {"result": rule.result}, templates, names, None)


def _check_require(at: Place, rule: Require, names: Names, templates: Templates) -> None:
    table = names.tables.find(at / "table", rule.table)
    check_argument(at / "key_arg", templates.tool, rule.key_arg)
    check_row_clause(at / "where", rule.where, templates, names, table)
    if rule.skip_missing and not rule.where:
        at.warn("With no conditions and skip_missing, this rule can never be broken.")


def _check_limit(at: Place, rule: Limit, tool: Tool | None, names: Names) -> None:
    if not rule.bounds:
        at.error("A limit needs a bound: lte, gte, lt or gt.")
    for name, bound in rule.bounds.items():
        if isinstance(bound, Lookup):
            _check_lookup(at / name, bound, tool, names)


def _check_lookup(at: Place, place: Lookup, tool: Tool | None, names: Names) -> None:
    names.check_field(at / "field", names.tables.find(at / "table", place.table), place.field)
    check_argument(at / "key_arg", tool, place.key_arg)
