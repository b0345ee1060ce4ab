"""The system prompt that an agent is offered. Its wording is part of every case's `inputs` hash."""

import json
from typing import Any

from evalctl.domain.world.clock import time_sentence

ROLE = (
    "You are a customer service agent, in conversation with a caller. Follow the policy below. "
    "Use your tools to look up facts and to make changes, and never claim a fact or a change that "
    "they have not confirmed. The caller reads everything that you write, and sees no tool calls or results."
)


def system_prompt(policy: str, now: str | None, context: Any) -> str:
    parts = [ROLE, f"<policy>\n{policy.strip()}\n</policy>"]
    if now is not None:
        parts.append(time_sentence(now))
    if context is not None:
        text = context if isinstance(context, str) else json.dumps(context, indent=2, ensure_ascii=False)
        parts.append(f"You know this as the conversation starts:\n<context>\n{text}\n</context>")
    return "\n\n".join(parts)
