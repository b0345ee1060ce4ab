"""Applies a Python check to an episode."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from types import MappingProxyType
from typing import Any

from evalctl.domain.episode import Episode
from evalctl.domain.events import AgentMessage, CallerMessage, ToolCall, args_for_checks, calls_in
from evalctl.domain.grading.findings import DomainFinding
from evalctl.domain.python_checks.read_only import ReadOnlyTable, read_only
from evalctl.domain.python_checks.view import Trial, TrialCall, TrialMessage
from evalctl.domain.speech.plain import plain_text


def python_findings(episode: Episode, location: str, *, cut_short: bool = False) -> Iterator[DomainFinding]:
    """`location` is as in `checks.py:name`. A stand-in for an agent is not held to a check of speech."""
    check, reader = episode.compiled.python_checks[location], _EpisodeReader(episode)
    if episode.calls_only and not check.may_run:
        return
    failure = check.failure(reader.trial(cut_short=cut_short))
    if failure is not None and not (episode.calls_only and reader.speech_was_read):
        yield DomainFinding(failure.why, None if failure.at is None else failure.at.index)


def check_reads_speech(episode: Episode, location: str) -> bool:
    """Whether the check, on this trial, looks at what was said, or at the turn of a call."""
    reader = _EpisodeReader(episode)
    episode.compiled.python_checks[location].failure(reader.trial(cut_short=False))
    return reader.speech_was_read


def attributes_read(episode: Episode, location: str) -> set[str]:
    """The attributes of its `Trial` that the check looks at, on this trial."""
    trial = trial_of(episode, cut_short=False)
    watched = _WatchedTrial(**vars(trial))
    read = vars(watched)["_read"] = set[str]()
    episode.compiled.python_checks[location].failure(watched)
    return read


def trial_of(episode: Episode, *, cut_short: bool) -> Trial:
    return _EpisodeReader(episode).trial(cut_short=cut_short)


class _WatchedTrial(Trial):
    """A trial that notes each attribute which is read, in the set `_read`."""

    def __getattribute__(self, name: str) -> Any:
        super().__getattribute__("__dict__").get("_read", set()).add(name)
        return super().__getattribute__(name)


class _EpisodeReader:
    """Builds the view of an episode, and notes whether a check reads what was said, or when."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._turns = list(accumulate(int(isinstance(event, CallerMessage)) for event in episode.events))
        self._messages: Sequence[TrialMessage] | None = None
        self.speech_was_read = False

    def trial(self, *, cut_short: bool) -> Trial:
        episode = self._episode
        tables = {name: episode.world.table(name) for name in episode.world.seed}
        return Trial(
            task_id=episode.task.id,
            calls=read_only(list(self._calls())),
            world=MappingProxyType({name: ReadOnlyTable(table) for name, table in tables.items()}),
            initial_world=MappingProxyType(
                {name: ReadOnlyTable(table.start) for name, table in tables.items()}
            ),
            context=read_only(episode.context),
            now=episode.scope.clock,
            cut_short=cut_short,
            _read_messages=self._read_messages,
        )

    def _calls(self) -> Iterator[TrialCall]:
        for event, logged in zip(calls_in(self._episode.events), self._episode.calls, strict=True):
            yield TrialCall(
                index=logged.event,
                tool=event.tool,
                args=read_only(args_for_checks(event, logged)),
                ok=event.ok,
                result=read_only(event.result),
                error=event.error,
                took_effect=event.took_effect,
                same_batch=event.same_batch,
                _read_turn=partial(self._read_turn, logged.event),
            )

    def _read_turn(self, index: int) -> int:
        self.speech_was_read = True
        return self._turns[index]

    def _read_messages(self) -> Sequence[TrialMessage]:
        self.speech_was_read = True
        if self._messages is None:
            events = enumerate(self._episode.events)
            self._messages = read_only(
                [self._message(i, e) for i, e in events if not isinstance(e, ToolCall)]
            )
        return self._messages

    def _message(self, index: int, event: AgentMessage | CallerMessage) -> TrialMessage:
        is_agents = isinstance(event, AgentMessage)
        return TrialMessage(
            index=index,
            role="agent" if is_agents else "caller",
            text=plain_text(event.text) if is_agents else event.text,
            raw_text=event.text,
            turn=self._turns[index],
        )
