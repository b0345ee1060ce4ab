"""`calls` and `messages`: a trial's events as expressions read them."""

import ast
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from evalctl.domain.events import AgentMessage, Event, LoggedCall, ToolCall, args_for_checks
from evalctl.domain.expressions.names import Arguments
from evalctl.domain.speech.plain import plain_text
from evalctl.domain.tools.mock_tool import MockTool


@lru_cache(maxsize=4096)
def reads_speech(source: str) -> bool:
    """Whether a valid expression depends on what was said, or on the turn in which something happened."""
    from evalctl.domain.expressions.syntax import parse

    for node in ast.walk(parse(source)):
        match node:
            case ast.Name("messages" | "turn") | ast.Attribute(_, "turn") | ast.Constant("turn"):
                return True
    return False


class EventLists:
    """The lists `calls` and `messages`. Each event is converted once, when an expression first needs it."""

    def __init__(
        self, events: Sequence[Event], logged: Sequence[LoggedCall], tools: Mapping[str, MockTool]
    ) -> None:
        self._events, self._logged, self._tools = events, logged, tools
        self._calls: list[dict[str, Any]] = []
        self._messages: list[dict[str, Any]] = []
        self._turn = 0

    def names(self) -> dict[str, Any]:
        for index in range(len(self._calls) + len(self._messages), len(self._events)):
            event = self._events[index]
            if isinstance(event, ToolCall):
                self._calls.append(self._call(event, self._logged[len(self._calls)]))
            elif isinstance(event, AgentMessage):
                self._messages.append({"role": "agent", "text": plain_text(event.text), "turn": self._turn})
            else:
                self._turn += 1
                self._messages.append({"role": "caller", "text": event.text, "turn": self._turn})
        return {"calls": self._calls, "messages": self._messages, "turn": self._turn}

    def _call(self, event: ToolCall, logged: LoggedCall) -> dict[str, Any]:
        params = self._tools[event.tool].params if event.tool in self._tools else {}
        return {
            "tool": event.tool,
            "args": Arguments(args_for_checks(event, logged), params),
            "ok": event.ok,
            "result": event.result,
            "error": event.error,
            "took_effect": event.took_effect,
            "wrote": logged.wrote,
            "turn": self._turn,
        }
