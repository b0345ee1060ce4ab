"""What a ready runner is, and what is read from its program's log."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct, structs

from evalctl.suites.results.trial_view import EventRow
from evalctl.workspace.runners.usage import UsageLine

_OVERFLOW = re.compile(r"context[ _]?(window|length)|prompt is too long", re.IGNORECASE)
_RESULT_LENGTH = 20_000


@dataclass
class AgentLog:
    """What a program's log says of one trial.

    `answer` is its last word to the user, and `outage` what its provider failed with. `is_counted` says
    that `usage` covers every answer that the model gave.
    """

    usage: list[UsageLine] = field(default_factory=list)
    steps: list[EventRow] = field(default_factory=list)
    answer: str = ""
    outage: str = ""
    is_counted: bool = True
    _calls: dict[str, int] = field(default_factory=dict)

    def spent(self, **line: object) -> None:
        """The keys are those of `UsageLine`, and are checked as those of the usage file are."""
        self.usage.append(msgspec.convert(line, UsageLine))

    def said(self, text: str) -> None:
        if text.strip():
            self.answer = text
            self.steps.append(EventRow(index=len(self.steps), turn=1, type="agent", findings=(), text=text))

    def called(self, id: str, tool: str, args: object) -> None:
        self._calls[id] = index = len(self.steps)
        step = EventRow(index=index, turn=1, type="call", findings=(), tool=str(tool), args=args)
        self.steps.append(structs.replace(step, ok=False, error="The log has no result."))

    def got(self, id: str, result: str, *, ok: bool) -> None:
        if (index := self._calls.get(id)) is not None:
            text = str(result)[:_RESULT_LENGTH]
            outcome = {"result": text, "error": None} if ok else {"error": text}
            self.steps[index] = structs.replace(self.steps[index], ok=ok, **outcome)

    def refused(self, message: str) -> None:
        """The provider's last answer was an error. To fill the context window is the agent's own doing."""
        self.outage = "" if self.steps and _OVERFLOW.search(message) else message


class ReadyRunner(Struct, frozen=True, kw_only=True):
    """How to start one coding agent, and read what it did.

    `command` is for `/bin/sh`. It finds the model, if one was named, in `${EVALCTL_MODEL}`, and writes its
    log to `${EVALCTL_AGENT_LOG}`, which is kept as the artifact `log`. `read` gets that, and the model.
    `settings` are variables with their values. It gets the invoker's `inherits` and `secrets`.
    """

    program: str
    install: str
    command: str
    log: str
    read: Callable[[AgentLog, bytes, str], None]
    inherits: tuple[str, ...]
    secrets: tuple[str, ...]
    settings: Mapping[str, str] = {}
    settings_in_sandbox: Mapping[str, str] = {}
    needs_model: bool = False


def json_lines(content: bytes) -> Iterator[dict[str, Any]]:
    """The objects among the lines. A program that is killed leaves half a line."""
    for line in content.splitlines():
        with suppress(msgspec.MsgspecError, UnicodeError):
            yield msgspec.json.decode(line, type=dict[str, Any])
