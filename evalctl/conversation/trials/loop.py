"""The trial loop: the caller speaks, the agent answers, until one of them ends it."""

from collections.abc import Awaitable
from typing import TypeVar

from msgspec import UNSET

from evalctl.contract.codes import Code
from evalctl.conversation.trials.live import LiveTrial, SideFailed, TrialOver
from evalctl.conversation.trials.sides import CLEAN_UP_SECONDS, Agent, Caller
from evalctl.conversation.trials.transcript import Ending, Transcript
from evalctl.runs.suite import Attempt
from evalctl.scores.usage import total_usage

T = TypeVar("T")


class ConversationLoop:
    """Plays one trial: the caller speaks and the agent answers, until one of them ends it.

    `halt` says that the trial failed as later ones would.
    """

    def __init__(self, live: LiveTrial, agent: Agent, caller: Caller, timeout: float) -> None:
        self.live = live
        self._agent, self._caller, self._timeout = agent, caller, timeout
        self.halt = False
        self._started = self._hung_up = False
        self._improvised: list[int] = []
        self._turn_ms: list[int] = []

    async def start(self) -> None:
        if not self._started:
            self._started = True
            await self._agents_turn(self._agent.start())

    async def play(self, attempt: Attempt) -> Transcript:
        failure = None
        try:
            await self._agent.reserve()
            await self.start()
            if greeting := await self._agents_turn(self._agent.greet()):
                self.live.say(greeting)
            ending = await self._converse()
        except SideFailed as failed:
            ending, failure, self.halt = "error", failed, failed.halt
        finally:
            self.close()
        for name, text in self._agent.files().items():
            (attempt.folder / name).write_text(text, encoding="utf-8", errors="replace")
        episode, journal = self.live.episode, self.live.journal
        return Transcript(
            case=attempt.case.id,
            trial=attempt.trial,
            session_id=self.live.id,
            now=episode.now,
            context=episode.context,
            events=tuple(episode.events),
            ended_by=ending,
            error=failure.error if failure else None,
            turn_ms=tuple(self._turn_ms),
            usage=total_usage(self.live.spent).models,
            changes=episode.changes(),
            improvised_turns=tuple(self._improvised),
            hung_up=self._hung_up,
            incidents=tuple(self.live.notes),
            service_down=failure.service_down if failure else UNSET,
            replayed_calls=journal.replayed or UNSET,
            interrupted=(failure is not None and failure.interrupted) or UNSET,
            never_rerolled=(self._agent.is_replayable and journal.used_every_reply) or UNSET,
        )

    def close(self) -> None:
        self.live.close()
        self._agent.close()

    async def clean_up(self) -> str | None:
        return await self._agent.clean_up(min(self._timeout, CLEAN_UP_SECONDS))

    async def _converse(self) -> Ending:
        heard = None
        for _ in range(self.live.episode.max_turns):
            line = await self._caller.speak(heard)
            if line is None:
                self._hung_up = True
                return "caller"
            self.live.hear(line.text)
            if line.improvised:
                self._improvised.append(self.live.turn)
            if answer := await self._agents_turn(self._agent.reply(line.text)):
                self.live.say(answer)
            self._turn_ms.append(self.live.clock.milliseconds)
            heard = "\n\n".join(self.live.said)
            if self.live.episode.ended:
                return "tool"
            if line.last and not self._caller.goes_on(heard):
                return "caller"
        return "max_turns"

    async def _agents_turn(self, turn: Awaitable[T]) -> T | None:
        """Once a tool has ended the conversation, an agent that goes on to fail has done no harm."""
        answer, failure = None, None
        try:
            answer = await self.live.clock.time(turn, self._timeout)
        except TimeoutError:
            message = f"The agent took over {self._timeout:g} s for one turn. --timeout sets the limit."
            # A model's provider may have hung. If so, the next attempt gets past this call.
            may_go_on = self._agent.is_replayable and not self.live.journal.got_no_further
            failure = SideFailed(Code.AGENT_TIMEOUT, message, interrupted=may_go_on)
        except SideFailed as failed:
            failure = failed
        except TrialOver:
            pass  # The trial has the reason.
        cause = self.live.fault or failure
        if cause is not None and not self.live.episode.ended:
            raise cause
        return answer
