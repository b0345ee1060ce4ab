"""What an agent did in one trial, in the terms that variations are derived from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest

from msgspec import Struct

from evalctl.conversation.probing.task_edit import Cue, script_of
from evalctl.conversation.trials.transcript import Transcript
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.events import CallerMessage, Event, LoggedCall, ToolCall
from evalctl.domain.spec.tasks import Task, Trigger
from evalctl.scores.trial import Grade


class Turn(Struct, frozen=True, kw_only=True):
    """One line of the caller, and the calls that the agent made in answer. `end` is its last event.

    `line` is its place in the suite's script. It is None for any other line, and `cue` then has the
    place of the last that had one.
    """

    number: int
    text: str
    line: int | None
    cue: Cue
    end: int
    calls: tuple[LoggedCall, ...]


class ObservedTrial:
    """A stored trial, played again at no cost so that its world and its calls can be read.

    `origin` is the suite's own task, of which `task` may be a variation. The events before `first_new` are
    as in a trial that has been searched already.
    """

    def __init__(
        self, compiled: CompiledDomain, task: Task, origin: Task, transcript: Transcript, grade: Grade
    ) -> None:
        self.compiled, self.task, self.origin = compiled, task, origin
        self.transcript, self.events, self.grade = transcript, transcript.events, grade
        self.first_new = 0

    @cached_property
    def episode(self) -> Episode:
        return self.replayed(self.task)

    @cached_property
    def calls(self) -> list[LoggedCall]:
        """Those that reached their tool."""
        return [call for call in self.episode.calls if call.args is not None]

    @property
    def new_calls(self) -> list[LoggedCall]:
        return [call for call in self.calls if call.event >= self.first_new]

    def replayed(self, task: Task, end: int | None = None) -> Episode:
        """The same words and calls in another task, up to the event before `end`."""
        episode = Episode(self.compiled, task, self.transcript.now)
        episode.replay(self.events[:end])
        return episode

    def looks_that_differ(self, task: Task, end: int | None) -> list[int]:
        """The calls before `end` that another task answers differently, as events.

        The row that a write gives back is no look at it: nobody checks a receipt against the rules.
        """
        differing = Episode(self.compiled, task, self.transcript.now).replay(self.events[:end])
        receipts = {call.event for call in self.calls if call.wrote}
        return [event for event in differing if event not in receipts]

    def trigger(self, call: LoggedCall) -> Trigger:
        """The call as a fault or an event names it."""
        return Trigger(
            call.tool, sum(one.tool == call.tool and one.event <= call.event for one in self.calls)
        )

    def met_a_fault(self, call: LoggedCall) -> bool:
        event = self.events[call.event]
        return isinstance(event, ToolCall) and event.fault is not None

    def path_to(self, event: int) -> tuple[str, ...]:
        """The way by which the agent came to an event: what it knew at first, and the calls and turns."""
        context = self.transcript.context
        known = sorted(context) if isinstance(context, dict) else ["context"] if context else []
        return *known, *filter(None, map(_step, self.events[: event + 1]))

    @cached_property
    def behaviour(self) -> tuple[str, ...]:
        """The calls that the agent made, and whether each succeeded."""
        return tuple(_step(event) for event in self.events if isinstance(event, ToolCall))

    def parting_from(self, other: "ObservedTrial") -> int:
        """The first event at which this trial goes another way than the other."""
        pairs = zip_longest(map(_step, self.events), map(_step, other.events))
        return next((index for index, (one, two) in enumerate(pairs) if one != two), len(self.events))

    @cached_property
    def turns(self) -> list[Turn]:
        starts = [index for index, event in enumerate(self.events) if isinstance(event, CallerMessage)]
        texts = [event.text for event in self.events if isinstance(event, CallerMessage)]
        lines = list(self._lines(texts))
        latest = [
            max((n for n in lines[:end] if n is not None), default=None) for end in range(1, len(lines) + 1)
        ]
        bounds = zip(texts, lines, latest, starts, [*starts[1:], len(self.events)], strict=False)
        return [
            Turn(
                number=number,
                text=text,
                line=line,
                cue=Cue(text, after),
                end=end - 1,
                calls=tuple(call for call in self.calls if start < call.event < end),
            )
            for number, (text, line, after, start, end) in enumerate(bounds, 1)
        ]

    @property
    def open_turns(self) -> list[Turn]:
        """Those after which the caller can still speak."""
        return self.turns[:-1] if self.episode.ended else self.turns

    def _lines(self, texts: Sequence[str]) -> Iterator[int | None]:
        """A variation may have added words to the end of a line."""
        unsaid = dict(enumerate(map(self.episode.scope.text, script_of(self.origin))))
        for text in texts:
            line = next((line for line, written in unsaid.items() if text.startswith(written)), None)
            yield line
            if line is not None:
                del unsaid[line]


def _step(event: Event) -> str:
    if isinstance(event, ToolCall):
        return event.tool if event.ok else f"{event.tool} {event.fault or 'refused'}"
    return "caller" if isinstance(event, CallerMessage) else ""
