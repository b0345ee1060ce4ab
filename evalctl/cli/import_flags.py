"""What `import git` and `import swe-bench` share: their flags and their answer."""

import re
from typing import TYPE_CHECKING

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.verb import Answer
from evalctl.contract.codes import Exit
from evalctl.contract.commands import Command, command_line, path_word
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.param import flag
from evalctl.suites.option_values import whole_number

if TYPE_CHECKING:
    from evalctl.payloads.imports import RepositoryImportData


def _variable(name: str, text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"((?!EVALCTL_)[A-Za-z_][A-Za-z0-9_]*)=(.*)", text, re.DOTALL)):
        raise bad_value(name, "this is not NAME=VALUE, or the name is evalctl's.", f"Write {name} TZ=UTC.")
    return match[1], match[2]


SUITE_FLAGS = (
    structs.replace(run_flags.OUT, required=True, help="The suite's directory."),
    flag(
        "--test-timeout", value="SECONDS", parse=whole_number, help="For one run of the tests (default 600)."
    ),
    flag("--setup", value="COMMAND", free_text=True, help="A shell command that prepares each fixture once."),
    flag("--env", value="NAME=VALUE", parse=_variable, repeats=True, help="A variable of every case."),
    flag("--force", help="Replace a workspace suite that is in that directory."),
)


def answer(
    data: "RepositoryImportData",
    notices: list[Notice],
    sandbox: str | None = None,
    *,
    needs_trust: bool = True,
) -> Answer:
    commands = []
    if data.suite_dir is not None:
        suite, confined = path_word(data.suite_dir), ("--sandbox", sandbox) if sandbox else ()
        consent = run_flags.acknowledgment_advice("if you trust the repository") if needs_trust else ""
        if data.pending_count:
            commands.append(Command(command_line("review", suite, "--json"), "Read each task."))
        lint = command_line("lint", suite, *confined, "--json")
        commands.append(Command(lint, f"Prove that each case can be passed.{consent}"))
    exit = Exit.OK if data.case_count else Exit.GATE
    return Answer(data=data, notices=notices, commands=commands, exit=exit, drawn_by="authoring:show_import")
