"""How the model calls of a conversation belong together: which goes on from which, and which do one job."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from evalctl.conversation.recorded.entries import Answered, Called, Entry, Said, is_agents, is_callers
from evalctl.conversation.recorded.joining.model_call import ModelCall, is_same, starts_with

# Two prompts that open with this many of the same characters come from one template.
_SAME_OPENING = 80

Parents = Mapping[ModelCall, ModelCall | None]


def is_final_reply(call: ModelCall) -> bool:
    """Whether its reply is words alone, which ends the model's turn."""
    return bool(call.reply) and all(isinstance(entry, Said) for entry in call.reply)


def parents_of(calls: Sequence[ModelCall]) -> Parents:
    """For each call, the latest one whose reply is in its history, or whose calls that history answers."""
    return {call: _parent(call, calls[:index]) for index, call in enumerate(calls)}


def by_job(calls: Sequence[ModelCall], parents: Parents) -> list[list[ModelCall]]:
    """The calls, grouped by the job that they do.

    A job is known by its prompt and its tools.

    A call with neither goes with the one that it continues or retries, or else by its position in its trace.
    """
    jobs: list[list[ModelCall]] = []
    job_of: dict[ModelCall, list[ModelCall]] = {}
    by_position: dict[int, list[ModelCall]] = defaultdict(list)
    in_trace: Counter[str | None] = Counter()
    for previous, call in zip([None, *calls], calls, strict=False):
        if not _is_bare(call):
            job = next((each for each in jobs if _is_same_job(call, each[-1])), [])
        elif call.history and is_agents(call.history[-1]):
            job = []
        elif (parent := parents[call]) is not None and (call.follows or _is_bare(parent)):
            job = job_of[parent]
        elif (
            previous
            and _is_bare(previous)
            and previous.history
            and starts_with(call.history, previous.history)
        ):
            job = job_of[previous]
        else:
            job = by_position[in_trace[call.span.trace]]
            in_trace[call.span.trace] += 1
            # An agent that has been sent its earlier turns would be sent them now.
            if any(earlier and is_final_reply(earlier) for earlier in map(parents.get, job)):
                job = []
        jobs += [] if job else [job]
        job.append(call)
        job_of[call] = job
    return jobs


def _is_bare(call: ModelCall) -> bool:
    return not (call.prompt or call.tools)


def _is_same_job(one: ModelCall, other: ModelCall) -> bool:
    """A prompt may hold the time, or what was retrieved for this turn."""
    if one.prompt and one.prompt == other.prompt:
        return True
    if one.tools or other.tools:
        return one.tools == other.tools
    ours, theirs = set(one.prompt.split()), set(other.prompt.split())
    is_alike = 3 * len(ours & theirs) > 2 * len(ours | theirs)
    return is_alike or (bool(ours) and one.prompt[:_SAME_OPENING] == other.prompt[:_SAME_OPENING])


def _parent(call: ModelCall, earlier: Sequence[ModelCall]) -> ModelCall | None:
    if call.follows is not None:
        return next((each for each in reversed(earlier) if each.response_id == call.follows), None)
    for entry in reversed(call.history):
        if is_callers(entry):
            continue
        for each in reversed(earlier):
            if any(is_same(entry, made) or _answers(entry, made) for made in each.reply):
                return each
    return None


def _answers(entry: Entry, made: Entry) -> bool:
    return (
        isinstance(entry, Answered)
        and isinstance(made, Called)
        and made.id is not None
        and entry.id == made.id
    )
