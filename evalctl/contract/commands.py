"""Commands offered to the caller, quoted so that they run as pasted."""

import shlex
from collections.abc import Iterable

from msgspec import Struct

# Words that mean something to a shell, and are plain arguments to a program that is started without one.
_SHELL_OPERATORS = ("&&", "||", "|", ";", ">", ">>", "2>&1", "&")
_FIND_ACTIONS = ("-exec", "-execdir")


class Command(Struct, frozen=True):
    """A command to run next, and the reason to run it."""

    command: str
    rationale: str


def command_line(*words: object) -> str:
    return shlex.join(["evalctl", *map(str, words)])


def shell_operator(words: Iterable[object]) -> str | None:
    """The first word that was meant for a shell. The `;` that ends `find -exec` is an argument."""
    is_in_action = False
    for word in words:
        if word in _SHELL_OPERATORS and not (word == ";" and is_in_action):
            return str(word)
        is_in_action = word in _FIND_ACTIONS or (is_in_action and word not in (";", "+"))
    return None


def without_json_flag(command: str) -> str:
    """Without the closing request for JSON, which stands before `--` if an argument begins with a dash."""
    if " --json -- " in command and "--" in (words := shlex.split(command)):
        end = words.index("--")
        return f"{without_json_flag(shlex.join(words[:end]))} {shlex.join(words[end:])}"
    return command.removesuffix(" --json").removesuffix(" --format json")


def path_word(path: str) -> str:
    """A path that cannot be read as a flag."""
    return f"./{path}" if path.startswith("-") else path


def flag_words(flag: str, value: object) -> tuple[str, ...]:
    """A flag with its value, joined by `=` where the value would otherwise read as a flag."""
    text = str(value)
    return (f"{flag}={text}",) if text.startswith("-") else (flag, text)
