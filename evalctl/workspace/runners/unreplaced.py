"""The variables in an `argv` that neither evalctl nor a shell replaces, which a program gets as written."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from evalctl.contract.suggest import suggestion
from evalctl.workspace.runners.command_line import PATH_VARIABLES, TASK_ARGUMENT, TASK_VARIABLE

OF_RUNNERS = (*PATH_VARIABLES, TASK_VARIABLE, "EVALCTL_USAGE_FILE", "EVALCTL_ARTIFACTS_DIR")
OF_SCORERS = (*PATH_VARIABLES, "EVALCTL_TEST_REPORT")

_MENTION = re.compile(r"\$(EVALCTL_\w+)|\$\{(EVALCTL_\w+)[^}]*\}")
_SHELLS = ("sh", "ash", "bash", "dash", "fish", "ksh", "zsh")


def unreplaced(argv: Sequence[object], names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The index of each such word, with the fault and its fix. `names` are the program's variables."""
    anywhere = tuple(f"${name}" for name in names if name != TASK_VARIABLE)
    for index, word in enumerate(_before_script(argv)):
        if TASK_VARIABLE in names and TASK_ARGUMENT.fullmatch(word):
            continue
        for found in _MENTION.finditer(word):
            if not found[0].startswith(anywhere):
                fix = _fix(found[1] or found[2], names)
                yield index, f"{found[0]} is passed on as it is written, since no shell reads it. {fix}"


def _before_script(argv: Sequence[object]) -> Iterator[str]:
    """The words up to the `-c` of a shell, which replaces what follows itself."""
    has_shell = False
    for word in map(str, argv):
        if has_shell and re.fullmatch("-[a-z]*c[a-z]*", word):
            return
        has_shell |= posixpath.basename(word) in _SHELLS
        yield word


def _fix(name: str, names: Sequence[str]) -> str:
    if name not in names:
        return f"evalctl replaces no such variable for this program.{suggestion(name, names)}"
    if name == TASK_VARIABLE:
        return f"Write ${name} as a word of its own, or as --flag=${name}."
    return f"Write ${name}, with no braces."
