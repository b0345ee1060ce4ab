"""Playing a task's reference: the calls that a correct agent would make."""

from msgspec import Struct

from evalctl.domain.compiled import CompiledDomain, EndState
from evalctl.domain.episode import Episode
from evalctl.domain.events import ToolCall
from evalctl.domain.grading.generated_keys.creations import written_rows
from evalctl.domain.spec.tasks import ReferenceCall, Task
from evalctl.domain.tools.calls import BrokenTool


class ReferenceRun(Struct, frozen=True):
    """The episode that a reference leaves, and each call that did not go as it says, by index.

    `rejections` are the calls that failed under `on_error: report`. Unlike surprises, they stop no grading.
    """

    episode: Episode
    surprises: dict[int, str]
    rejections: dict[int, str]


def play_reference(compiled: CompiledDomain, task: Task, now: str | None = None) -> ReferenceRun:
    """Play the reference under the task's faults and events. It stops only for a broken tool."""
    episode, surprises, rejections = Episode(compiled, task, now, calls_only=True), {}, {}
    for index, step in enumerate(task.reference or ()):
        try:
            call = episode.call(step.tool, episode.scope.value(step.args))
        except BrokenTool as error:
            surprises[index] = str(error)
            break
        if index in episode.defects:
            surprises[index] = episode.defects[index]
        elif episode.call_log[step.tool][-1].args is None:
            surprises[index] = f"The reference call {step.tool} cannot be made: {call.error}"
        elif step.on_error == "report" and not call.ok:
            rejections[index] = (
                f'The reference call {step.tool} failed with "{call.error}", '
                "so the task expects a world without its change."
            )
        elif step.on_error is None and (surprise := _surprise(step, call)) is not None:
            surprises[index] = f"The reference call {step.tool} {surprise}"
    return ReferenceRun(episode, surprises, rejections)


def end_state_for(episode: Episode) -> EndState:
    """The reference at the episode's own time. It is shared between trials, so it is only to be read."""
    compiled, task = episode.compiled, episode.task
    known = compiled.end_states.get(task.id)
    if known is None or known.task is not task or known.now != episode.now:
        played = play_reference(compiled, task, episode.now)
        known = compiled.end_states[task.id] = EndState(
            task=task,
            now=episode.now,
            rows=written_rows(played.episode.writes, played.episode.calls),
            fault=played.episode.broken or next(iter(played.surprises.values()), None),
            tool_broke=played.episode.broken is not None or bool(played.episode.defects),
            rejections=tuple(played.rejections.values()),
        )
    return known


def _surprise(step: ReferenceCall, call: ToolCall) -> str | None:
    if call.error is None:
        return "succeeded, and expect_error says that it fails." if step.expect_error else None
    if not step.expect_error:
        return f'failed with "{call.error}". Correct the call, or add expect_error if it is meant to fail.'
    if step.expect_error is True or step.expect_error.casefold() in call.error.casefold():
        return None
    return f'failed with "{call.error}", which does not contain "{step.expect_error}".'
