"""One conversation with a model, held within an allowance so that its cost has a bound beforehand."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, Protocol

from msgspec import Struct, structs

from evalctl.files.hashing import canonical_json
from evalctl.models.chat import ChatMessage, ChatRequest, ModelReply, ToolMessage
from evalctl.models.journal import PaidReply, ReplyJournal, extended_key
from evalctl.models.model import Model, UsageMeter
from evalctl.models.prices import Price
from evalctl.scores.usage import Spend, TokenCounts, dollars

# What a provider adds around a prompt, such as its instructions for tools, and around each message.
_PROMPT_MARKUP_TOKENS = 1000
_MESSAGE_MARKUP_TOKENS = 50
# An ordinary call, for sizing an allowance. Its prompt has a token to every three bytes, and this history.
# Its reply is a sixteenth of the limit, so a model that is given more room to think is given more money.
_USUAL_BYTES_PER_TOKEN = 3
_USUAL_HISTORY_TOKENS = 4000
_USUAL_REPLIES_PER_LIMIT = 16
# How long a cancelled call may still take. An interrupted run waits a little longer for its trials.
_LAST_CHANCE_SECONDS = 0.4
# A turn is timed in milliseconds, and moving its deadline costs more than a shorter wait does.
_SHORTEST_WAIT_SECONDS = 0.001


class TrialMeter(UsageMeter, Protocol):
    """The record of one trial's model calls, with the journal that keeps their replies."""

    journal: ReplyJournal

    def replayed(self, spend: Spend, seconds: float) -> None:
        """The trial has used a reply that an earlier attempt paid for and waited for."""


class Allowance(Struct, frozen=True, kw_only=True):
    """The most calls and money that one conversation with a model may use.

    `opening_tokens` is the most that the prompt and tools come to. With no price, `usd` is None.
    """

    calls: int
    usd: float | None
    opening_tokens: int


class OverAllowance(Exception):
    """The refusal to make a call that could take a conversation past its allowance."""


def trial_allowance(
    price: Price | None, opening_bytes: int, max_tokens: int, *, usual: int, most: int
) -> Allowance:
    """`most` calls, and the money for `usual` ordinary ones with no cache and one at its highest cost."""
    opening_tokens = opening_bytes + _PROMPT_MARKUP_TOKENS
    ordinary = TokenCounts(
        input_tokens=opening_bytes // _USUAL_BYTES_PER_TOKEN + _USUAL_HISTORY_TOKENS,
        output_tokens=max_tokens // _USUAL_REPLIES_PER_LIMIT,
    )
    usd = None if price is None else usual * price.cost(ordinary) + price.max_cost(opening_tokens, max_tokens)
    return Allowance(calls=most, usd=usd and round(usd, 9), opening_tokens=opening_tokens)


def byte_size(text: str) -> int:
    """The text's length in UTF-8. No token is shorter than a byte, so this bounds its tokens."""
    return len(text.encode(errors="surrogatepass"))


def most_tokens(prompt: str) -> int:
    """The most that a prompt can come to, with what a provider adds around it and around one message."""
    return byte_size(prompt) + _PROMPT_MARKUP_TOKENS + _MESSAGE_MARKUP_TOKENS


class Dialogue:
    """One conversation with a model: its history, and what it has used of its allowance.

    The history only grows, as signed thinking and prompt caches both need. A request that the trial's
    journal has the answer to is not sent again.

    `usd` is what its replies cost. A try that the provider failed may be billed too, and is left out.
    """

    def __init__(
        self, model: Model, opening: ChatRequest, allowance: Allowance, role: str, meter: TrialMeter
    ) -> None:
        self._model, self._opening, self._allowance = model, opening, allowance
        self._role, self._meter, self._price = role, meter, model.price
        self._messages: list[ChatMessage] = []
        self._calls, self.usd = 0, 0.0
        self._prompt_tokens = allowance.opening_tokens  # The most that the next prompt can hold.
        self.journal = meter.journal
        self._key = extended_key("", (role, model.choice.spec, model.choice.identity, opening))
        self._last_spend: Spend | None = None
        self._excluded_seconds = 0.0

    def add(self, message: ChatMessage) -> None:
        self._messages.append(message)
        self._key = extended_key(self._key, message)
        if isinstance(message, ToolMessage):
            texts = [output.text + output.call_id for output in message.outputs]
        else:
            texts = [message.text]
        self._prompt_tokens += sum(byte_size(text) + _MESSAGE_MARKUP_TOKENS for text in texts)

    async def ask(self, message: ChatMessage) -> ModelReply:
        """Raises OverAllowance rather than make a call that could go past the allowance, or CapReached."""
        self.add(message)
        reply = self._replay() or await self._pay()
        self._calls += 1
        self._messages.append(reply)
        self._key = extended_key(self._key, reply)
        if prompt := reply.tokens.prompt_tokens:
            self._prompt_tokens = prompt + reply.tokens.output_tokens + _MESSAGE_MARKUP_TOKENS
        else:
            self._prompt_tokens += len(canonical_json([reply.text, reply.calls]))
        return reply

    def spend(self, spend: Spend) -> None:
        self._last_spend = spend
        self._meter.spend(spend)

    def exclude_time(self, seconds: float) -> None:
        self._excluded_seconds += seconds
        self._meter.exclude_time(seconds)

    def _replay(self) -> ModelReply | None:
        if (stored := self.journal.replay(self._key, self._model.secrets)) is None:
            return None
        # The allowance is at today's prices, which may not be those that were paid.
        self.usd += self._price.cost(stored.spend) if self._price else 0
        self._meter.replayed(stored.spend, stored.seconds)
        return stored.reply

    async def _pay(self) -> ModelReply:
        self._require_room()
        await self._before_call()
        call = asyncio.ensure_future(self._call_and_keep())
        try:
            return await asyncio.shield(call)
        except asyncio.CancelledError:
            # A reply that is on its way has been billed already.
            timer = asyncio.get_running_loop().call_later(_LAST_CHANCE_SECONDS, call.cancel)
            await asyncio.gather(call, return_exceptions=True)
            timer.cancel()
            raise

    async def _before_call(self) -> None:
        await self._off_the_clock(self.journal.before_call())

    async def _call_and_keep(self) -> ModelReply:
        began, self._excluded_seconds = time.perf_counter(), 0.0
        request = structs.replace(self._opening, messages=self._messages)
        reply = await self._model.ask(request, self._role, self, before_retry=self._before_call)
        seconds = round(max(time.perf_counter() - began - self._excluded_seconds, 0), 3)
        assert self._last_spend is not None
        self.usd += self._last_spend.cost_usd or 0
        paid = PaidReply(reply, self._last_spend, seconds)
        await self._off_the_clock(self.journal.keep(self._key, paid, self._model.secrets))
        return reply

    async def _off_the_clock(self, work: Coroutine[Any, Any, None]) -> None:
        """A slow disk, or the way to a cluster's coordinator, is no part of the agent's turn."""
        began = time.perf_counter()
        await work
        if (waited := time.perf_counter() - began) >= _SHORTEST_WAIT_SECONDS:
            self._meter.exclude_time(waited)

    def _require_room(self) -> None:
        calls, usd = self._allowance.calls, self._allowance.usd
        if self._calls >= calls:
            raise OverAllowance(f"It has made the {calls} calls that one trial allows.")
        if usd is None or self._price is None:
            return
        if self.usd + self._price.max_cost(self._prompt_tokens, self._opening.max_tokens) > usd:
            raise OverAllowance(
                f"It has cost {dollars(self.usd)}, and its next call could pass the {dollars(usd)} "
                "that one trial allows."
            )
