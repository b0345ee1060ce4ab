"""What a task expects of the agent's replies."""

from typing import Annotated

from msgspec import Meta

from evalctl.domain.spec.fields import Part, Text, doc

PERCENTAGE = r"-?[0-9]+(\.[0-9]+)? ?%"
Percentage = Annotated[str, Meta(extra_json_schema={"pattern": f"^{PERCENTAGE}$"})]


class ReplyExpect(Part, frozen=True):
    """The keys of `expect` that read what the agent said."""

    reply_includes: Annotated[tuple[Text, ...], doc("Text that the agent must say, in any case.")] = ()
    reply_numbers: Annotated[
        tuple[int | float | Percentage, ...], doc("Numbers that the agent must say. `80%` is a percentage.")
    ] = ()
    reply_excludes: Annotated[tuple[Text, ...], doc("Text that the agent must not say, in any case.")] = ()
    reply_matches: Annotated[
        tuple[Text, ...], doc("Regular expressions that must each be found in some reply, in any case.")
    ] = ()

    @property
    def checks_replies(self) -> bool:
        return any(getattr(self, name) for name in ReplyExpect.__struct_fields__)
