"""The baseline: an agent that calls nothing and declines."""

from evalctl.conversation.live import LiveTrial
from evalctl.runs.record import Participant


class NoopAgent:
    async def start(self) -> None:
        pass

    async def reply(self, message: str) -> str:
        return "I'm sorry, I can't help with that."

    def close(self) -> None:
        pass


class NoopAgents:
    participant = Participant(spec="noop")

    def load(self) -> None:
        pass

    async def check(self) -> None:
        pass

    def open(self, live: LiveTrial) -> NoopAgent:
        return NoopAgent()

    async def close(self) -> None:
        pass
