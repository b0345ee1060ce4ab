"""The command line and the environment of a runner or a scorer."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.errors import bad_value
from evalctl.files.formats.json_reader import loads
from evalctl.files.shape import Flaw
from evalctl.workspace.spec.formats import Program, Runner

_IN_SUITE = re.compile(r"""\$\{?EVALCTL_SUITE_DIR\}?["']?/([^\s"';|&<>():]+)""")
TASK_VARIABLE = "EVALCTL_TASK"
_NAMES_TASK = re.compile(rf"\$\{{?{TASK_VARIABLE}\b")
TASK_ARGUMENT = re.compile(rf"(-[\w-]+=)?\${TASK_VARIABLE}")
_UNFORESEEABLE = (".", "source", "eval", "if", "case", "for", "while", "until", "alias", "function", "(", "{")


class ProgramPaths(Struct, frozen=True, kw_only=True):
    """Where a program finds things. Each is the variable `EVALCTL_<NAME>`."""

    case_file: str
    workspace: str
    output_file: str
    task_file: str
    diff_file: str
    suite_dir: str

    @property
    def folder(self) -> str:
        """The program's own, which holds all of these. It can write there in any sandbox."""
        return self.workspace.rpartition("/")[0]

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(lambda match: getattr(self, match[1].lower()), text)

    def expand_values(self, env: Mapping[str, str]) -> dict[str, str]:
        return {name: self.expand(value) for name, value in env.items()}

    def argv(self, program: Program, variables: Mapping[str, str]) -> tuple[str, ...]:
        """Those of `variables` that are named `EVALCTL_*` are replaced too."""
        given = ("/bin/sh", "-c", program.command) if program.shell else program.argv
        words = [self.expand(str(word)) for word in given]
        for name in sorted(variables, key=len, reverse=True):
            if name.startswith("EVALCTL_"):
                words = [word.replace(f"${name}", variables[name]) for word in words]
        return tuple(words)

    def environment(self, runner: Runner) -> dict[str, str]:
        allowed = {name: os.environ[name] for name in runner.env_allowlist if name in os.environ}
        ours = dict(zip(PATH_VARIABLES, structs.astuple(self), strict=True))
        return allowed | ours | {"GIT_CEILING_DIRECTORIES": self.folder}


PATH_VARIABLES = [f"EVALCTL_{name.upper()}" for name in ProgramPaths.__struct_fields__]
_VARIABLE = re.compile(rf"\$EVALCTL_({'|'.join(ProgramPaths.__struct_fields__).upper()})")


def asks_for_task(runner: Runner) -> bool:
    """Whether its command has `$EVALCTL_TASK`, and its suite inherits no variable of that name."""
    words = (runner.command, *map(str, runner.argv))
    return TASK_VARIABLE not in runner.env_allowlist and any(map(_NAMES_TASK.search, words))


def task_argument(content: bytes) -> str:
    """A space goes before a dash, or a suite could give flags to a runner that has the invoker's key."""
    task = os.fsdecode(content.replace(b"\0", b""))
    return f" {task}" if task.startswith("-") else task


def with_task(argv: Sequence[str], task: str) -> tuple[str, ...]:
    """Only a whole argument, or a flag's value, is replaced. In a longer text a shell could run the task."""
    found = (TASK_ARGUMENT.fullmatch(word) for word in argv)
    return tuple((match[1] or "") + task if match else word for word, match in zip(argv, found, strict=True))


def absolute_paths(program: Program) -> list[str]:
    """Those that a command names, as words, as flags' values or in a shell's script, but to write to."""
    texts = [program.command] if program.shell else map(str, program.argv)
    named: list[str] = []
    for text in texts:
        lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
        lexer.whitespace_split, words = True, [text]
        with suppress(ValueError):
            words += list(lexer)
        named += [re.sub(r"^[\w-]+=", "", word) for last, word in pairwise(["", *words]) if last[-1:] != ">"]
    return [path for path in dict.fromkeys(named) if path.startswith("/")]


def program_flaws(program: Program) -> Iterator[Flaw]:
    if program.argv and program.command:
        yield (), 'Give either "argv" or "command", not both.'
    elif program.shell and not program.command.strip():
        yield (), 'With "shell": true, give the command line as "command".'
    elif not program.shell and not program.argv:
        yield (), 'Give "argv", a list of words, or else "command" with "shell": true.'


def split_command(flag: str, text: str, usage: str) -> list[str]:
    """The words of a command line that was given as the value of a flag."""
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


def program_keys(argv: str | None, command: str | None, shell: bool, prefix: str = "--") -> dict[str, Any]:
    """A program's keys in suite.json, from its flags, which are `{prefix}argv` and `{prefix}command`."""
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


def words_of(program: Program) -> list[str]:
    """For a shell command this is a best guess."""
    try:
        return shlex.split(program.command) if program.shell else list(map(str, program.argv))
    except ValueError:
        return program.command.split()


def is_in_workspace(program: Program) -> bool:
    """Whether the file that `argv` starts is one of the workspace's."""
    first = str(program.argv[0]) if program.argv else ""
    return "/" in first and not first.startswith(("/", "$EVALCTL_SUITE_DIR"))


def programs_on_path(program: Program) -> Iterator[str]:
    """The programs that a shell command is sure to look for on PATH, up to where it may change that."""
    lexer = shlex.shlex(program.command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split, starts = True, True
    with suppress(ValueError):
        for word in lexer if not re.search(r"\|\||\(\s*\)|<<", program.command) else ():
            if "PATH=" in word.replace("PYTHONPATH=", "") or (starts and word in _UNFORESEEABLE):
                return
            if starts and re.fullmatch(r"\w[\w.+-]*", word):
                yield word
            starts = word in ("&&", ";", "|") or (starts and bool(re.match(r"\w+=", word)))


def suite_paths(program: Program) -> set[str]:
    """The paths that a program names under `$EVALCTL_SUITE_DIR`."""
    words = [*words_of(program), program.cwd if isinstance(program, Runner) else ""]
    named: set[str] = set()
    for word in words:
        rest = word.removeprefix("$EVALCTL_SUITE_DIR/")
        named.update([rest] if rest != word else _IN_SUITE.findall(word))
    return {posixpath.normpath(path) for path in named}
