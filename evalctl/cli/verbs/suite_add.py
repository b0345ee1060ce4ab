from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line
from evalctl.contract.param import Param
from evalctl.runs.names import safe_id


def _handle(
    call: Call,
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
        show=drawn_by("authoring:show_suite", data),
    )


VERB = Verb(
    name="suite add",
    summary="Create an empty workspace suite in evals/suites.",
    params=(
        Param(field="name", value="NAME", required=True, parse=safe_id, help="The suite's name."),
        Param(
            field="runner_argv",
            names=("--runner-argv",),
            value="ARGV",
            free_text=True,
            help="The agent's command line. It is split as a shell would, and run without one.",
        ),
        Param(
            field="runner_command",
            names=("--runner-command",),
            value="COMMAND",
            free_text=True,
            help="The agent as a shell command. Needs --shell.",
        ),
        Param(field="shell", names=("--shell",), help="Run --runner-command with /bin/sh."),
        Param(
            field="hide_expect",
            names=("--hide-expect",),
            help="Keep each case's expect, hidden and solution from the runner.",
        ),
    ),
    handle=_handle,
    data=("payloads.authoring:SuiteAddData",),
    codes=(Code.RUN_CONFLICT, Code.SCHEMA_VIOLATION, Code.INIT_UNWRITABLE),
    mutates=True,
)
