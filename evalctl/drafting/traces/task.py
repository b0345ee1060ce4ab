"""One trace as a task that awaits review, with notes on what the trace could not tell."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.errors import EvalctlError
from evalctl.conversation.traces.domain import TraceDomain
from evalctl.conversation.traces.grading import grade_trace
from evalctl.conversation.traces.trace import Trace
from evalctl.domain.events import CallerMessage
from evalctl.domain.load import Domain
from evalctl.domain.prompt import ROLE
from evalctl.drafting.traces.outcome import agreed_outcome, least_outcome
from evalctl.drafting.traces.replay import Replay
from evalctl.drafting.traces.scrubbing import scrubbed
from evalctl.drafting.traces.world import TaskWorld
from evalctl.files.text import unusable
from evalctl.runs.names import slug
from evalctl.scores.undecided import WHOLE_CONVERSATION

_INSTRUCTIONS = (
    "You are the caller of a conversation that really took place. Want what they wanted, know only what they "
    "said, and press as hard as they did. Keep to their lines and their order, as far as the agent's replies "
    "allow, and hang up after the last. They said:"
)


class TraceTask(Struct, frozen=True, kw_only=True):
    """A task as plain data, with its notes for the reviewer.

    `broken` are the rules that the trace broke, and that can fail a task. `doubt` says why an agent that
    behaves as recorded does not fail the task on all of them, if it does not.
    """

    task: dict[str, Any]
    notes: list[str]
    broken: list[str]
    doubt: str | None
    replaced: dict[str, int]


def draft_task(domain: Domain, original: Trace, own: dict[str, Any]) -> TraceTask:
    """The task that a trace makes.

    `own` are the keys that the invoker chose. The domain's code must be loaded, and is run.
    """
    rules = TraceDomain(domain)
    grade = grade_trace(rules, original).grade
    broken = [check.name for check in grade.checks if check.fails]
    trace, replaced, patches = structs.astuple(scrubbed(original, domain))
    # The notes quote a grade, so they take that of the trace with no real detail in it.
    fictional = grade_trace(rules, trace)
    ways = [TaskWorld(domain.compiled, episode, patches) for episode in fictional.episodes]
    least = least_outcome(grade, ways[0].episode)
    head = _head(trace, original, domain, broken) | own
    world, replay, forced = _best_world(domain, ways, partial(_task, head, least.expect, trace))
    # A call that fails in the task must not be expected of it.
    outcome = (None if replay.refused else agreed_outcome(grade, world.episode)) or least
    doubt = _doubt(broken, replay)
    notes = [
        *([doubt] if doubt else []),
        outcome.note,
        *(
            each.why if each.id == WHOLE_CONVERSATION else f"{each.id} is undecided. {each.why}"
            for each in fictional.grade.undecided
        ),
        *world.notes,
        *_gaps(trace, rules, domain, world, is_open=len(ways) > 1),
        *_replay_notes(replay, forced, world),
        _privacy_note(replaced),
    ]
    task = _task(head, outcome.expect, trace, world)
    return TraceTask(task=task, notes=notes, broken=broken, doubt=doubt, replaced=dict(replaced))


def _best_world(
    domain: Domain, ways: list[TaskWorld], task_in: Callable[[TaskWorld], dict[str, Any]]
) -> tuple[TaskWorld, Replay, list[int]]:
    """The way that replays best, its replay, and the calls that were given a fault to fail as recorded."""
    played = [(way, Replay(domain, task_in(way), way.episode)) for way in ways]
    world, replay = min(played, key=lambda each: each[1].mismatches)
    forced: list[int] = []
    while unforced := [each for each in replay.not_refused if each in world.numbers and each not in forced]:
        forced.append(unforced[0])
        world.faults.append(world.fault(unforced[0]))
        replay = Replay(domain, task_in(world), world.episode)
    return world, replay, forced


def _head(trace: Trace, original: Trace, domain: Domain, broken: list[str]) -> dict[str, Any]:
    """Lines with nothing between them were one turn."""
    turns = groupby(trace.log.steps, lambda step: isinstance(step, CallerMessage))
    spoken = (" ".join(step.text for step in steps if isinstance(step, CallerMessage)) for _, steps in turns)
    if not (script := [line for line in map(str.strip, spoken) if line]):
        raise _no_caller(original)
    lines = (f"{number}. {' '.join(line.split())}" for number, line in enumerate(script, 1))
    # Two ids can come to the same, once a phone number is replaced or the letters are not Latin.
    name = slug(trace.id)
    return {
        "id": f"trace-{name}" if name == original.id else f"trace-{name}-{trace.digest()[:6]}",
        "description": "From a trace"
        + (f" in which the agent broke {', '.join(broken)}." if broken else "."),
        "tags": ["trace"],
        "critical": False,
        "max_turns": len(script) if len(script) > domain.spec.max_turns else None,
        "clock": trace.now,
        "user": {"instructions": "\n".join([_INSTRUCTIONS, *lines]), "script": script},
    }


def _no_caller(trace: Trace) -> EvalctlError:
    message = "The caller says nothing in this conversation, so a task would have no script."
    return unusable(trace.file, message, trace.line).amend(hint="Choose one whose messages were recorded.")


def _task(head: dict[str, Any], expect: dict[str, Any], trace: Trace, world: TaskWorld) -> dict[str, Any]:
    given = {"rows": world.rows, "context": trace.context}
    task = head | {
        "given": {name: part for name, part in given.items() if part},
        "faults": world.faults,
        "events": world.events,
        "expect": expect,
        "source": {"file": Path(trace.file).name},
        "review": "pending",
    }
    return {name: part for name, part in task.items() if part}


def _doubt(broken: list[str], replay: Replay) -> str | None:
    if not broken:
        return (
            "The trace breaks no rule that can fail a task. Add a rule or an expectation that it would fail."
        )
    if kept := [rule for rule in broken if rule not in replay.broken]:
        return (
            f"Replayed in this task, the recording does not break {', '.join(kept)}, as it did in the trace."
        )
    return None


def _gaps(
    trace: Trace, rules: TraceDomain, domain: Domain, world: TaskWorld, *, is_open: bool
) -> Iterator[str]:
    calls = world.episode.traced
    if trace.now is None and domain.spec.clock is not None:
        yield "The trace does not show its time, so the domain's clock applies. Check the rows' dates."
    if trace.context is None and rules.may_have_context and not trace.system_prompt:
        yield "The trace does not show what the agent knew at the start. Add that as `given.context`."
    elif rules.may_have_context and not (trace.system_prompt or ROLE).startswith(ROLE):
        yield "If the recorded prompt told the agent anything of this caller, add that as `given.context`."
    if not (calls or trace.log.lists_calls):
        yield "The trace lists no tool calls, so it shows nothing of the world."
    if is_open:
        unsure = _tools([call.tool for call in calls if len(call.possible_effects) > 1])
        yield f"The trace does not show whether {unsure} took effect. The task assumes what replays best."
    if unknown := [call.tool for call in calls if call.spec is None]:
        yield f"The domain lacks {_tools(unknown)}, so an agent cannot call that here."
    if coded := [call.tool for call in calls if call.spec is not None and call.spec.python]:
        yield f"No rows are taken from the results of {_tools(coded)}, which the domain writes in Python."


def _replay_notes(replay: Replay, forced: list[int], world: TaskWorld) -> Iterator[str]:
    for indexes, text in (
        (forced, "The trace does not show why {} was refused, so a fault refuses it."),
        (replay.refused, "Replayed in this task, {} fails, though it succeeded in the trace."),
        (replay.differing, "Replayed in this task, {} gives another result than in the trace."),
    ):
        if indexes:
            yield text.format(_tools([world.episode.traced[index].tool for index in indexes]))


def _privacy_note(replaced: Counter[str]) -> str:
    listing = ", ".join(f"{kind} ({number})" for kind, number in sorted(replaced.items()))
    lead = f"These details were replaced: {listing}." if replaced else "No personal detail was replaced."
    return f"{lead} Read the task for others, such as a name or an address that was only spoken."


def _tools(names: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(names))
