"""What a task expects of the agent's replies."""

from typing import Annotated

from evalctl.domain.spec.fields import (
    Part,
    Text,
    doc,
)


class ReplyExpect(Part, frozen=True):
    """The keys of `expect` that read what the agent said."""

    reply_includes: Annotated[tuple[Text, ...], doc("Text that the agent must say, in any case.")] = ()
    reply_numbers: Annotated[tuple[int | float, ...], doc("Numbers that the agent must say.")] = ()

    @property
    def checks_replies(self) -> bool:
        return any(getattr(self, name) for name in ReplyExpect.__struct_fields__)
