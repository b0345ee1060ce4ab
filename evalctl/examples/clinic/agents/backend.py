"""The careful agent's way of calling tools: typed rows, and one retry that first looks for a lost success."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import convert

from .interruptions import Declined, Transfer

if TYPE_CHECKING:
    from evalctl import Session

Row = TypeVar("Row")

_PASSING_TROUBLE = re.compile(r"timed? ?out|rate limit|server error|unavailable", re.IGNORECASE)
_NOT_TAKEN_UP = re.compile(r"rate limit", re.IGNORECASE)


class Backend:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._in_doubt: set[str] = set()

    def rows(self, shape: type[Row], tool: str, **args: Any) -> list[Row]:
        return [convert(row, shape) for row in self.call(tool, **args)]

    def call(self, tool: str, **args: Any) -> Any:
        return self.call_unless(lambda: False, tool, **args)

    def call_once(self, tool: str, **args: Any) -> None:
        """For a write that no tool shows. If it may have gone through, a person must find out."""

        def cannot_tell() -> bool:
            self._in_doubt.add(tool)
            raise Transfer("manager", f"{tool} got no answer, and may or may not have gone through.")

        if tool in self._in_doubt:
            cannot_tell()
        self.call_unless(cannot_tell, tool, **args)

    def transfer(self, transfer: Transfer) -> bool:
        """Whether someone has taken the call."""
        try:
            self.call("transfer_call", to=transfer.to, summary=str(transfer))
        except (Declined, Transfer):
            return False
        return True

    def call_unless(self, went_through: Callable[[], bool], tool: str, **args: Any) -> Any:
        """A call whose answer was lost is made again, unless `went_through` finds that it worked."""
        answer = self._session.call(tool, args)
        if not answer.ok and _PASSING_TROUBLE.search(str(answer.error)):
            if not _NOT_TAKEN_UP.search(str(answer.error)) and went_through():
                return None
            answer = self._session.call(tool, args)
        if answer.ok:
            return answer.result
        if _PASSING_TROUBLE.search(str(answer.error)):
            raise Transfer("manager", f"{tool} keeps failing: {answer.error}")
        raise Declined(f"I couldn't do that. {answer.error}")
