"""The kinds of field that several parts of a domain have."""

from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct

T = TypeVar("T")


def doc(description: str) -> Meta:
    return Meta(description=description)


def listed(value: T | tuple[T, ...] | None) -> tuple[T, ...]:
    """The items of a field that takes one item or a list."""
    if value is None:
        return ()
    return value if isinstance(value, tuple) else (value,)


class Part(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base of every type in the domain format. It refuses unknown keys."""


Text = Annotated[str, Meta(min_length=1)]
Expression = Text
Positive = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Key = str | int | float
Row = dict[str, Any]
Where = dict[str, Any]

ToolName = Annotated[Text, doc("The name of a tool.")]
ToolNames = Annotated[
    Text | Annotated[tuple[Text, ...], Meta(min_length=1)], doc("The name of a tool, or a list of them.")
]
ArgName = Annotated[Text, doc("The name of an argument of the tool.")]
FieldName = Annotated[Text, doc("A field of the table's rows.")]
TableName = Annotated[Text, doc("The name of a table.")]
Review = Annotated[
    Literal["pending", "accepted"],
    doc("`pending` marks a draft that nobody has checked. It still grades, and makes scores provisional."),
]
ClockSetting = Annotated[
    str | None, doc("The time of the conversation, as in `2026-11-02T09:00`, or `now` for the trial's start.")
]


class Source(Part, frozen=True):
    """The document that an item was drawn from."""

    file: Annotated[str, doc("The document's name. It is not read.")]
    quote: Annotated[str | None, doc("The words that the item rests on.")] = None


Origin = Annotated[Source | None, doc("Where this came from.")]


class Judged(Part, frozen=True):
    """A criterion that a model decides, by reading the conversation."""

    id: Annotated[Text, doc("A unique name.")]
    criterion: Annotated[Text, doc("What a good agent does, or never does.")]
    source: Origin = None
    review: Review = "accepted"
    gate: Annotated[bool, doc("Whether a failed verdict fails the trial. A run then needs a judge.")] = False


JudgedList = Annotated[
    tuple[Judged, ...], doc("Criteria for a judge. Only one with `gate` can fail a trial.")
]
