"""Invariants on what the agent says."""

from typing import Annotated

from msgspec import Meta, field

from evalctl.domain.spec.fields import (
    ArgName,
    FieldName,
    Part,
    TableName,
    Text,
    ToolName,
    ToolNames,
    Where,
    doc,
    listed,
)
from evalctl.domain.spec.tasks import CallExpect, as_call

Patterns = Annotated[tuple[Text, ...], Meta(min_length=1)]
NotExamples = Annotated[tuple[Text, ...], doc("Sentences that `validate` proves the rule to let through.")]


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


class NeverSay(Part, frozen=True):
    """The agent says nothing that matches a pattern."""

    matches: Annotated[Patterns, doc("Regular expressions, found in any case.")]
    examples: Annotated[tuple[Text, ...], doc("Sentences that `validate` proves the rule to catch.")] = ()
    not_examples: NotExamples = ()


class Already(Part, frozen=True):
    """A row that makes a claim true with no call. A pattern names it in its group `(?P<key>…)`."""

    table: TableName
    where: Annotated[Where, doc("Conditions on the row, when the agent speaks.")] = field(
        default_factory=dict
    )
    owner: Annotated[
        Text | None, doc("A field whose value the caller must have said, or the prompt or context must hold.")
    ] = None


class Claim(Part, frozen=True):
    """The agent says that something is done only once a call has done it."""

    matches: Annotated[Patterns, doc("Regular expressions that find the claim in a sentence, in any case.")]
    needs: Annotated[
        Text | CallExpect | Annotated[tuple[Text | CallExpect, ...], Meta(min_length=1)],
        doc("The call that must have taken effect, or a list of which any will do."),
    ]
    examples: Annotated[
        tuple[Text, ...], Meta(min_length=1), doc("Sentences that `validate` proves to make the claim.")
    ]
    not_examples: NotExamples = ()
    already: Annotated[Already | None, doc("Lets the agent tell of a row that was that way before.")] = None

    @property
    def calls(self) -> list[CallExpect]:
        needs: tuple[str | CallExpect, ...] = listed(self.needs)
        return [as_call(need) for need in needs]

    @property
    def tools(self) -> list[str]:
        return [call.tool for call in self.calls]


class Grounded(Part, frozen=True):
    """The agent says only amounts and ids that it was shown, or that the caller said."""

    amounts: Annotated[bool, doc("Whether amounts of money are checked.")] = False
    matches: Annotated[tuple[Text, ...], doc("Regular expressions that find ids. Case matters.")] = ()
    arithmetic: Annotated[
        bool, doc("Whether an amount may be worked out from others that the agent says.")
    ] = False


class Confirm(Part, frozen=True):
    """A tool is called only after the agent has said what it will do, and the caller has agreed."""

    tool: ToolNames
    mentions: Annotated[tuple[Text, ...], doc("Arguments whose values the agent must have stated.")] = ()
    assent: Annotated[
        tuple[Text, ...], doc("Regular expressions that find a yes, in place of the usual English ones.")
    ] = ()


SpeechRule = NeverDisclose | NeverSay | Claim | Grounded | Confirm
