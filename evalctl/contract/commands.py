"""Commands offered to the caller, quoted so that they run as pasted."""

import shlex

from msgspec import Struct


class Command(Struct, frozen=True):
    command: str
    rationale: str


def command_line(*words: object) -> str:
    return shlex.join(["evalctl", *map(str, words)])


def flag_words(flag: str, value: object) -> tuple[str, ...]:
    """A flag with its value, joined by `=` where the value would otherwise read as a flag."""
    text = str(value)
    return (f"{flag}={text}",) if text.startswith("-") else (flag, text)
