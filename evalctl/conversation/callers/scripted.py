"""A caller that needs no model: it says the task's lines, and answers what the task lets it answer."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from evalctl.contract.codes import Code
from evalctl.conversation.callers.notes import asks_something
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.conversation.trials.sides import Caller, CallerLine, Callers
from evalctl.domain.episode import Episode
from evalctl.domain.events import AgentMessage, CallerMessage, Event
from evalctl.domain.spec.tasks import CallerAnswer
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.reply import Reply
from evalctl.files.regexes import TooSlow, is_found
from evalctl.runs.record import Participant


class ScriptedCaller(Caller):
    """A caller in one trial. It gives any answers that the agent's turn calls for, or else its next line."""

    def __init__(self, lines: Sequence[str], answers: Sequence[CallerAnswer] = ()) -> None:
        self._lines, self._answers = lines, answers
        self._position = 0
        self._said: set[str] = set()
        self._given = Counter[int]()

    async def speak(self, heard: str | None) -> CallerLine | None:
        return self.next_line(heard)

    def goes_on(self, heard: str) -> bool:
        return bool(self._due(heard))

    def next_line(self, heard: str | None) -> CallerLine | None:
        if due := self._due(heard):
            self._given.update(due)
            texts = list(dict.fromkeys(self._answers[index].say for index in due))
            # An answer that is also the script's next line takes that line's place, and not its repeats'.
            unplaced = set(texts)
            while self._position < len(self._lines) and self._lines[self._position] in unplaced:
                unplaced.remove(self._lines[self._position])
                self._position += 1
        elif self._position < len(self._lines):
            texts = [self._lines[self._position]]
            self._position += 1
        else:
            return None
        self._said.update(texts)
        return CallerLine(" ".join(texts), last=self._position == len(self._lines))

    def _due(self, heard: str | None) -> list[int]:
        if not heard or not self._answers:
            return []
        reply = Reply(0, heard)
        try:
            return [index for index in range(len(self._answers)) if self._is_due(index, reply)]
        except TooSlow as slow:
            raise SideFailed(Code.CALLER_FAILED, f"A pattern of `user.answers` is too slow. {slow}") from None

    def _is_due(self, index: int, reply: Reply) -> bool:
        """An agent may well mention what it was told, so only a question gets it a second time."""
        answer = self._answers[index]
        if self._position < answer.after or self._given[index] >= answer.times:
            return False
        pattern = speech_pattern(answer.when)
        if answer.say not in self._said:
            return is_found(pattern, reply.text)
        return any(asks_something(each) and is_found(pattern, each) for each in reply.sentences)


def scripted_caller(episode: Episode) -> ScriptedCaller:
    brief = episode.brief
    return ScriptedCaller(brief.script or ([brief.opening] if brief.opening else []), episode.caller_answers)


def first_other_turn(episode: Episode, events: Sequence[Event], *, was_over: bool) -> int | None:
    """The first turn of a stored conversation in which the scripted caller would now say something else.

    `was_over` says that the conversation ended because the caller had no more to say.
    """
    caller, heard, turn = scripted_caller(episode), None, 0
    for is_callers, run in groupby(events, key=lambda event: isinstance(event, CallerMessage)):
        messages = [event.text for event in run if isinstance(event, CallerMessage | AgentMessage)]
        if not is_callers:
            heard = "\n\n".join(messages) if turn else None
            continue
        for text in messages:
            turn, line, heard = turn + 1, caller.next_line(heard), ""
            if line is None or line.text != text:
                return turn
    return turn + 1 if was_over and caller.next_line(heard) is not None else None


class ScriptedCallers(Callers):
    """The scripted caller, for a whole run."""

    participant = Participant(spec="scripted")

    def open(self, live: LiveTrial) -> ScriptedCaller:
        return scripted_caller(live.episode)


class SilentCallers(ScriptedCallers):
    """A caller that hangs up at once, so that doing nothing can be measured for free, even with no script."""

    participant = Participant(spec="silent")

    def open(self, live: LiveTrial) -> ScriptedCaller:
        return ScriptedCaller(())
