"""The seam between the engine and the place where trials are attempted."""

from typing import Protocol

from evalctl.contract.errors import EvalctlError
from evalctl.runs.suite import Attempt, Graded
from evalctl.scores.trial import TrialError


class AttemptLost(Exception):
    """An attempt vanished with the process that made it, and left nothing in its folder.

    `cause` says how. The trial gets a new attempt, unless `final` says why it will get no more in this call.
    """

    def __init__(self, cause: TrialError, final: EvalctlError | None = None) -> None:
        super().__init__()
        self.cause, self.final = cause, final


class Executor(Protocol):
    """Whatever attempts trials for the engine, in this process or on other machines.

    Each method is as in `Suite`, which is itself the executor that works in this process.
    """

    def load(self) -> None: ...

    async def check(self, first: Attempt) -> None: ...

    async def attempt(self, attempt: Attempt) -> Graded:
        """When it returns, the trial's files are in its folder on this machine. May raise AttemptLost."""

    async def close(self) -> None: ...
