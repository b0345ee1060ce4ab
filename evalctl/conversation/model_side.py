"""What the model agent and the model caller share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.conversation.live import SideFailed
from evalctl.conversation.sides import Side
from evalctl.models.chat import ChatMessage, ModelReply
from evalctl.models.dialogue import Allowance, Dialogue, OverAllowance
from evalctl.models.model import Model, ModelFailed
from evalctl.runs.record import Participant


class ModelSide(Side):
    """A side that a model plays: what the model agent and the model caller share.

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
            text = f"The provider of the {self.role}'s model, {self.model.name}, failed. {failure}"
            raise SideFailed(Code.PROVIDER_FAILED, text, halt=failure.halt) from None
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
