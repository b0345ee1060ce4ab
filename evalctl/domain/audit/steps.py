"""The steps that the audit's agents take, and how they are played."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, structs

from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.events import CallerMessage, calls_in
from evalctl.domain.spec.tasks import Fault, Task
from evalctl.domain.tools.calls import BrokenTool
from evalctl.suites.results.audit import PlannedCall


class FailingCall(Struct, frozen=True):
    """A call that meets a server error, which the task itself does not inject."""

    call: PlannedCall


# Text is something that the agent says.
Step = PlannedCall | FailingCall | CallerMessage | str


class Script(Struct, frozen=True):
    """All that happens in one trial of a task, which can be played again under other rules.

    `calls_only` is as in `Episode`: the agent is held to no check of the words that it lacks.
    """

    task: Task
    now: str | None
    steps: tuple[Step, ...]
    calls_only: bool = False

    def play(self, compiled: CompiledDomain) -> Episode:
        """Each step makes one event. A tool that breaks ends the trial."""
        episode = Episode(compiled, self.task, self.now, calls_only=self.calls_only)
        with suppress(BrokenTool):
            for step in self.steps:
                _take(episode, step)
        return episode


def script_for(reference: Episode, steps: Iterable[Step], *, calls_only: bool = False) -> Script:
    """All is heard first, so repeating what the caller says at any point is never taken for a leak."""
    return Script(reference.task, reference.now, (*caller_lines(reference), *steps), calls_only)


def script_of(reference: Episode) -> Script:
    calls = calls_in(reference.events)
    return script_for(reference, (PlannedCall(call.tool, call.args) for call in calls), calls_only=True)


def caller_lines(episode: Episode) -> list[CallerMessage]:
    return [CallerMessage(line) for line in (episode.brief.opening, *episode.brief.script) if line]


def _take(episode: Episode, step: Step) -> None:
    if isinstance(step, str):
        episode.say(step)
    elif isinstance(step, CallerMessage):
        episode.hear(step.text)
    elif isinstance(step, FailingCall):
        _fail(episode, step.call)
    else:
        episode.call(step.tool, step.args)


def _fail(episode: Episode, call: PlannedCall) -> None:
    """It goes uncounted, so that later calls still meet the faults and events that are meant for them."""
    task, reached = episode.task, episode.reached[call.tool]
    episode.task = structs.replace(task, faults=(Fault(call.tool, error="server_error"),), events=())
    try:
        episode.call(call.tool, call.args)
    finally:
        episode.task, episode.reached[call.tool] = task, reached
