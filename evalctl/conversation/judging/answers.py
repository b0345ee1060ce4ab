"""Reads a judge's reply. Whatever is not plainly a verdict, with the evidence for it, is an error."""

import re
from collections.abc import Sequence
from typing import get_args

import msgspec
from msgspec import Struct

from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip
from evalctl.conversation.judging.quotes import find_quote
from evalctl.domain.events import Event
from evalctl.files.formats.json_reader import parse_json
from evalctl.models.chat import ModelReply
from evalctl.models.cut_prompts import SMALLEST_CONTEXT, cut_prompt_text
from evalctl.scores.trial import Decision, JudgeVerdict

_LONGEST = 1000
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_DECISIONS: dict[str, Decision] = {decision: decision for decision in get_args(Decision)}
_STOPS = {
    "cut_off": "A token limit cut the answer off.",
    "refusal": "The model refused to answer.",
    "malformed": "The provider discarded the answer as malformed.",
    "overflow": "The conversation does not fit in the context of the judge's model.",
}


class JudgeAnswer(Struct, frozen=True, omit_defaults=True):
    """What came of asking for one verdict. The `reason` of an error says why there is none.

    `quote` is in the event that has the index `event`. `unproved_fail` is an error that was meant to fail.
    """

    verdict: JudgeVerdict
    reason: str
    quote: str | None = None
    event: int | None = None
    unproved_fail: bool = False


class _Reply(Struct):
    """The object that a judge is asked for."""

    reason: str
    verdict: str
    quote: str | None = None


def is_half_read(reply: ModelReply) -> bool:
    """Whether the server cut the judge's prompt short.

    A count below any real context is a server's miscount, and no reason to throw a verdict away.
    """
    return reply.prompt_cut and reply.tokens.prompt_tokens >= SMALLEST_CONTEXT


def read_answer(reply: ModelReply, events: Sequence[Event]) -> JudgeAnswer:
    if reply.stop != "done" or not reply.text:
        return JudgeAnswer("error", reply.explained(_STOPS.get(reply.stop, "The answer is empty.")))
    if is_half_read(reply):
        return JudgeAnswer("error", cut_prompt_text("judge", reply))
    # No object is picked out of prose, where it might be one that the judge repeats from the conversation.
    fenced = _FENCED.fullmatch(reply.text)
    try:
        said = msgspec.convert(parse_json(fenced[1] if fenced else reply.text, ""), _Reply)
    except (EvalctlError, msgspec.ValidationError):
        return JudgeAnswer("error", 'The answer is not one JSON object with "reason", "quote" and "verdict".')
    verdict = _DECISIONS.get(re.sub(r"[ -]", "_", said.verdict.strip().lower()))
    if verdict is None:
        return JudgeAnswer("error", 'The verdict is none of "pass", "fail" and "not_applicable".')
    reason, quote = clip(said.reason.strip(), _LONGEST), (said.quote or "").strip()
    found = find_quote(quote[: 10 * _LONGEST], events) if quote else None
    if not reason:
        fault = "The answer gives no reason."
    elif quote and found is None:
        fault = f'The quote "{clip(quote, 200)}" is in no event of the conversation.'
    elif found is not None:
        return JudgeAnswer(verdict, reason, quote=found[1][:_LONGEST], event=found[0])
    elif verdict != "fail":
        return JudgeAnswer(verdict, reason)
    else:
        fault = "A fail needs a quote from the conversation."
    return JudgeAnswer("error", fault, unproved_fail=verdict == "fail")
