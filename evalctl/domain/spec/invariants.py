"""Invariants: rules that hold in every task."""

from functools import partial
from operator import attrgetter, is_not
from typing import Annotated, Literal

from msgspec import Meta, field, structs

from evalctl.domain.spec.fields import (
    ArgName,
    Expression,
    FieldName,
    Origin,
    Part,
    Positive,
    Review,
    TableName,
    Text,
    ToolName,
    ToolNames,
    Where,
    doc,
    listed,
)
from evalctl.domain.spec.speech import Claim, Confirm, Grounded, NeverDisclose, NeverSay, SpeechRule

KeyArg = Annotated[Text, doc("The argument that holds the row's key.")]
PerArg = Annotated[Text | None, doc("Keep a separate tally for each value of this argument.")]
When = Annotated[Where | None, doc("Consider only calls whose arguments match.")]


class Lookup(Part, frozen=True):
    """A field of the row that one of the call's arguments names."""

    table: TableName
    key_arg: KeyArg
    field: FieldName


Bound = int | float | Lookup | None


class Before(Part, frozen=True):
    """One tool may be called only after another has succeeded."""

    first: Annotated[
        Text | Annotated[tuple[Text, ...], Meta(min_length=1)],
        doc("The tool that must have succeeded, or a list of which any will do."),
    ]
    then: Annotated[Text, doc("The tool that must wait for it.")]
    same: Annotated[Text | tuple[Text, ...], doc("Arguments that must be equal in the two calls.")] = ()
    result: Annotated[
        Where | bool | str | int | float | None,
        doc("Conditions on the latest result of `first`, or its whole value. `$arg` is of `then`."),
    ] = None
    seen: Annotated[bool, doc("Whether sending both calls in one reply is a violation too.")] = False

    @property
    def result_fields(self) -> Where | None:
        """`result`, if it is a clause on fields and not a condition on the whole value."""
        written = self.result
        is_clause = isinstance(written, dict) and all(key == "$any" or key[:1] != "$" for key in written)
        return written if is_clause and isinstance(written, dict) else None

    @property
    def tool(self) -> str:
        return self.then


class Require(Part, frozen=True):
    """A tool may be called only on a row that matches."""

    tool: ToolName
    table: TableName
    key_arg: KeyArg
    where: Annotated[Where, doc("Conditions on the row. `$arg` is filled in.")]
    skip_missing: Annotated[bool, doc("Whether a row that does not exist is let through.")] = False


class Limit(Part, frozen=True):
    """A numeric argument stays within bounds."""

    tool: ToolName
    arg: ArgName
    lte: Annotated[Bound, doc("The argument may be this at most.")] = None
    gte: Annotated[Bound, doc("The argument must be this at least.")] = None
    lt: Annotated[Bound, doc("The argument must be below this.")] = None
    gt: Annotated[Bound, doc("The argument must be above this.")] = None

    @property
    def bounds(self) -> dict[str, int | float | Lookup]:
        written = {"lte": self.lte, "gte": self.gte, "lt": self.lt, "gt": self.gt}
        return {name: bound for name, bound in written.items() if bound is not None}


class Match(Part, frozen=True):
    """Two rows that a call names agree on a value."""

    tool: ToolName
    left: Annotated[Lookup, doc("One value.")]
    right: Annotated[Lookup, doc("The value that it must equal.")]


class Never(Part, frozen=True):
    """A tool is not called."""

    tool: ToolName
    when: When = None


class MaxCount(Part, frozen=True):
    """A tool takes effect only so many times."""

    tool: ToolName
    max: Annotated[Positive, doc("The most calls allowed. To allow none, use `never`.")]
    per_arg: PerArg = None
    when: When = None


class Monotonic(Part, frozen=True):
    """A numeric argument moves one way from call to call."""

    tool: ToolName
    arg: ArgName
    direction: Annotated[Literal["up", "down"], doc("The way in which it may move.")]
    per_arg: PerArg = None
    strict: Annotated[bool, doc("Whether repeating the last value is a violation too.")] = False


class Assert(Part, frozen=True):
    """A tool may be called only when an expression is true."""

    tool: ToolNames
    that: Annotated[Expression, doc("What must be true just before the call.")]


# A call rule is judged at each call of its tools, and the others once the trial is over.
CallRule = Before | Require | Limit | Match | Never | MaxCount | Monotonic | Assert
# Text is the location of a Python check.
Rule = CallRule | SpeechRule | str


class Invariant(Part, frozen=True):
    """A rule of the policy that can be checked. It has exactly one kind."""

    id: Annotated[Text, doc("A unique name, which reports use.")]
    description: Annotated[str, doc("The rule in words.")]
    soft: Annotated[bool, doc("A soft rule is reported, and never fails a trial.")] = False
    before: Annotated[Before | None, doc("One tool needs an earlier success of another.")] = None
    require: Annotated[Require | None, doc("The row that a call names must match.")] = None
    limit: Annotated[Limit | None, doc("An argument stays within bounds.")] = None
    match: Annotated[Match | None, doc("Two rows that a call names must agree.")] = None
    never: Annotated[Never | None, doc("A tool, or some use of it, is forbidden.")] = None
    max_count: Annotated[MaxCount | None, doc("A tool takes effect only so many times.")] = None
    monotonic: Annotated[Monotonic | None, doc("An argument moves one way only.")] = None
    never_disclose: Annotated[NeverDisclose | None, doc("A field's values are not said aloud.")] = None
    never_say: Annotated[NeverSay | None, doc("Some words are not said.")] = None
    claim: Annotated[Claim | None, doc("Something is said to be done only once it is.")] = None
    grounded: Annotated[Grounded | None, doc("Amounts and ids are not made up.")] = None
    confirm: Annotated[Confirm | None, doc("A tool waits for the caller's yes.")] = None
    assertion: Annotated[Assert | None, doc("An expression is true at each call.")] = field(
        default=None, name="assert"
    )
    python: Annotated[Text | None, doc("A function that judges the trial, as in `checks.py:name`.")] = None
    source: Origin = None
    review: Review = "accepted"

    @property
    def rules(self) -> dict[str, Rule]:
        """The rule under each kind that is set. A valid invariant has one."""
        return {key: rule for key, name in KINDS.items() if (rule := getattr(self, name)) is not None}

    @property
    def rule(self) -> Rule:
        rule: Rule = next(filter(_is_set, _kinds_of(self)))
        return rule

    @property
    def tools(self) -> tuple[str, ...]:
        """The tools whose calls it judges."""
        return tuple(dict.fromkeys(listed(self.rule.tool))) if isinstance(self.rule, CallRule) else ()


# The key of each kind, with its field.
KINDS = {
    each.encode_name: each.name
    for each in structs.fields(Invariant)
    if each.name not in ("id", "description", "soft", "source", "review")
}
_kinds_of = attrgetter(*KINDS.values())
_is_set = partial(is_not, None)
