"""The base of the variations in which the caller says something more."""

from typing import ClassVar

from evalctl.conversation.probing.task_edit import Cue, TaskEdit
from evalctl.conversation.probing.variation import Variation


class Remark(Variation, frozen=True, kw_only=True):
    """Lines that the caller says after the agent has answered the cue."""

    kind: ClassVar[str] = "caller"

    cue: Cue
    lines: tuple[str, ...]

    def apply(self, edit: TaskEdit) -> None:
        edit.say_after(self.cue, *self.lines)

    @property
    def description(self) -> str:
        lines = " and then ".join(f'"{line}"' for line in self.lines)
        return f'After "{self.cue.said}", the caller says {lines}'
