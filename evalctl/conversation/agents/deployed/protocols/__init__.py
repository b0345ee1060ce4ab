"""The protocols in which a deployed agent is spoken to. None of them sends tools or a system prompt."""

from collections.abc import Callable
from typing import Protocol

from evalctl.conversation.agents.deployed.client import TrialClient
from evalctl.conversation.agents.deployed.protocols.a2a import A2aProtocol
from evalctl.conversation.agents.deployed.protocols.chat import ChatProtocol
from evalctl.conversation.agents.deployed.protocols.openai import CompletionsProtocol, ResponsesProtocol


class AgentProtocol(Protocol):
    """One conversation in one protocol."""

    async def turn(self, message: str) -> str:
        """What the agent says to this. The client's `message` and `messages` have it already."""


PROTOCOLS: dict[str, Callable[[TrialClient], AgentProtocol]] = {
    "chat": ChatProtocol,
    "openai": CompletionsProtocol,
    "responses": ResponsesProtocol,
    "a2a": A2aProtocol,
}
