"""A right agent's calls in a varied task, worked out from its calls in the original."""

from collections.abc import Sequence

from msgspec import Struct, structs

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.python_checks.findings import python_findings
from evalctl.domain.spec.tasks import ReferenceCall, Task
from evalctl.domain.tools.calls import BrokenTool

# A call that fails is tried once more.
_TRIES = 2


class Reference(Struct, frozen=True):
    """The calls for a varied task. Unless it `is_whole`, it stops before the original's end."""

    calls: tuple[ReferenceCall, ...]
    is_whole: bool


def original_calls(passed: ObservedTrial) -> Sequence[ReferenceCall]:
    """The task's own reference, or else what the agent did when it passed."""
    if passed.task.reference is not None:
        return passed.task.reference
    return [ReferenceCall(call.tool, call.args or {}, expect_error=not call.ok) for call in passed.calls]


def reference_for(
    compiled: CompiledDomain, task: Task, calls: Sequence[ReferenceCall], now: str | None
) -> Reference:
    """It repeats a call that had no effect, and stops where a call stays refused or would break a rule."""
    episode, made = Episode(compiled, task, now, calls_only=True), list[ReferenceCall]()
    for step in calls:
        for _ in range(_TRIES):
            try:
                call = episode.call(step.tool, episode.scope.value(step.args))
            except BrokenTool:
                return Reference(tuple(made), is_whole=False)
            if episode.defects or broken_rules(episode):
                return Reference(tuple(made), is_whole=False)
            made.append(step if step.on_error else structs.replace(step, expect_error=not call.ok))
            if call.fault is None or call.after_commit or step.expect_error:
                break
        if not (call.took_effect or step.expect_error or (step.on_error and not call.fault)):
            return Reference(tuple(made), is_whole=False)
    return Reference(tuple(made), is_whole=True)


def broken_rules(episode: Episode) -> set[str]:
    """The hard invariants that the calls so far have broken."""
    checked = (each for each in episode.compiled.spec.invariants if not each.soft)
    in_python = (
        each for each in checked if each.python and any(python_findings(episode, each.python, cut_short=True))
    )
    return {
        each.id for each in (*in_python, *(found.invariant for found in episode.violations)) if not each.soft
    }
