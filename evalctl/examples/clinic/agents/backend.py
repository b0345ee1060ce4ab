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


class Backend:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def rows(self, shape: type[Row], tool: str, **args: Any) -> list[Row]:
        return [convert(row, shape) for row in self.call(tool, **args)]

    def call(self, tool: str, **args: Any) -> Any:
        return self.call_unless(lambda: False, tool, **args)

    def call_unless(self, went_through: Callable[[], bool], tool: str, **args: Any) -> Any:
        """A call whose answer was lost is made again, unless `went_through` finds that it worked."""
        answer = self._session.call(tool, args)
        if not answer.ok and _PASSING_TROUBLE.search(str(answer.error)):
            if went_through():
                return None
            answer = self._session.call(tool, args)
        if answer.ok:
            return answer.result
        if _PASSING_TROUBLE.search(str(answer.error)):
            raise Transfer("manager", f"{tool} keeps failing: {answer.error}")
        raise Declined(f"I couldn't do that. {answer.error}")
