"""What a Python agent or caller is given."""

import asyncio
import copy
import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from evalctl.conversation.agents.exchange import Role
from evalctl.conversation.serving.addresses import WorldAddress
from evalctl.conversation.serving.mcp.installation import error_if_no_sdk
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.trials.live import CallAnswer, LiveTrial, TrialOver
from evalctl.domain.tools.calls import ToolResult
from evalctl.scores.usage import Spend

# An agent that swallows TrialOver and calls again for ever must leave time for the other trials.
_OVER_SECONDS = 0.05


class UsageRecorder:
    """The part of a session by which an agent or a caller reports its own model calls."""

    _role: Role
    _spend: Callable[[Spend], None]

    def record_usage(
        self,
        model: str,
        input_tokens: int = 0,
        output_tokens: int = 0,
        *,
        cache_read_tokens: int = 0,
        cache_write_tokens: int = 0,
    ) -> None:
        """Count one model call towards the run's usage. `input_tokens` leaves out cached tokens."""
        tokens = {
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cache_read_tokens": cache_read_tokens,
            "cache_write_tokens": cache_write_tokens,
        }
        tokens = {name: 0 if number is None else number for name, number in tokens.items()}  # As SDKs do.
        for name, number in tokens.items():
            if type(number) is not int or number < 0:
                raise ValueError(f"record_usage: {name} must be a whole number, 0 or more, not {number!r}.")
        self._spend(Spend(role=self._role, model=str(model), **tokens))


class CallerSession(UsageRecorder):
    """One trial, as a caller of your own sees it: the task's `user` and `persona`, and its clock as `now`.

    `id` is unique to the attempt. `persona`, `opening` and `now` may be None.
    """

    _role = "caller"

    def __init__(self, live: LiveTrial) -> None:
        brief = live.episode.brief
        self.id: str = live.id
        self.instructions: str = brief.instructions
        self.persona: str | None = brief.persona
        self.opening: str | None = brief.opening
        self.script: tuple[str, ...] = brief.script
        self.now: str | None = live.episode.now
        self._spend = live.spend


class Session(UsageRecorder):
    """One trial, as the agent sees it.

    `id` is unique to the attempt. `system` is the domain's prompt. `context` is the task's `given.context`
    and `now` its clock, such as "2026-11-02T09:00"; either may be None.
    """

    id: str
    system: str
    context: Any
    now: str | None
    _role = "agent"

    def __init__(self, live: LiveTrial, server: WorldServer) -> None:
        self.id, self.system, self.now = live.id, live.episode.system, live.episode.now
        self.context = copy.deepcopy(live.episode.context)
        self._tools_json = live.tools_json
        # Whether the agent has had no result since its last call, and how many `batch` blocks it is in.
        self._is_waiting, self._open_batches = False, 0

        # Closures, so that an agent which logs or serialises its session cannot stumble on the task.
        def call(name: str, args: Any) -> CallAnswer:
            sent = dict(args or {}) if isinstance(args, Mapping | None) else args
            same_batch, self._is_waiting = self._is_waiting, True
            return live.call(str(name), sent, same_batch=same_batch)

        def spend(spent: Spend) -> None:
            live.spend(spent)

        def address() -> WorldAddress:
            return server.address_for(live)

        def require_mcp() -> None:
            if (error := error_if_no_sdk()) is not None:
                live.stop_run(error)
                raise error

        self._call, self._spend, self._open_address = call, spend, address
        self._require_mcp = require_mcp

    @cached_property
    def _urls(self) -> tuple[str, str]:
        address = self._open_address()
        return address.url, address.mcp_url

    @property
    def world_url(self) -> str:
        """The base URL of this trial's world, for tools that call a REST API. Asking starts a server."""
        return self._urls[0]

    @property
    def mcp_url(self) -> str:
        """The URL of this trial's world as an MCP server."""
        self._require_mcp()
        return self._urls[1]

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `input_schema`."""
        return json.loads(self._tools_json)  # type: ignore[no-any-return]

    def call(self, name: str, args: Mapping[str, Any] | None = None) -> ToolResult:
        """Call a tool. A call that fails is a result with `ok` false, not an exception."""
        try:
            answer = self._call(name, args)
        except TrialOver:
            time.sleep(_OVER_SECONDS)
            raise
        if answer.latency:
            time.sleep(answer.latency)
        self._stop_waiting()
        return answer.result

    async def acall(self, name: str, args: Mapping[str, Any] | None = None) -> ToolResult:
        """`call`, for an async agent."""
        try:
            answer = self._call(name, args)
        except TrialOver:
            await asyncio.sleep(_OVER_SECONDS)
            raise
        await asyncio.sleep(answer.latency)
        self._stop_waiting()
        return answer.result

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Mark the calls in a `with` block as those of one model reply, which saw none of their results."""
        self._open_batches += 1
        try:
            yield
        finally:
            self._open_batches -= 1
            self._stop_waiting()

    def _stop_waiting(self) -> None:
        if not self._open_batches:
            self._is_waiting = False

    def __repr__(self) -> str:
        return f"Session(id={self.id!r})"
