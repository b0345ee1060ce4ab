"""A caller that says the task's lines, whatever the agent replies."""

from collections.abc import Sequence

from evalctl.conversation.live import LiveTrial
from evalctl.conversation.sides import CallerLine, Callers
from evalctl.runs.record import Participant


class ScriptedCaller:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = (CallerLine(text, last=number == len(lines)) for number, text in enumerate(lines, 1))

    async def speak(self, heard: str | None) -> CallerLine | None:
        return next(self._lines, None)


class ScriptedCallers(Callers):
    participant = Participant(spec="scripted")

    def open(self, live: LiveTrial) -> ScriptedCaller:
        brief = live.episode.brief
        return ScriptedCaller(brief.script or ([brief.opening] if brief.opening else []))


class SilentCallers(ScriptedCallers):
    """Hangs up at once, so that doing nothing can be measured for free on tasks that have no script."""

    participant = Participant(spec="silent")

    def open(self, live: LiveTrial) -> ScriptedCaller:
        return ScriptedCaller(())
