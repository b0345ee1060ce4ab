"""A runner's or a scorer's program, from the flags that give it."""

from typing import Any

from evalctl.contract.errors import bad_value
from evalctl.workspace.runners.command_line import split_command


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
    return {"argv": split_command(argv_flag, argv, usage), "shell": False}
