"""The baseline: an agent that calls nothing and declines."""

from evalctl.conversation.live import LiveTrial
from evalctl.conversation.sides import Agent, Agents
from evalctl.runs.record import Participant


class NoopAgent(Agent):
    async def reply(self, message: str) -> str:
        return "I'm sorry, I can't help with that."


class NoopAgents(Agents):
    participant = Participant(spec="noop")

    def open(self, live: LiveTrial) -> NoopAgent:
        return NoopAgent()
