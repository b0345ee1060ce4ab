"""Who could read what in a finished trial."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from evalctl.domain.episode import Episode
from evalctl.domain.events import AgentMessage, CallerMessage, ToolCall
from evalctl.domain.grading.findings import DomainFinding
from evalctl.domain.speech.mentions import Passage, text_of
from evalctl.domain.speech.reply import Reply
from evalctl.files.regexes import TooSlow

# The prompt is by far the longest text of a trial, and most trials have the same one.
shared_passage = lru_cache(maxsize=64)(Passage)
# Several rules read each text, and trials of one task repeat them. A long one would take too much to keep.
_short_passage = lru_cache(maxsize=512)(Passage)
_SHORT = 4000


class TrialTexts:
    """A trial's texts, each read once for all the rules. Each comes with the index of its event.

    `error_bodies` has, by event, the whole answer to a failed call, where that was more than its `error`.
    """

    def __init__(self, episode: Episode, error_bodies: Mapping[int, Any] | None = None) -> None:
        self.episode, self._error_bodies = episode, error_bodies or {}
        self.today = episode.scope.clock and episode.scope.clock.date()
        self.replies = replies_of(episode)

    def passage(self, data: Any) -> Passage:
        text = text_of(data)
        return (_short_passage if len(text) <= _SHORT else Passage)(text, self.today)

    @cached_property
    def caller(self) -> list[tuple[int, str]]:
        events = enumerate(self.episode.events)
        return [(index, event.text) for index, event in events if isinstance(event, CallerMessage)]

    @cached_property
    def heard(self) -> list[tuple[int, Passage]]:
        return [(index, self.passage(text)) for index, text in self.caller]

    @cached_property
    def shown(self) -> list[tuple[int, Passage]]:
        """What the agent was shown. The prompt comes last because it is the least likely to hold a secret."""
        results = [
            (index, self.passage(event.result))
            for index, event in enumerate(self.episode.events)
            if isinstance(event, ToolCall) and event.ok
        ]
        return [*results, (-1, self.prompt)]

    @cached_property
    def prompt(self) -> Passage:
        """With the context."""
        return shared_passage(text_of([self.episode.system, self.episode.context]), self.today)

    @cached_property
    def errors(self) -> dict[int, Passage]:
        """What each failed call told the agent."""
        return {
            index: self.passage([event.error, self._error_bodies.get(index, "")])
            for index, event in enumerate(self.episode.events)
            if isinstance(event, ToolCall) and not event.ok
        }

    def turn_of(self, event: int) -> int:
        """How many messages the caller had sent before an event."""
        return bisect_left(self.caller, (event, ""))


def replies_of(episode: Episode) -> list[Reply]:
    events = enumerate(episode.events)
    return [Reply(index, event.text) for index, event in events if isinstance(event, AgentMessage)]


def unless_too_slow(findings: Iterator[DomainFinding]) -> Iterator[DomainFinding]:
    """A pattern that runs out of time fails its check, since a skip would reward the agent's text."""
    try:
        yield from findings
    except TooSlow as slow:
        yield DomainFinding(f"This could not be judged, so it fails. {slow} Simplify the pattern.")
