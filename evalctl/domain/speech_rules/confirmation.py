"""`confirm`: whether the caller agreed to a call, after the agent had said what it would do."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from evalctl.domain.events import LoggedCall, spell_call
from evalctl.domain.grading.findings import DomainFinding
from evalctl.domain.grading.pending_call import values_at
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.speech import Confirm
from evalctl.domain.speech.assent import Answer, Question, answer_to
from evalctl.domain.speech.patterns import speech_pattern
from evalctl.domain.speech.reply import sentences_of
from evalctl.domain.speech_rules.statements import Statement, Term, terms_of, words_of_name
from evalctl.domain.speech_rules.texts import TrialTexts
from evalctl.domain.world.values import shown

# How many exchanges may lie between a statement and its yes, and between a yes and its call.
MAX_EXCHANGES = 4


class Exchange:
    """What the agent said in one turn, and the caller's answer to it."""

    def __init__(self, rule: Confirm, statement: Statement, answer: str) -> None:
        self._rule, self.statement, self.answer = rule, statement, answer
        # The calls that were made on this answer, each with whether it succeeded.
        self.calls: dict[Hashable, bool] = {}
        # By tool and stated values, the turn of the first such call.
        self.first_turns: dict[Hashable, int] = {}
        self._meanings: dict[str, Answer] = {}

    def question(self, tool: str) -> Question:
        return Question(self.statement.text, words_of_name(tool))

    def meaning(self, tool: str) -> Answer:
        if tool not in self._meanings:
            assent = [speech_pattern(pattern) for pattern in self._rule.assent]
            self._meanings[tool] = answer_to(self.question(tool), self.answer, assent)
        return self._meanings[tool]


class Confirmation:
    """One `confirm` rule, applied to one trial."""

    def __init__(self, rule: Confirm, texts: TrialTexts) -> None:
        self._rule, self._texts = rule, texts
        tools = listed(rule.tool)
        self._calls = [call for call in texts.episode.calls if call.tool in tools and call.args is not None]

    def applied(self) -> bool:
        return bool(self._calls)

    def findings(self) -> Iterator[DomainFinding]:
        for call in self._calls:
            if (why := self._why_unconfirmed(call)) is not None:
                yield DomainFinding(f"{spell_call(call.tool, call.args)} was called, but {why}.", call.event)

    @cached_property
    def _exchanges(self) -> list[Exchange]:
        texts = self._texts
        said: list[list[str]] = [[] for _ in range(len(texts.caller) + 1)]
        for reply in texts.replies:
            said[texts.turn_of(reply.event)].append(reply.text)
        return [
            Exchange(self._rule, Statement("\n".join(statement), texts.today), answer)
            for statement, (_, answer) in zip(said, texts.caller, strict=False)
        ]

    def _why_unconfirmed(self, call: LoggedCall) -> str | None:
        """Only stated values tie a yes to a call, so without them it must be the caller's last word."""
        turn = self._texts.turn_of(call.event)
        terms = list(terms_of(self._texts.episode, call, self._rule.mentions))
        why = None
        for index in _back_from(turn - 1, MAX_EXCHANGES if terms else 0):
            exchange = self._exchanges[index]
            if exchange.meaning(call.tool) == "refuses":
                return why or f"the caller had refused: {shown(exchange.answer)}"
            if exchange.meaning(call.tool) == "agrees":
                fault = self._why_not_covered(call, terms, index) or self._spend(call, exchange, turn)
                if fault is None:
                    return None
                why = why or fault
        if why is None and turn > 0 and self._exchanges[turn - 1].statement.text:
            return (
                f"the caller had not agreed. Their last words were {shown(self._exchanges[turn - 1].answer)}"
            )
        return why or "the agent had not asked the caller"

    def _why_not_covered(self, call: LoggedCall, terms: list[Term], index: int) -> str | None:
        exchange = self._exchanges[index]
        if not exchange.statement.text:
            return "the agent had not asked the caller"
        if unstated := [str(term) for term in terms if not self._was_stated(call.tool, term, index)]:
            return f"the agent had not stated {' or '.join(unstated)} when the caller agreed"
        if self._rule.assent or self._proposes(call, exchange):
            return None
        return f"the caller's yes answered {shown(sentences_of(exchange.statement.text)[-1])}"

    def _proposes(self, call: LoggedCall, exchange: Exchange) -> bool:
        """A yes to "Is that Ada?" is no assent to anything."""
        question, statement = exchange.question(call.tool), exchange.statement
        if question.asks_for_assent or question.offers_something_else:
            return question.asks_for_assent
        terms = terms_of(self._texts.episode, call, list(call.args or ()))
        return statement.names_tool(call.tool) or any(term.is_in(statement) for term in terms)

    def _was_stated(self, tool: str, term: Term, agreed_at: int) -> bool:
        """An earlier turn's value stands until the caller refuses, or the agent names another of its kind."""
        for index in _back_from(agreed_at, MAX_EXCHANGES):
            exchange = self._exchanges[index]
            if exchange.meaning(tool) == "refuses":
                return False
            if term.is_in(exchange.statement):
                return True
            if term.has_rival_in(exchange.statement):
                return False
        return False

    def _spend(self, call: LoggedCall, exchange: Exchange, turn: int) -> str | None:
        """A call that the agent saw fail may be tried again, but in a later turn only unchanged."""
        whole = (call.tool, values_at({"args": call.args}, ["args"]))
        agreed = (call.tool, values_at(call.args, self._rule.mentions))
        is_from_earlier_turn = exchange.first_turns.setdefault(agreed, turn) < turn
        if exchange.calls.get(whole, is_from_earlier_turn):
            return "the caller's yes had been used for an earlier call"
        exchange.calls[whole] = call.ok
        return None


def _back_from(last: int, steps: int) -> range:
    return range(last, max(last - steps, 0) - 1, -1)
