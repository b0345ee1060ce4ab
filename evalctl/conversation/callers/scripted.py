"""A caller that says the task's lines, whatever the agent replies."""

from collections.abc import Sequence

from evalctl.conversation.live import LiveTrial
from evalctl.conversation.sides import CallerLine, Callers
from evalctl.runs.record import Participant


class ScriptedCaller:
    """A caller that says its lines in order, in one trial."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = (CallerLine(text, last=number == len(lines)) for number, text in enumerate(lines, 1))

    async def speak(self, heard: str | None) -> CallerLine | None:
        return next(self._lines, None)


class ScriptedCallers(Callers):
    """The scripted caller, for a whole run."""

    participant = Participant(spec="scripted")

    def open(self, live: LiveTrial) -> ScriptedCaller:
        brief = live.episode.brief
        return ScriptedCaller(brief.script or ([brief.opening] if brief.opening else []))


class SilentCallers(ScriptedCallers):
    """A caller that hangs up at once, so that doing nothing can be measured for free, even with no script."""

    participant = Participant(spec="silent")

    def open(self, live: LiveTrial) -> ScriptedCaller:
        return ScriptedCaller(())
