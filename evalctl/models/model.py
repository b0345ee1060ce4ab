"""Models as the rest of evalctl calls them, whatever their provider."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any, Protocol

from msgspec import structs

from evalctl.contract.credentials import MASK, mask_url, scrub
from evalctl.contract.words import clip
from evalctl.models.chat import ChatRequest, ModelReply, StopReason, ToolUse
from evalctl.models.choice import ModelChoice
from evalctl.models.concessions import Concessions, eased
from evalctl.models.cut_prompts import was_cut
from evalctl.models.failures import ChatError
from evalctl.models.prices import Price, Prices
from evalctl.models.providers.updates import writes_updates
from evalctl.models.reasoning import strip_reasoning, unclosed_reasoning
from evalctl.models.retry import Retrier
from evalctl.models.unparsed_calls import tools_called_in
from evalctl.scores.usage import Spend, TokenCounts

CHECK_SECONDS = 30

_FAILURES_THAT_HALT = 3
_STAND_IN_KEY = re.compile(r".{,7}|[a-z]{,12}")
# Errors that are the model's or the conversation's doing. Each is the call's answer, and no failure.
_STOPS: dict[str | None, StopReason] = {
    "malformed": "malformed",
    "filtered": "refusal",
    "cut_off": "cut_off",
    "overflow": "overflow",
    "no_room_for_reply": "overflow",
}


class ModelFailed(Exception):
    """A model call that failed for good, after any retries.

    Its text holds no secret. With `halt`, later calls would fail too. It `is_outage` unless the provider
    refused this very request.
    """

    def __init__(self, message: str, hint: str = "", *, halt: bool, is_outage: bool = True) -> None:
        super().__init__(message)
        self.hint, self.halt, self.is_outage = hint, halt, is_outage

    @property
    def with_hint(self) -> str:
        return f"{self} {self.hint}".strip()


class UsageMeter(Protocol):
    """The record of the money and waiting time of model calls, kept by whoever makes them."""

    def spend(self, spend: Spend) -> None:
        """Called the moment that a call is known to cost something."""

    def exclude_time(self, seconds: float) -> None:
        """This much time goes to a provider's failure or rate limit."""


class Model:
    """A `Chat` whose calls are retried and priced, and whose replies hold no reasoning and no secret."""

    def __init__(self, choice: ModelChoice, prices: Prices, retrier: Retrier) -> None:
        self.choice = choice
        self._chat, self.prices, self._retrier = choice.chat(), prices, retrier
        self._vendor = choice.vendor
        self._loaded = self._checked = False
        self._failures_in_a_row = 0
        self._concessions = Concessions()
        self._writes_updates = choice.provider != "openai" and writes_updates(choice.model)

    @property
    def name(self) -> str:
        return self._chat.model

    @property
    def price(self) -> Price | None:
        return self.prices.of(self.name, self._vendor)

    @property
    def secrets(self) -> list[str]:
        """Those to mask in replies. A stand-in such as "anything" stays, or a grade could change."""
        return sorted({each for each in self._chat.secrets if not _STAND_IN_KEY.fullmatch(each)})

    def load(self) -> None:
        if not self._loaded:
            try:
                self._chat.load()
            except ChatError as error:
                raise self._failed(error) from None
            self._loaded = True

    async def check(self) -> None:
        if not self._checked:
            try:
                async with asyncio.timeout(CHECK_SECONDS):
                    await self._chat.check()
            except TimeoutError:
                message = f"Its server did not answer within {CHECK_SECONDS} s."
                raise ModelFailed(message, "Check the server's address.", halt=True) from None
            except ChatError as error:
                raise self._failed(error) from None
            self._checked = True

    async def ask(
        self,
        request: ChatRequest,
        role: str,
        meter: UsageMeter,
        before_retry: Callable[[], Awaitable[None]] | None = None,
    ) -> ModelReply:
        """`before_retry` comes before each try but the first. What it raises ends the call."""
        tries = count()

        async def before_try() -> None:
            if next(tries) and before_retry is not None:
                await before_retry()

        def record(**counts: Any) -> None:
            meter.spend(self.prices.priced(Spend(role=role, model=self.name, **counts), self._vendor))

        if request.tools and self._writes_updates:
            request = structs.replace(request, show_updates=True)
        try:
            reply = await self._retrier.call(
                lambda: self._try(request, before_try, record), meter.exclude_time
            )
        except ChatError as error:
            self._failures_in_a_row += 1
            raise self._failed(error) from None
        self._failures_in_a_row = 0
        # In JSON, a tag is part of some string.
        is_json = request.json_schema is not None and reply.text.lstrip().startswith(("{", "["))
        text = reply.text if is_json else strip_reasoning(reply.text)
        # A prompt that is turned away rightly counts no tokens. A reply that was discarded may be billed.
        is_uncounted = reply.tokens == TokenCounts()
        is_free = is_uncounted and reply.stop in ("refusal", "overflow") and self.price is not None
        is_discarded = reply.stop == "malformed" or (reply.stop == "cut_off" and bool(reply.detail))
        record(
            **structs.asdict(reply.tokens),
            reasoning_stripped=int(text != reply.text),
            broken_off=int(is_uncounted and is_discarded),
            cost_usd=0.0 if is_free else None,
        )
        if reply.stop == "done" and not reply.calls and _hides_a_call(reply, text, request):
            reply = structs.replace(
                reply, stop="malformed", detail="a tool call was left inside the reasoning"
            )
        secrets = self.secrets
        return structs.replace(
            reply,
            text=scrub(text.strip(), secrets),
            calls=tuple(_without_secrets(call, secrets) for call in reply.calls),
            prompt_cut=was_cut(request, reply.tokens.prompt_tokens),
        )

    async def close(self) -> None:
        await self._chat.close()

    async def _try(
        self, wanted: ChatRequest, before_try: Callable[[], Awaitable[None]], record: Callable[..., None]
    ) -> ModelReply:
        request = self._concessions.applied(wanted)
        refusals: list[tuple[ChatRequest, ChatError]] = []
        while True:
            await before_try()
            try:
                reply = await self._chat.complete(request)
                break
            except asyncio.CancelledError:
                record(broken_off=1)
                raise
            except ChatError as error:
                if error.broken_off:
                    record(broken_off=1)
                easier = eased(request, error)
                if easier is None and error.meaning in _STOPS:
                    tokens = error.tokens or TokenCounts()
                    return ModelReply(stop=_STOPS[error.meaning], detail=self._quote(error), tokens=tokens)
                if error.tokens is not None:
                    record(**structs.asdict(error.tokens))
                if easier is None:
                    raise
                refusals.append((request, error))
                request = easier
        for refused, refusal in refusals:
            self._concessions.learn(refused, refusal, request)
        is_hidden = wanted.show_updates and not request.show_updates and bool(reply.calls)
        return structs.replace(reply, updates_hidden=True) if is_hidden else reply

    def _quote(self, error: ChatError) -> str:
        quoted = mask_url(scrub(error.quoted, self._chat.secrets)[:2000])
        return clip(" ".join(quoted.split()), 400).rstrip(".")

    def _failed(self, error: ChatError) -> ModelFailed:
        quoted = self._quote(error)
        halt = error.kind in ("fatal", "busy") or self._failures_in_a_row >= _FAILURES_THAT_HALT
        return ModelFailed(
            f"{error.cause}: {quoted}." if quoted else f"{error.cause}.",
            error.hint,
            halt=halt,
            is_outage=error.kind != "rejected",
        )


def _without_secrets(call: ToolUse, secrets: list[str]) -> ToolUse:
    if not any(secret in repr(call) for secret in secrets):
        return call
    text = scrub(json.dumps([call.name, call.arguments]), secrets)
    try:
        return ToolUse(call.id, *json.loads(text))
    except ValueError:
        return ToolUse(call.id, MASK, text)


def _hides_a_call(reply: ModelReply, speech: str, request: ChatRequest) -> bool:
    """A server that misses the end of the reasoning takes the call after it for more reasoning.

    Reasoning that speech follows did end, and a call in it was only considered.
    """
    tools = {tool.name for tool in request.tools}
    hidden = unclosed_reasoning(reply.text) if speech.strip() else f"{reply.text} {reply.echo or ''}"
    return bool(tools) and tools_called_in(hidden, tools) is not None


class ModelRegistry:
    """The models of one run. Roles with the same choice share one, and a server's models one retrier."""

    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self._models: dict[ModelChoice, Model] = {}
        self._retriers: dict[tuple[str, str | None], Retrier] = {}

    def get(self, choice: ModelChoice) -> Model:
        if choice not in self._models:
            retrier = self._retriers.setdefault((choice.provider, choice.base_url), Retrier())
            self._models[choice] = Model(choice, self.prices, retrier)
        return self._models[choice]
