"""What the model agent, the model caller and the judge share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.conversation.trials.live import SideFailed
from evalctl.conversation.trials.sides import Side
from evalctl.models.chat import ChatMessage, ModelReply
from evalctl.models.dialogue import Allowance, Dialogue, OverAllowance
from evalctl.models.journal import CapReached
from evalctl.models.model import Model, ModelFailed
from evalctl.runs.record import Participant
from evalctl.suites.definition import ModelUse


class ModelSide(Side):
    """A side that a model plays, for a whole run.

    `allowance` is what one trial may ask of the model.
    """

    role: ClassVar[str]
    flag: ClassVar[str]
    unavailable: ClassVar[Code]
    failed: ClassVar[Code]

    def __init__(self, model: Model, allowance: Allowance) -> None:
        self.model, self.allowance = model, allowance
        choice = model.choice
        self.participant = Participant(spec=choice.spec, model=choice.identity, flags=choice.flags)

    @property
    def use(self) -> ModelUse:
        return ModelUse(
            role=self.role,
            model=self.model.name,
            provider=self.model.choice.provider,
            region=self.model.choice.access.region,
            max_calls_per_trial=self.allowance.calls,
            bound_usd_per_trial=self.allowance.usd,
        )

    def load(self) -> None:
        with self._starting():
            self.model.load()

    async def check(self) -> None:
        with self._starting():
            await self.model.check()

    async def close(self) -> None:
        await self.model.close()

    async def ask(self, dialogue: Dialogue, message: ChatMessage) -> ModelReply:
        try:
            return await dialogue.ask(message)
        except ModelFailed as failure:
            text = f"The provider of the {self.role}'s model, {self.model.name}, failed. {failure.with_hint}"
            # A request that is refused after a replay was refused before, and would be for ever.
            recurs = not failure.is_outage and dialogue.journal.got_no_further
            raise SideFailed(Code.PROVIDER_FAILED, text, halt=failure.halt, interrupted=not recurs) from None
        except CapReached:
            text = "The run reached its --max-cost before this conversation ended."
            raise SideFailed(Code.COST_CAP, text, interrupted=True) from None
        except OverAllowance as excess:
            text = f"The {self.role} was stopped. {excess} A higher `max_turns` allows more."
            raise SideFailed(self.failed, text) from None

    @contextmanager
    def _starting(self) -> Iterator[None]:
        try:
            yield
        except ModelFailed as failure:
            message = f'The {self.role} "{self.participant.spec}" cannot start. {failure}'
            free = " --user scripted needs no model." if self.role == "caller" else ""
            hint = (failure.hint or "Check the provider's credentials.") + free
            raise EvalctlError(self.unavailable, message, hint, flag=self.flag) from None


def require_prices(uses: Sequence[ModelUse], max_cost: float | None) -> None:
    unpriced = next((use for use in uses if use.bound_usd_per_trial is None), None)
    if max_cost is not None and unpriced is not None:
        example = f'{{"{unpriced.model}": {{"input": 2, "output": 10}}}}'
        raise bad_value(
            "--max-cost",
            f"the {unpriced.role}'s model, {unpriced.model}, has no price, so no cap could be kept.",
            f"Add --prices FILE, with US dollars per million tokens: {example}.",
        )


def named(flag: str, who: Participant, prices: str | None = None) -> Participant:
    """With the flags that name it again."""
    return structs.replace(
        who, flags=((flag, who.spec), *who.flags, *([("--prices", prices)] if prices else []))
    )
