"""Commands offered to the caller, quoted so that they run as pasted."""

import shlex

from msgspec import Struct

# Words that mean something to a shell, and are plain arguments to a program that is started without one.
SHELL_OPERATORS = ("&&", "||", "|", ";", ">", ">>", "2>&1", "&")


class Command(Struct, frozen=True):
    """A command to run next, and the reason to run it."""

    command: str
    rationale: str


def command_line(*words: object) -> str:
    return shlex.join(["evalctl", *map(str, words)])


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
