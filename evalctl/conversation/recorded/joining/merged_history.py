"""The words and calls of one conversation, built up from model calls that each repeat some of its history."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import UNSET, Struct

from evalctl.conversation.recorded.entries import Answered, Called, Entry, Said, is_agents
from evalctl.conversation.recorded.formats.message_list import speech_of
from evalctl.conversation.recorded.joining.model_call import ModelCall, is_same, starts_with
from evalctl.conversation.recorded.steps import RecordedCall, RecordedStep


class Moment(Struct, eq=False):
    """Words or a call, with the start of the span that first showed it.

    A call's `answer` is the first that was seen: later histories may have it shortened.
    """

    entry: Said | Called
    time: float
    same_batch: bool = False
    answer: str | None = None
    failed: bool = False

    def step(self) -> RecordedStep | None:
        if isinstance(self.entry, Said):
            return speech_of(self.entry)
        return RecordedCall(
            self.entry.tool, self.entry.args, self.answer, self.same_batch or UNSET, self.failed or UNSET
        )


class MergedHistory:
    """One history made of those of many model calls, with each message and tool call once.

    `orphans` are results that answer none of its calls, and where each was seen.
    """

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.orphans: list[tuple[Answered, ModelCall]] = []
        self._last: ModelCall | None = None
        self._last_reply: list[Moment] = []
        # The batches of the history that is being read, each with its calls that it has not yet answered.
        self._waiting: list[list[Moment]] = []

    def add(self, call: ModelCall) -> None:
        """Calls must come in order."""
        last = self._last
        if last is not None and self._is_retry(call, last):
            self._withdraw_reply(last, call)
        else:
            known = self._count_known(call)
            self._take_results(call, known)
            self._append(call.history[known:], call)
        self._last, self._last_reply = call, self._append(call.reply, call)

    def say(self, words: Said, time: float) -> None:
        self.moments.append(Moment(words, time))

    def _is_retry(self, call: ModelCall, last: ModelCall) -> bool:
        """An agent that is sent no history gets the same request whenever the caller says the same again."""
        if len(call.history) != len(last.history) or not starts_with(call.history, last.history):
            return False
        if call.follows != last.follows or (last.reply and not call.history):
            return False
        is_opening = len(self.moments) <= len(last.history) + len(last.reply)
        is_new_turn = bool(last.words) and call.span.trace != last.span.trace and not is_opening
        return not is_new_turn or any(map(is_agents, call.history))

    def _withdraw_reply(self, last: ModelCall, retry: ModelCall) -> None:
        """Words of another trace may have been heard, and a call that is not made again may have been run."""
        was_heard = retry.span.trace != last.span.trace and last.span.error is None
        for moment in self._last_reply:
            if isinstance(entry := moment.entry, Said):
                is_replaced = any(is_same(entry, each) for each in retry.reply) or (
                    bool(retry.reply) and not was_heard
                )
            else:
                again = (each for each in retry.reply if isinstance(each, Called))
                is_replaced = any((each.tool, each.args) == (entry.tool, entry.args) for each in again)
            if is_replaced:
                self.moments.remove(moment)

    def _count_known(self, call: ModelCall) -> int:
        """How many entries at the start of a history are repeats."""
        history, last = call.history, self._last
        if last is None or call.follows is not None:
            return 0
        known, position = self._anchor(history, last)
        # What came after that, as the caller's line does before a failed call.
        later = [moment.entry for moment in self.moments[position:]]
        spoken = "".join(
            "".join(each.text.split()) for each in later if isinstance(each, Said) and is_agents(each)
        )
        unmatched = iter(later)
        for index in range(known, len(history)):
            entry = history[index]
            if isinstance(entry, Answered):
                continue
            # A history may have a reply's parts joined, or cut off where the caller broke in.
            is_part = isinstance(entry, Said) and is_agents(entry) and "".join(entry.text.split()) in spoken
            is_fresh_line = (
                position == 0 and index == len(history) - 1 and bool(last.words) and not is_agents(entry)
            )
            if not is_part and (is_fresh_line or not any(is_same(entry, each) for each in unmatched)):
                break
            known = index + 1
        return known

    def _anchor(self, history: list[Entry], last: ModelCall) -> tuple[int, int]:
        """The place after the agent's last entry that both have: in that history, and in this one."""
        if self._last_reply and starts_with(history, last.history + last.reply):
            return len(last.history) + len(last.reply), self.moments.index(self._last_reply[-1]) + 1
        for index in reversed(range(len(history))):
            if is_agents(history[index]):
                for position in reversed(range(len(self.moments))):
                    if is_same(history[index], self.moments[position].entry):
                        return index + 1, position + 1
        return 0, 0

    def _take_results(self, call: ModelCall, known: int) -> None:
        """The known part of a history can still bring a result, or a call that the application made."""
        calls = [moment for moment in self.moments if isinstance(moment.entry, Called)]
        paired: dict[int, Moment] = {}
        for index in reversed(range(known)):
            if isinstance(entry := call.history[index], Called):
                place = next((n for n in reversed(range(len(calls))) if is_same(entry, calls[n].entry)), None)
                paired[index] = Moment(entry, call.span.start) if place is None else calls.pop(place)
        present = set(self.moments)
        self.moments += [moment for moment in reversed(paired.values()) if moment not in present]
        self._waiting = []
        for index, entry in enumerate(call.history[:known]):
            if isinstance(entry, Called):
                self._wait_for(paired[index], after_a_call=index - 1 in paired)
            elif isinstance(entry, Answered):
                self._answer(entry, call)

    def _append(self, entries: Sequence[Entry], call: ModelCall) -> list[Moment]:
        added: list[Moment] = []
        for before, entry in zip([None, *entries], entries, strict=False):
            if isinstance(entry, Answered):
                self._answer(entry, call)
                continue
            in_batch = isinstance(entry, Called) and isinstance(before, Called)
            added.append(Moment(entry, call.span.start, in_batch))
            self.moments.append(added[-1])
            if isinstance(entry, Called):
                self._wait_for(added[-1], after_a_call=in_batch)
        return added

    def _wait_for(self, moment: Moment, *, after_a_call: bool) -> None:
        if after_a_call and self._waiting:
            self._waiting[-1].append(moment)
        else:
            self._waiting.append([moment])

    def _answer(self, result: Answered, call: ModelCall) -> None:
        """Its call is the first that waits in the latest batch. If a server keeps the history, none waits."""
        for batch in reversed(self._waiting):
            if moment := next(_answered_by(result, batch), None):
                batch.remove(moment)
                self._waiting = [each for each in self._waiting if each]
                break
        else:
            earlier = [*_answered_by(result, self._last_reply), *_answered_by(result, reversed(self.moments))]
            moment = next((each for each in earlier if each.answer is None), earlier[0] if earlier else None)
        if moment is None:
            self.orphans.append((result, call))
        elif moment.answer is None:
            moment.answer, moment.failed = result.text, result.failed


def _answered_by(result: Answered, moments: Iterable[Moment]) -> Iterator[Moment]:
    return (each for each in moments if isinstance(each.entry, Called) and result.answers(each.entry.id))
