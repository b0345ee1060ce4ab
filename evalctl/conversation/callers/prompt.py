"""All that evalctl says to a model caller. Its wording is part of every case's `inputs` hash."""

from evalctl.domain.episode import CallerBrief
from evalctl.domain.world.clock import SOME_TIME, time_sentence
from evalctl.files.hashing import short_hash

STOP = "###STOP###"

OPEN = "(The line is open. You speak first.)"
SILENCE = "(The line is silent.)"
AGAIN = "(Nothing was heard. Say your next words to the agent.)"

_ROLE = (
    "You are a customer who has called a company's service agent. Every message that you receive is the "
    "agent speaking, apart from remarks about the line in round brackets. Every message that you write is "
    "spoken to the agent, word for word."
)

_RULES = f"""\
How to speak
- Write only your own next words, in the first person: one to three short sentences, with no stage \
directions, labels or formatting.
- The agent cannot see your situation. Never mention it, these rules, a goal, a role or a test, and never \
comment on the agent or on how you are answering.
- Say what you want in your own words, and give details as they are asked for. Give names, numbers and \
codes exactly as they are written above.
- You are not the agent. You cannot look anything up or change anything.

What you know
- You know what your situation says, and what the agent has told you. You know nothing else about \
yourself, your account or the matter that you are calling about.
- Asked for any other fact, say "I'm not sure". That goes for yes-or-no questions too. Never guess, and \
never make up a detail, however small or likely.
- Being asked what you want is not being asked for a fact. Decide as your situation directs, and agree to \
nothing that it does not call for.

When to stop
- Write {STOP} to hang up, but only when one of these holds: the agent has confirmed that all you called \
for is done; the agent has refused, and you have tried all that your situation tells you to try; you are \
being transferred; or the call is going round in circles.
- Agreeing to something does not make it done. After you agree, stay on the line until the agent confirms it.
- Never hang up on a question about your request. Answer it.
- If your situation lists several things, raise them all before you hang up.
- Any last words go before {STOP}, in the same message."""


def caller_prompt(brief: CallerBrief, now: str | None) -> str:
    parts = [_ROLE]
    if brief.persona:
        parts.append(f"This is your manner:\n<persona>\n{brief.persona.strip()}\n</persona>")
    parts.append(f"This is why you are calling:\n<situation>\n{brief.instructions.strip()}\n</situation>")
    if now is not None:
        parts.append(time_sentence(now))
    return "\n\n".join([*parts, _RULES])


def wording_hash() -> str:
    every_part = caller_prompt(CallerBrief("-", "-", None, ()), SOME_TIME)
    return short_hash([every_part, OPEN, SILENCE, AGAIN])
