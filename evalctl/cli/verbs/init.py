from pathlib import Path

from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Param, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line
from evalctl.examples import EXAMPLES, SAMPLE
from evalctl.workflows.options import ACKNOWLEDGE_FLAG, is_acknowledged


def _handle(call: Call, example: str | None = None, force: bool = False) -> Answer:
    from evalctl.workflows.init import initialise

    data = initialise(example, force)
    # A suite is looked for as a path first, so a directory of the same name would win.
    suite = data.suite_dir if Path(data.suite).exists() else data.suite
    agent = f"{data.suite_dir}/agents/careful.py"
    commands = _for_domain(suite, agent) if agent in data.files else _for_workspace(suite)
    return Answer(data=data, commands=commands, show=drawn_by("listings:show_init", data))


def _for_domain(suite: str, agent: str) -> list[Command]:
    run = command_line("run", suite, "--agent", agent, "--user", "scripted", "--json")
    return [
        Command(command_line("lint", suite, "--json"), "Prove that every task can be solved."),
        Command(run, "Run its careful agent."),
    ]


def _for_workspace(suite: str) -> list[Command]:
    consent = "" if is_acknowledged(False) else f" Add {ACKNOWLEDGE_FLAG}, once you have read its suite.json."
    return [
        Command(command_line("validate", suite, "--json"), "Check its files."),
        Command(command_line("run", suite, "--json"), f"Run it.{consent}"),
    ]


VERB = Verb(
    name="init",
    summary="Write a sample suite, or any bundled example, into evals/suites.",
    details=f"With no --example it writes {SAMPLE}, and refuses an evals/ that holds more than runs.",
    params=(
        Param(
            field="example", names=("--example",), value="NAME", choices=EXAMPLES, help="The example to copy."
        ),
        Param(field="force", names=("--force",), help="Replace the suite of that name, and nothing else."),
    ),
    handle=_handle,
    data=("payloads.authoring:InitData",),
    codes=(Code.RUN_CONFLICT, Code.INIT_UNWRITABLE),
    mutates=True,
)
