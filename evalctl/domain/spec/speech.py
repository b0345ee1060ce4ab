"""Invariants on what the agent says."""

from typing import Annotated

from evalctl.domain.spec.fields import (
    ArgName,
    FieldName,
    Part,
    TableName,
    Text,
    ToolName,
    doc,
)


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


SpeechRule = NeverDisclose
