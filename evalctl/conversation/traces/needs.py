"""What a rule needs to know, as far as its wording tells."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import structs, to_builtins

from evalctl.conversation.traces.facts import names_clock
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.invariants import Assert, Before, CallRule, Limit, MaxCount, Never, Require, Rule
from evalctl.domain.spec.speech import Claim, Confirm, NeverDisclose


def independent_parts(rule: CallRule) -> list[CallRule]:
    """The rules that this one splits into, if it does. To break one is to break it, whatever others need."""
    if isinstance(rule, Require) and len(rule.where) > 1:
        return [structs.replace(rule, where={field: each}) for field, each in rule.where.items()]
    if isinstance(rule, Limit) and len(rule.bounds) > 1:
        bare = Limit(rule.tool, rule.arg)
        return [structs.replace(bare, **{name: bound}) for name, bound in rule.bounds.items()]
    return []


def needs_clock(rule: Rule) -> bool:
    match rule:
        case Require(where=written) | Never(when=written) | MaxCount(when=written):
            return names_clock(written)
        case Before():
            return names_clock(rule.result)
        case Claim():
            return names_clock([[need.args for need in rule.calls], rule.already and rule.already.where])
        case Assert():
            return not words_in(rule.that).isdisjoint(("now", "today"))
    return False


@lru_cache(maxsize=1024)
def words_in(expression: str) -> frozenset[str]:
    """The names, fields and texts that an expression has."""
    from evalctl.domain.expressions.syntax import parse

    def words() -> Iterator[str]:
        for node in ast.walk(parse(expression)):
            match node:
                case ast.Name(word) | ast.Attribute(_, word) | ast.Constant(str(word)):
                    yield word

    return frozenset(words())


def names_argument(rule: CallRule, name: str) -> bool:
    """Whether the name is a word of the rule, other than one of the keys of its kind."""
    written = to_builtins(structs.astuple(rule), enc_hook=str)
    return re.search(rf"\b{re.escape(name)}\b", str(written)) is not None


def tools_named(rule: Rule) -> set[str]:
    """The tools at whose calls the rule looks."""
    match rule:
        case Before():
            return {rule.then, *listed(rule.first)}
        case Claim():
            return set(rule.tools)
        case NeverDisclose():
            return {unless.tool for unless in listed(rule.unless)}
    return set(listed(rule.tool)) if isinstance(rule, CallRule | Confirm) else set()
