"""Places a recorded conversation's words among the calls that a served world really saw.

The world's calls, and their order, are the truth. A recorded call only shows where one of them belongs.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from msgspec import Struct, structs

from evalctl.conversation.recorded.steps import RecordedCall, RecordedStep, Speech
from evalctl.domain.episode import Episode
from evalctl.domain.events import CallerMessage, Event, ToolCall, calls_in
from evalctl.domain.tools.calls import BrokenTool, ToolError
from evalctl.files.hashing import canonical_json


class Placing(Struct, frozen=True):
    """Words and calls as one list of events. Its other fields name tools.

    `guessed` are the world's calls whose place is not known, and `unlisted` those that the record lacks.
    `unseen` are the record's calls of the domain's tools that never reached the world.
    """

    events: tuple[Event, ...]
    guessed: tuple[str, ...]
    unlisted: tuple[str, ...]
    unseen: tuple[str, ...]


class _Listed(Struct, frozen=True):
    """A recorded call. `slot` counts the messages before it, and `batch` is shared by calls sent together."""

    tool: str
    args: Any
    slot: int
    batch: int


def place_words(world: Episode, steps: Sequence[RecordedStep]) -> Placing:
    calls = calls_in(world.events)
    words = [step for step in steps if not isinstance(step, RecordedCall)]
    pairing = _Pairing(world, calls, list(_listed(steps, [*world.compiled.tools, *world.call_log])))
    spans = _spans(calls, {index: twin.slot for index, twin in pairing.twins.items()}, len(words))
    events: list[Event] = []
    said = 0
    for index, (call, span) in enumerate(zip(calls, spans, strict=True)):
        slot = said if call.same_batch else max(said, _likeliest(span, words))
        events += words[said:slot]
        events.append(structs.replace(call, same_batch=True) if pairing.joins_batch(index) else call)
        said = slot
    return Placing(
        events=(*events, *words[said:]),
        guessed=tuple(call.tool for call, span in zip(calls, spans, strict=True) if len(span) > 1),
        unlisted=tuple(call.tool for index, call in enumerate(calls) if index not in pairing.twins),
        unseen=tuple(pairing.unseen()),
    )


def _listed(steps: Sequence[RecordedStep], tools: list[str]) -> Iterator[_Listed]:
    """A call of any other tool is the agent's own business, such as hanging up."""
    by_letters = {name_letters(tool): tool for tool in tools}
    slot = batch = 0
    for step in steps:
        if not isinstance(step, RecordedCall):
            slot += 1
            continue
        batch += step.same_batch is not True
        if tool := step.tool if step.tool in tools else by_letters.get(name_letters(step.tool)):
            yield _Listed(tool, step.args, slot, batch)


def name_letters(name: str) -> str:
    """A tool's name without its prefix, case or marks.

    `getOrder` and `mcp__shop__get_order` both name `get_order`.
    """
    return re.sub(r"[\W_]", "", re.split(r"__|[.:]", name)[-1]).lower()


class _Pairing:
    """Finds the recorded twin of each of the world's calls, by its index.

    Calls that look alike are paired in order, and only if both sides have as many. Arguments count first.
    The rest go by tool alone, since a platform may add arguments of its own.
    """

    def __init__(self, world: Episode, calls: list[ToolCall], listed: list[_Listed]) -> None:
        self._world, self._calls, self._left = world, calls, listed
        self.twins: dict[int, _Listed] = {}
        self._pair_by(lambda call: (call.tool, self._arguments(call)))
        self._pair_by(lambda call: call.tool)

    def joins_batch(self, index: int) -> bool:
        """Over REST the world cannot see that two calls were sent together, and the record can."""
        this, last = self.twins.get(index), self.twins.get(index - 1)
        return this is not None and last is not None and this is not last and this.batch == last.batch

    def unseen(self) -> Iterator[str]:
        """Once a tool has ended the conversation, the world refuses a call without recording it."""
        final = self.twins.get(len(self._calls) - 1) if self._world.ended else None
        unpaired = [call.tool for index, call in enumerate(self._calls) if index not in self.twins]
        for call in self._left:
            if call.tool in unpaired:
                unpaired.remove(call.tool)
            elif final is None or call.batch < final.batch:
                yield call.tool

    def _pair_by(self, key: Callable[[ToolCall | _Listed], Hashable]) -> None:
        seen: dict[Hashable, list[int]] = defaultdict(list)
        listed: dict[Hashable, list[_Listed]] = defaultdict(list)
        for index, call in enumerate(self._calls):
            if index not in self.twins:
                seen[key(call)].append(index)
        for each in self._left:
            listed[key(each)].append(each)
        self._left = []
        for alike, twins in listed.items():
            tries = [[index] for index in seen[alike]]
            if len(tries) > len(twins):
                tries = self._with_retries(seen[alike])
            if len(tries) == len(twins):
                self.twins |= {
                    index: twin for group, twin in zip(tries, twins, strict=True) for index in group
                }
            else:
                self._left += twins

    def _with_retries(self, indexes: list[int]) -> list[list[int]]:
        """An HTTP client repeats a call that met a fault, and the record has it once."""
        tries: list[list[int]] = []
        for index in indexes:
            last = self._calls[index - 1]
            if tries and tries[-1][-1] == index - 1 and last.fault and last.args == self._calls[index].args:
                tries[-1].append(index)
            else:
                tries.append([index])
        return tries

    def _arguments(self, call: ToolCall | _Listed) -> bytes:
        """As the tool takes them, so that "3" in a query is the 3 of the record."""
        if (mock := self._world.compiled.tools.get(call.tool)) is not None:
            with suppress(ToolError, BrokenTool):
                return canonical_json(mock.accept(call.args, self._world.scope.clock).args)
        return canonical_json(call.args)


def _spans(calls: list[ToolCall], claimed: dict[int, int], last_slot: int) -> list[range]:
    """The slots that each call may be in. A claim that goes against the world's order counts for nothing."""
    batches = list(accumulate(int(not call.same_batch) for call in calls))
    claims: dict[int, set[int]] = {batch: set() for batch in batches}
    for index, slot in claimed.items():
        claims[batches[index]].add(slot)
    ordered = list(claims.values())
    fits = zip(ordered, *_bounds(ordered, last_slot), strict=True)
    sound = [
        slots if slots and high <= min(slots) and max(slots) <= low else set() for slots, high, low in fits
    ]
    sound = [slots if len(slots) == 1 else set() for slots in sound]
    ends = zip(claims, *_bounds(sound, last_slot), strict=True)
    spans = {batch: range(earliest, latest + 1) for batch, earliest, latest in ends}
    return [spans[batch] for batch in batches]


def _bounds(claims: list[set[int]], last_slot: int) -> tuple[list[int], list[int]]:
    """For each batch, the highest slot that is claimed up to it, and the lowest from it on."""
    highest = accumulate((max(slots, default=0) for slots in claims), max)
    lowest = accumulate((min(slots, default=last_slot) for slots in reversed(claims)), min)
    return list(highest), list(lowest)[::-1]


def _likeliest(span: range, words: Sequence[Speech]) -> int:
    """A guess, for a person to read: right after the caller spoke."""
    return next((slot for slot in span if slot and isinstance(words[slot - 1], CallerMessage)), span[0])
