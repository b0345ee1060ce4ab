"""A model that plays the caller from the task's persona and instructions."""

import re
from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.conversation.agents.lost_turns import PROMPT_CUT
from evalctl.conversation.callers import prompt
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.conversation.trials.model_side import ModelSide
from evalctl.conversation.trials.sides import Caller, CallerLine, Callers
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.models.chat import ChatRequest, ModelReply, UserMessage
from evalctl.models.cut_prompts import cut_prompt_text
from evalctl.models.dialogue import Dialogue, byte_size, trial_allowance
from evalctl.models.model import Model

# Thinking counts towards it.
MAX_TOKENS = 4096

# Models set the token in bold or in code, and miscount its hashes.
_STOP = re.compile(r"[*`]{,3}#{2,6} ?STOP ?#{2,6}[*`]{,3}", re.IGNORECASE)


class ModelCaller(Caller):
    """A model that plays the caller in one trial."""

    def __init__(self, side: ModelSide, dialogue: Dialogue, live: LiveTrial) -> None:
        self._side, self._dialogue, self._live = side, dialogue, live

    async def speak(self, heard: str | None) -> CallerLine | None:
        opening = self._live.episode.brief.opening
        first_cue = "\n\n".join(self._live.said) or prompt.OPEN  # The agent's greeting, if it has one.
        if heard is None and opening:
            self._dialogue.add(UserMessage(first_cue))
            self._dialogue.add(ModelReply(text=opening))
            return CallerLine(opening)
        for cue in (first_cue if heard is None else heard or prompt.SILENCE, prompt.AGAIN):
            reply = await self._side.ask(self._dialogue, UserMessage(cue))
            text = " ".join(filter(None, map(str.strip, _STOP.split(reply.text))))
            stops = _STOP.search(reply.text) is not None
            if reply.prompt_cut:
                self._live.note_once("caller", PROMPT_CUT, cut_prompt_text("caller", reply), ahead=1)
            if reply.stop == "overflow":
                too_long = "The conversation does not fit in the context of the caller's model."
                raise SideFailed(Code.CALLER_FAILED, reply.explained(too_long))
            if reply.stop in ("refusal", "malformed"):
                self._live.note("caller", reply.stop, reply.explained("Its line was withheld."), ahead=1)
                cause = "refused to play its part"
            elif any(map(str.isalnum, text)):
                if reply.stop == "cut_off":
                    self._live.note("caller", "cut_off", "The line was cut off by a token limit.", ahead=1)
                return CallerLine(text, last=stops, improvised=True)
            elif stops and heard is not None:
                return None
            else:
                # An agent that was never spoken to would pass every task in which it must do nothing.
                cause = "hung up before it had spoken" if stops else "said nothing"
        raise SideFailed(Code.CALLER_FAILED, f"The caller's model was asked twice, and {cause}.")


class ModelCallers(ModelSide, Callers):
    """A model that plays the caller, for a whole run."""

    role, flag, unavailable, failed = "caller", "--user", Code.CALLER_UNAVAILABLE, Code.CALLER_FAILED

    def __init__(self, model: Model, domain: Domain, tasks: Sequence[Task]) -> None:
        turns = max(map(domain.compiled.max_turns, tasks), default=1)
        prompts = (prompt.caller_prompt(episode.brief, episode.now) for episode in map(domain.start, tasks))
        opening_bytes = max(map(byte_size, prompts), default=0)
        super().__init__(
            model, trial_allowance(model.price, opening_bytes, MAX_TOKENS, usual=turns + 2, most=2 * turns)
        )

    def open(self, live: LiveTrial) -> ModelCaller:
        episode = live.episode
        opening = ChatRequest(system=prompt.caller_prompt(episode.brief, episode.now), max_tokens=MAX_TOKENS)
        return ModelCaller(self, Dialogue(self.model, opening, self.allowance, self.role, live), live)
