"""Plays a trace's calls and words in the task that was made of it."""

from contextlib import suppress
from typing import Any

import msgspec

from evalctl.conversation.traces.episode import TraceEpisode
from evalctl.domain.events import ToolCall
from evalctl.domain.grading.grader import grade
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.world.values import MISSING, differences, equal
from evalctl.drafting.edit.escaping import escape_templates


class Replay:
    """An agent that behaves as recorded, in a task. Calls are named by their number in the trace.

    `broken` are the invariants that it breaks. `not_refused` are the calls that had failed and now succeed,
    `refused` those that had succeeded and now fail, and `differing` those that now give another value.
    """

    def __init__(self, domain: Domain, task: dict[str, Any], recorded: TraceEpisode) -> None:
        episode = domain.start(msgspec.convert(escape_templates(task, ("tasks", 0)), Task))
        self.not_refused: list[int] = []
        self.refused: list[int] = []
        self.differing: list[int] = []
        calls = enumerate(recorded.traced)
        for event in recorded.events:
            if not isinstance(event, ToolCall):
                episode.events.append(event)
                continue
            index, call = next(calls)
            with suppress(BrokenTool):
                now = episode.call(call.tool, call.args, same_batch=event.same_batch)
                if call.spec is not None and call.answer.outcome != "unknown":
                    self._compare(index, event, now)
        self.broken = {
            check.name for check in grade(episode).checks if check.scorer == "invariant" and not check.ok
        }

    @property
    def mismatches(self) -> int:
        return len(self.refused) + len(self.not_refused) + len(self.differing)

    def _compare(self, index: int, was: ToolCall, now: ToolCall) -> None:
        """A field that only one side has is no difference, since a real API has more than its mock."""
        if was.ok != now.ok:
            (self.refused if was.ok else self.not_refused).append(index)
        elif any(
            MISSING not in (a, b) and not equal(a, b) for _, a, b in differences(was.result, now.result)
        ):
            self.differing.append(index)
