"""A Python function that a suite supplies, as a tool or as a check."""

import threading
import traceback
from collections.abc import Callable
from concurrent import futures
from pathlib import Path
from typing import Any, TypeVar

from evalctl.contract.words import clip
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.tools.modules import SuiteModules

T = TypeVar("T")

DEFAULT_SECONDS = 60


class SuiteFunction:
    """A function of a suite. `sources` are its file and what that imports, by path from its folder.

    One call may take `seconds`. A subclass says what the function is for, in `role`.
    """

    role: str

    def __init__(
        self, name: str, modules: SuiteModules, file: str, function: str, sources: dict[str, bytes]
    ) -> None:
        self.name, self.file, self.function, self.sources = name, file, function, sources
        self.seconds: float = DEFAULT_SECONDS
        self._modules = modules
        modules.sources.update(sources)

    def load(self) -> Callable[..., Any]:
        try:
            function: Callable[..., Any] = getattr(self._modules.load(self.file), self.function)
        except (Exception, SystemExit) as error:
            raise self._broken(f"cannot be imported: {self._account(error)}") from error
        if not callable(function):
            raise self._broken(f"cannot be called: {self.function} is not a function")
        return function

    def _in_time(self, work: Callable[[], T]) -> T:
        """A thread cannot be killed, so one that hangs is left behind."""
        answer: futures.Future[T] = futures.Future()

        def call() -> None:
            try:
                answer.set_result(work())
            except BaseException as error:  # noqa: BLE001 (raised below, on the thread that waits)
                answer.set_exception(error)

        threading.Thread(target=call, name=f"evalctl-{self.role}", daemon=True).start()
        try:
            return answer.result(min(self.seconds, threading.TIMEOUT_MAX))
        except TimeoutError:
            raise self._broken(f"did not return within {self.seconds:g} s") from None

    def _broken(self, what: str) -> BrokenTool:
        return BrokenTool(f"The Python {self.role} {self.name} {what}.")

    def _account(self, error: BaseException) -> str:
        """The exception, and the last line of the suite's own code that it passed through."""
        account = clip(traceback.format_exception_only(error)[-1].strip(), 300)
        folder = self._modules.folder
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            path = Path(frame.filename)
            if path.is_relative_to(folder) and (file := path.relative_to(folder).as_posix()) in self.sources:
                return f"{account} ({file}:{frame.lineno})"
        return account
