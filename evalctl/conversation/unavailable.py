"""A model named as agent or caller. A run with it can be planned, but is refused before it starts."""

from typing import NoReturn

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.conversation.stage import Stage
from evalctl.runs.record import Participant


class Unavailable:
    def __init__(self, participant: Participant, code: Code, hint: str) -> None:
        self.participant = participant
        role, flag = ("agent", "--agent") if code is Code.AGENT_UNAVAILABLE else ("caller", "--user")
        message = f'The {role} "{participant.spec}" cannot start. This evalctl has no model providers.'
        self._error = EvalctlError(code, message, hint, flag=flag)

    def load(self) -> None:
        pass

    async def check(self) -> None:
        raise self._error

    def open(self, stage: Stage) -> NoReturn:
        raise self._error

    async def close(self) -> None:
        pass
