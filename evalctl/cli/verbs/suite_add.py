"""The verb `suite add`."""

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line
from evalctl.contract.param import argument, flag
from evalctl.runs.names import safe_id


def _handle(
    invocation: Invocation,
    name: str,
    runner_argv: str | None = None,
    runner_command: str | None = None,
    shell: bool = False,
    hide_expect: bool = False,
) -> Answer:
    from evalctl.workflows.authoring.add import add_suite

    data = add_suite(name, runner_argv, runner_command, shell, hide_expect)
    rationale = f"Put a fixture in {data.suite_dir}/fixtures, and see how to add a case for it."
    return Answer(
        data=data,
        commands=[Command(command_line("case", "add", "--help"), rationale)],
        drawn_by="authoring:show_suite",
    )


VERB = Verb(
    name="suite add",
    summary="Create an empty workspace suite in evals/suites.",
    params=(
        argument("NAME", required=True, parse=safe_id, help="The suite's name."),
        flag(
            "--runner-argv",
            value="ARGV",
            free_text=True,
            help="The agent's command line. It is split as a shell would, and run without one.",
        ),
        flag(
            "--runner-command",
            value="COMMAND",
            free_text=True,
            help="The agent as a shell command. Needs --shell.",
        ),
        flag("--shell", help="Run --runner-command with /bin/sh."),
        flag("--hide-expect", help="Keep each case's expect, hidden and solution from the runner."),
    ),
    handle=_handle,
    data=("payloads.authoring:SuiteAddData",),
    codes=(Code.RUN_CONFLICT, Code.SCHEMA_VIOLATION, Code.INIT_UNWRITABLE),
    mutates=True,
)
