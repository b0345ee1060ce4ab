"""The baseline: an agent that calls nothing and declines."""

from evalctl.conversation.trials.live import LiveTrial
from evalctl.conversation.trials.sides import Agent, Agents
from evalctl.domain.grading.idle import DECLINING
from evalctl.runs.record import NOOP, Participant


class NoopAgent(Agent):
    """An agent that declines whatever it is asked."""

    async def reply(self, message: str) -> str:
        return DECLINING


class NoopAgents(Agents):
    """The agent that does nothing, for a whole run."""

    participant = Participant(spec=NOOP)

    def open(self, live: LiveTrial) -> NoopAgent:
        return NoopAgent()
