"""The model calls of a step: those that it still needs, what they can cost, and what came of them."""

import asyncio
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.drafting.drafter.answers import UnusableAnswer
from evalctl.drafting.drafter.step import DraftingStep, SourceDocument
from evalctl.files.store import read_if_intact, write_bytes, write_json
from evalctl.models.chat import ChatRequest, UserMessage
from evalctl.models.cut_prompts import cut_prompt_text
from evalctl.models.dialogue import byte_size
from evalctl.models.model import Model, ModelFailed
from evalctl.scores.usage import Spend

CONCURRENCY = 4
_ANSWERS_FOLDER = ".drafts"

_MARKUP_TOKENS = 1000
_ENDINGS = {
    "cut_off": "The model ran into its token limit.",
    "refusal": "The model refused.",
    "malformed": "The provider discarded the answer as malformed.",
    "overflow": "The document does not fit in the model's context.",
}


def max_call_cost(model: Model, request: ChatRequest, more_bytes: int) -> float | None:
    """The most that a request can cost, if the model has a price. No token is shorter than a byte."""
    texts = [request.system, json.dumps(request.json_schema)]
    texts += [message.text for message in request.messages if isinstance(message, UserMessage)]
    tokens = sum(map(byte_size, texts)) + more_bytes + _MARKUP_TOKENS
    return None if model.price is None else model.price.max_cost(tokens, request.max_tokens)


async def check_model(model: Model) -> None:
    """Raises if the drafter cannot start. Costs nothing."""
    try:
        await asyncio.to_thread(model.load)
        await model.check()
    except ModelFailed as failure:
        message = f'The drafter "{model.choice.spec}" cannot start. {failure}'
        hint = f"{failure.hint or 'Check the credentials.'} --dry-run needs none."
        raise EvalctlError(Code.DRAFTER_UNAVAILABLE, message, hint, flag="--model") from None


class _CachedAnswer(Struct, frozen=True):
    """A model's reply to one document, as it is stored."""

    source: str
    model: str
    text: str


class StepCalls:
    """The model calls of one step, with their answers and failures.

    Each answer is kept in the domain's `directory` from the moment that it arrives, so that none is paid for
    twice. `unasked` are the sources that have no usable answer there.
    """

    def __init__(self, step: DraftingStep[Any], sources: Sequence[SourceDocument], directory: Path) -> None:
        self.step, self.sources, self._folder = step, sources, directory / _ANSWERS_FOLDER
        self.answers: dict[SourceDocument, Any] = {}
        self.failures: dict[SourceDocument, str] = {}
        self.spends: list[Spend] = []
        self.warnings: list[str] = []
        self.halt: str | None = None
        for source in sources:
            if (kept := read_if_intact(self._answer_file(source), _CachedAnswer)) is not None:
                self._parse(source, kept.text)
        self.unasked = [source for source in sources if source in self.failures or source not in self.answers]

    def prepare(self) -> None:
        """Raises OSError now, while it costs nothing, if answers could not be kept."""
        self._folder.mkdir(parents=True, exist_ok=True)
        write_bytes(self._folder / ".gitignore", b"*\n")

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
            self.failures[source] = failure.with_hint
            self.halt = str(failure) if failure.halt else self.halt
            return
        if reply.detail:  # The server sent an error, so there is no answer to keep.
            self.failures[source] = reply.explained(_ENDINGS[reply.stop])
            return
        if reply.prompt_cut:
            self.warnings.append(f"{source.name}: {cut_prompt_text('drafter', reply)}")
        try:
            answer = _CachedAnswer(source.name, model.name, reply.text)
            write_json(self._answer_file(source), answer, durable=True)
        except OSError as error:
            # This answer may still reach the domain, but a further one would be paid for at risk.
            self.halt = f"An answer could not be kept: {error.strerror or error}."
        self._parse(source, reply.text)
        if source in self.failures and reply.stop in _ENDINGS:
            self.failures[source] = f"{_ENDINGS[reply.stop]} {self.failures[source]}"

    def _answer_file(self, source: SourceDocument) -> Path:
        return self._folder / f"{self.step.name}-{source.fingerprint}.json"

    def _parse(self, source: SourceDocument, text: str) -> None:
        try:
            self.answers[source] = self.step.parse(text)
            self.failures.pop(source, None)
        except UnusableAnswer as unusable:
            self.failures[source] = str(unusable)
            if unusable.salvage is not None:
                self.answers[source] = unusable.salvage
