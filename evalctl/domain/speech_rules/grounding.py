"""`grounded`: whether the agent said an amount or an id that came from nowhere."""

from collections.abc import Iterable, Iterator
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from evalctl.domain.events import ToolCall
from evalctl.domain.grading.findings import DomainFinding, Misstatement
from evalctl.domain.spec.speech import Grounded
from evalctl.domain.speech.mentions import Mention, Passage
from evalctl.domain.speech.numbers import amounts_of_money
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.reply import Reply
from evalctl.domain.speech.spellings import TextIndex, joined
from evalctl.domain.speech_rules.arithmetic import SpokenSums
from evalctl.domain.speech_rules.texts import TrialTexts, shared_passage
from evalctl.domain.speech_rules.units import Units, in_units, speaks_of_cents, tool_descriptions
from evalctl.files.regexes import spans

_CENT = Decimal("0.01")
_NEVER = float("inf")


class Figure(Struct, frozen=True):
    """An amount or an id that the agent said. It is grounded if any of its `readings` is."""

    spelled: str
    readings: set[Mention]


class Grounding:
    """One `grounded` rule, applied to one trial."""

    def __init__(self, rule: Grounded, texts: TrialTexts) -> None:
        self._rule, self._texts = rule, texts
        self._said: list[tuple[Reply, str, list[Figure]]] = []

    def applied(self) -> bool:
        return bool(self._said)

    def findings(self) -> Iterator[DomainFinding]:
        for reply in self._texts.replies:
            for sentence in dict.fromkeys(reply.sentences):
                if figures := list(self._figures(sentence)):
                    self._said.append((reply, sentence, figures))
        wanted = {each for _, _, figures in self._said for figure in figures for each in figure.readings}
        known_at = Sources(self._texts, wanted).first_events() if wanted else {}
        sums = SpokenSums()
        for reply, said in groupby(self._said, key=itemgetter(0)):
            sentences = {sentence: figures for _, sentence, figures in said}
            readings = [figure.readings for figures in sentences.values() for figure in figures]
            grounded = {each for one in readings for each in one if known_at.get(each, _NEVER) < reply.event}
            if self._rule.arithmetic:
                grounded |= sums.follow(readings, grounded)
            yield from self._inventions(reply, sentences, grounded)

    def _inventions(
        self, reply: Reply, sentences: dict[str, list[Figure]], grounded: set[Mention]
    ) -> Iterator[DomainFinding]:
        for sentence, figures in sentences.items():
            invented = [figure.spelled for figure in figures if not figure.readings & grounded]
            if invented:
                listing = " and ".join(dict.fromkeys(invented))
                why = f"The agent said {listing}, which it had not been shown and the caller had not said."
                yield Misstatement(why, event=reply.event, quote=sentence)

    def _figures(self, sentence: str) -> Iterator[Figure]:
        if self._rule.amounts:
            money = amounts_of_money(self._texts.passage(sentence).in_digits)
            yield from (Figure(spelled, {*readings}) for spelled, readings in money if readings != {0})
        for pattern in self._rule.matches:
            for start, end in spans(speech_pattern(pattern, any_case=False), sentence):
                if letters := joined(sentence[start:end]):
                    yield Figure(sentence[start:end], {letters})


class Sources:
    """Where the agent could have learnt some amounts and ids."""

    def __init__(self, texts: TrialTexts, wanted: set[Mention]) -> None:
        self._texts, self._wanted = texts, wanted
        self._ids = TextIndex(each for each in wanted if isinstance(each, str))
        self._wants_amounts = any(isinstance(each, Decimal) for each in wanted)
        self._units = Units(texts.episode)

    def first_events(self) -> dict[Mention, int]:
        first: dict[Mention, int] = {}
        for event, values in self._by_event():
            for value in values:
                first[value] = min(event, first.get(value, event))
        return first

    def _by_event(self) -> Iterator[tuple[int, set[Mention]]]:
        texts, episode = self._texts, self._texts.episode
        yield -1, self._in(shared_passage(tool_descriptions(episode.compiled)))
        # What the task wants the agent to say is true, though the agent may have to work it out.
        expected = [[part.reply_numbers, part.reply_includes] for _, part in episode.task.expect.parts()]
        yield -1, self._in(texts.passage([list(each) for pair in expected for each in pair]))
        yield from ((event, self._in(passage)) for event, passage in texts.heard)
        yield from ((event, self._in(passage, is_data=True)) for event, passage in texts.shown)
        for call in (call for calls in episode.call_log.values() for call in calls):
            event = episode.events[call.event]
            if isinstance(event, ToolCall) and (call.wrote or not call.ok):
                sent = self._in(texts.passage(event.args), is_data=True)
                # An error that repeats an argument tells the agent nothing, but what it wrote is so.
                told = set() if call.ok else self._in(texts.errors[call.event], is_data=True) - sent
                yield call.event, told | sent if call.wrote else told

    def _in(self, passage: Passage, *, is_data: bool = False) -> set[Mention]:
        found: set[Mention] = {text for text, _ in self._ids.among(passage.words)} if self._ids else set()
        if self._wants_amounts:
            numbers = {number.copy_abs() for number in passage.all_numbers}
            if is_data and (self._units.may_be_cents or speaks_of_cents(passage.text)):
                numbers |= set(map(in_units, numbers))
            found.update(self._wanted.intersection([*numbers, *_to_the_cent(numbers)]))
        return found


def _to_the_cent(numbers: Iterable[Decimal]) -> Iterator[Decimal]:
    for number in numbers:
        if number.adjusted() < 20 and number != number.to_integral_value():
            yield from (number.quantize(_CENT, rounding) for rounding in (ROUND_HALF_UP, ROUND_HALF_EVEN))
