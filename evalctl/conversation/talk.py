"""The trial loop: the caller speaks, the agent answers, until one of them ends it."""

import asyncio
import time
from collections.abc import Awaitable
from typing import TypeVar

from evalctl.contract.codes import Code
from evalctl.conversation.sides import Agent, Caller, SideFailed
from evalctl.conversation.stage import Stage, TrialOver
from evalctl.conversation.transcript import Ending, Transcript
from evalctl.runs.suite import Attempt
from evalctl.scores.usage import total_usage

T = TypeVar("T")


class Talk:
    def __init__(self, stage: Stage, agent: Agent, caller: Caller, timeout: float) -> None:
        self.stage = stage
        self._agent, self._caller, self._timeout = agent, caller, timeout
        self._started = False
        self._turn_ms: list[int] = []

    async def start(self) -> None:
        if not self._started:
            self._started = True
            await self._agents_turn(self._agent.start())

    async def play(self, attempt: Attempt) -> Transcript:
        error = None
        try:
            await self.start()
            ending = await self._converse()
        except SideFailed as failure:
            ending, error = "error", failure.error
        finally:
            self.close()
        episode = self.stage.episode
        return Transcript(
            case=attempt.case.id,
            trial=attempt.trial,
            session_id=self.stage.id,
            now=episode.now,
            context=episode.context,
            events=tuple(episode.events),
            ended_by=ending,
            error=error,
            turn_ms=tuple(self._turn_ms),
            usage=total_usage(self.stage.spent).models,
            changes=episode.changes(),
        )

    def close(self) -> None:
        self.stage.close()
        self._agent.close()

    async def _converse(self) -> Ending:
        heard = None
        for _ in range(self.stage.episode.max_turns):
            line = await self._caller.speak(heard)
            if line is None:
                return "caller"
            self.stage.hear(line.text)
            began = time.perf_counter()
            heard = await self._agents_turn(self._agent.reply(line.text)) or ""
            self._turn_ms.append(round((time.perf_counter() - began) * 1000))
            if heard:
                self.stage.say(heard)
            if self.stage.episode.ended:
                return "tool"
            if line.last:
                return "caller"
        return "max_turns"

    async def _agents_turn(self, turn: Awaitable[T]) -> T | None:
        """Once a tool has ended the conversation, nothing that the agent goes on to do matters."""
        answer, failure = None, None
        try:
            async with asyncio.timeout(self._timeout):
                answer = await turn
        except TimeoutError:
            message = f"The agent took over {self._timeout:g} s for one turn. --timeout sets the limit."
            failure = SideFailed(Code.AGENT_TIMEOUT, message)
        except SideFailed as failed:
            failure = failed
        except TrialOver:
            pass  # The stage has the reason.
        failure = self.stage.fault or failure
        if failure is not None and not self.stage.episode.ended:
            raise failure
        return answer
