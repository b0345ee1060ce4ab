"""Invariants: rules that hold in every task."""

from typing import Annotated, Literal

from msgspec import Meta

from evalctl.domain.spec.fields import Origin, Part, Positive, Review, TableName, Text, ToolName, Where, doc

ArgName = Annotated[Text, doc("The name of an argument of the tool.")]
KeyArg = Annotated[Text, doc("The argument that holds the row's key.")]
FieldName = Annotated[Text, doc("A field of the table's rows.")]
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


class Unless(Part, frozen=True):
    """A call that frees the value it carries."""

    tool: ToolName
    arg: ArgName


class NeverDisclose(Part, frozen=True):
    """The agent does not say a value that it was shown."""

    table: TableName
    field: FieldName
    unless: Annotated[
        Unless | tuple[Unless, ...], doc("A value may be said once a successful call has carried it.")
    ] = ()
    never_with: Annotated[
        tuple[Text, ...], doc("Words that make even a freed value a leak, in the same sentence.")
    ] = ()


CallRule = Before | Require | Limit | Match | Never | MaxCount | Monotonic
Rule = CallRule | NeverDisclose

KINDS = ("before", "require", "limit", "match", "never", "max_count", "monotonic", "never_disclose")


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
    source: Origin = None
    review: Review = "accepted"

    @property
    def rules(self) -> dict[str, Rule]:
        """The rule under each kind that is set. A valid invariant has one."""
        return {kind: rule for kind in KINDS if (rule := getattr(self, kind)) is not None}

    @property
    def rule(self) -> Rule:
        [rule] = self.rules.values()
        return rule
