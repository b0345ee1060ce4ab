"""The agent that is a bare model, for which evalctl runs the tool loop."""

import json
from collections.abc import Sequence

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.conversation.agents.lost_turns import OVERFLOW, PROMPT_CUT, UPDATES_HIDDEN
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.conversation.trials.model_side import ModelSide
from evalctl.conversation.trials.sides import MAX_ROUNDS, Agent, Agents
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.files.hashing import canonical_json
from evalctl.models.chat import (
    ChatMessage,
    ChatRequest,
    ChatTool,
    Effort,
    ModelReply,
    ToolMessage,
    ToolOutput,
    ToolUse,
    UserMessage,
)
from evalctl.models.cut_prompts import cut_prompt_text
from evalctl.models.dialogue import Dialogue, byte_size, trial_allowance
from evalctl.models.model import Model

# Thinking counts towards it.
MAX_TOKENS = 8192
_MAX_TOKENS_AT = {"high": 16_384, "xhigh": 32_000, "max": 32_000}

_STOPS = {
    "cut_off": "The model's reply was cut off by a token limit, and no call in it was run.",
    "refusal": "The model refused to answer.",
    "malformed": "The provider discarded the model's reply as malformed, and no call in it was run.",
    OVERFLOW: "The conversation does not fit in the model's context.",
}
_HIDDEN = (
    "The server would not show what the model says between tool calls, so no rule saw that. "
    "Use a server that passes on Anthropic's beta for thinking updates."
)


class ModelAgent(Agent):
    """A model that plays the agent in one trial."""

    is_replayable = True

    def __init__(self, side: ModelSide, dialogue: Dialogue, live: LiveTrial) -> None:
        self._side, self._dialogue, self._live = side, dialogue, live

    async def reply(self, message: str) -> str | None:
        prompt: ChatMessage = UserMessage(message)
        for _ in range(MAX_ROUNDS):
            reply = await self._side.ask(self._dialogue, prompt)
            self._note_faults(reply)
            if reply.stop == "done" and not (reply.text or reply.calls) and isinstance(prompt, UserMessage):
                self._live.note("agent", "empty", "The model answered with no words and no call.")
            if not reply.calls:
                return reply.text
            if reply.text:
                self._live.say(reply.text)
            outputs = [await self._run(call, same_batch=index > 0) for index, call in enumerate(reply.calls)]
            prompt = ToolMessage(tuple(outputs))
            if self._live.episode.ended:
                return None
        self._live.note("agent", "round_limit", f"The turn was ended after {MAX_ROUNDS} rounds of calls.")
        self._dialogue.add(prompt)
        self._dialogue.add(ModelReply())
        return None

    def _note_faults(self, reply: ModelReply) -> None:
        if reply.prompt_cut:
            self._live.note_once("agent", PROMPT_CUT, cut_prompt_text("agent", reply))
        if reply.updates_hidden:
            self._live.note_once("agent", UPDATES_HIDDEN, _HIDDEN)
        if reply.stop in _STOPS:
            self._live.note("agent", reply.stop, reply.explained(_STOPS[reply.stop]))
        if reply.stop == OVERFLOW:  # So would every later turn. The note fails the trial.
            raise SideFailed(Code.AGENT_FAILED, reply.explained(_STOPS[OVERFLOW]))

    async def _run(self, call: ToolUse, *, same_batch: bool) -> ToolOutput:
        result = await self._live.acall(call.name, call.arguments, same_batch=same_batch)
        text = json.dumps(result.result, ensure_ascii=False) if result.ok else f"Error: {result.error}"
        return ToolOutput(call.id, result.ok, text)


class ModelAgents(ModelSide, Agents):
    """A model that plays the agent, for a whole run."""

    role, flag, unavailable, failed = "agent", "--agent", Code.AGENT_UNAVAILABLE, Code.AGENT_FAILED

    def __init__(
        self,
        model: Model,
        domain: Domain,
        tasks: Sequence[Task],
        effort: Effort | None,
        max_tokens: int | None,
    ) -> None:
        tools = [
            ChatTool(t.name, t.description, {"type": "object"} | t.input_schema) for t in domain.tool_schemas
        ]
        turns = max(map(domain.compiled.max_turns, tasks), default=1)
        prompt = max((byte_size(domain.start(task).system) for task in tasks), default=0)
        most = min(MAX_ROUNDS * turns, MAX_ROUNDS + 4 * turns)
        opening_bytes = prompt + len(canonical_json(tools))
        limit = max_tokens or _MAX_TOKENS_AT.get(effort or "", MAX_TOKENS)
        super().__init__(
            model, trial_allowance(model.price, opening_bytes, limit, usual=2 * turns + 4, most=most)
        )
        self._request = ChatRequest(tools=tools, max_tokens=limit, effort=effort)
        settings = (("--effort", effort), ("--max-tokens", max_tokens))
        flags = (*self.participant.flags, *((flag, str(value)) for flag, value in settings if value))
        self.participant = structs.replace(
            self.participant, effort=effort, max_tokens=max_tokens, flags=flags
        )

    def open(self, live: LiveTrial) -> ModelAgent:
        opening = structs.replace(self._request, system=live.episode.system)
        return ModelAgent(self, Dialogue(self.model, opening, self.allowance, self.role, live), live)
