"""A runner's or a scorer's program, from the flags that give it."""

import shlex
from contextlib import suppress
from typing import Any

from evalctl.contract.errors import bad_value
from evalctl.files.json_reader import loads


def program_keys(argv: str | None, command: str | None, shell: bool, prefix: str = "--") -> dict[str, Any]:
    """The flags are `prefix` followed by `argv` and by `command`."""
    argv_flag, command_flag = f"{prefix}argv", f"{prefix}command"
    usage = f"Write {argv_flag} 'python3 script.py', or {command_flag} 'make && ./check' --shell."
    if argv is not None and command is not None:
        raise bad_value(argv_flag, f"this cannot go with {command_flag}.", usage)
    if command is not None:
        if not shell:
            raise bad_value(command_flag, "this needs --shell.", usage)
        return {"command": command, "shell": True}
    if argv is None:
        raise bad_value(argv_flag, f"either this or {command_flag} is needed.", usage)
    if shell:
        raise bad_value("--shell", f"this goes with {command_flag}, and not with {argv_flag}.", usage)
    return {"argv": _words(argv_flag, argv, usage), "shell": False}


def _words(flag: str, text: str, usage: str) -> list[str]:
    with suppress(ValueError):
        if isinstance(loads(text), list):
            raise bad_value(flag, "this is a JSON list, and not a command line.", usage)
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise bad_value(flag, f"{str(error).lower()}.", usage) from None
    if not words or not words[0]:
        raise bad_value(flag, "this names no program.", usage)
    return words
