"""The model calls of a step: those that it still needs, what they can cost, and what came of them."""

import asyncio
import json
from collections.abc import Callable, Sequence
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.drafting.drafter.answer_cache import AnswerCache
from evalctl.drafting.drafter.answers import UnusableAnswer
from evalctl.drafting.drafter.step import DraftingStep, SourceDocument
from evalctl.models.chat import ChatRequest, UserMessage
from evalctl.models.dialogue import byte_size
from evalctl.models.model import Model, ModelFailed
from evalctl.scores.usage import Spend

CONCURRENCY = 4

_MARKUP_TOKENS = 1000
_ENDINGS = {
    "cut_off": "The model ran into its token limit.",
    "refusal": "The model refused.",
    "malformed": "The provider discarded the answer as malformed.",
}


def max_call_cost(model: Model, request: ChatRequest, more_bytes: int) -> float | None:
    """No token is shorter than a byte."""
    texts = [request.system, json.dumps(request.json_schema)]
    texts += [message.text for message in request.messages if isinstance(message, UserMessage)]
    tokens = sum(map(byte_size, texts)) + more_bytes + _MARKUP_TOKENS
    return None if model.price is None else model.price.max_cost(tokens, request.max_tokens)


async def check_model(model: Model) -> None:
    """Costs nothing."""
    try:
        await asyncio.to_thread(model.load)
        await model.check()
    except ModelFailed as failure:
        message = f'The drafter "{model.choice.spec}" cannot start. {failure}'
        hint = f"{failure.hint or 'Check the credentials.'} --dry-run needs none."
        raise EvalctlError(Code.DRAFTER_UNAVAILABLE, message, hint, flag="--model") from None


class StepCalls:
    """The model calls of one step, with their answers and failures.

    It begins with the answers in the cache, and `unasked` are the sources that have none.
    """

    def __init__(
        self, step: DraftingStep[Any], sources: Sequence[SourceDocument], cache: AnswerCache
    ) -> None:
        self.step, self.sources, self._cache = step, sources, cache
        self.answers: dict[SourceDocument, Any] = {}
        self.failures: dict[SourceDocument, str] = {}
        self.spends: list[Spend] = []
        self.halt: str | None = None
        for source in sources:
            if (text := cache.get(step.name, source)) is not None:
                self._parse(source, text)
        self.unasked = [source for source in sources if source in self.failures or source not in self.answers]

    async def ask(self, model: Model, request: Callable[[SourceDocument], ChatRequest]) -> None:
        waiting = iter(self.unasked)

        async def work() -> None:
            for source in waiting:
                if self.halt is None:
                    await self._ask(model, source, request(source))
                else:
                    self.failures[source] = f"No call was made, after this: {self.halt}"

        async with asyncio.TaskGroup() as workers:
            for _ in range(CONCURRENCY):
                workers.create_task(work())

    def spend(self, spend: Spend) -> None:
        self.spends.append(spend)

    def exclude_time(self, seconds: float) -> None:
        """Nothing here is timed."""

    async def _ask(self, model: Model, source: SourceDocument, request: ChatRequest) -> None:
        try:
            reply = await model.ask(request, "drafter", self)
        except ModelFailed as failure:
            self.failures[source] = f"{failure} {failure.hint}".strip()
            self.halt = str(failure) if failure.halt else self.halt
            return
        try:
            self._cache.put(self.step.name, source, model.name, reply.text)
        except OSError as error:
            # This answer may still reach the domain, but a further one would be paid for at risk.
            self.halt = f"An answer could not be kept: {error.strerror or error}."
        self._parse(source, reply.text)
        if source in self.failures and reply.stop in _ENDINGS:
            self.failures[source] = f"{_ENDINGS[reply.stop]} {self.failures[source]}"

    def _parse(self, source: SourceDocument, text: str) -> None:
        try:
            self.answers[source] = self.step.parse(text)
            self.failures.pop(source, None)
        except UnusableAnswer as unusable:
            self.failures[source] = str(unusable)
            if unusable.salvage is not None:
                self.answers[source] = unusable.salvage
