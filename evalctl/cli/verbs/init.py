from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Param, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line
from evalctl.examples import EXAMPLES


def _handle(call: Call, example: str, force: bool = False) -> Answer:
    from evalctl.workflows.init import copy_example

    data = copy_example(example, force)
    agent = f"{data.suite_dir}/agents/careful.py"
    return Answer(
        data=data,
        commands=[
            Command(command_line("lint", example, "--json"), "Prove that every task can be solved."),
            Command(
                command_line("run", example, "--agent", agent, "--user", "scripted", "--json"),
                "Run its careful agent.",
            ),
        ],
        show=drawn_by("listings:show_init", data),
    )


VERB = Verb(
    name="init",
    summary="Copy an example suite into evals/suites.",
    params=(
        Param(
            field="example",
            names=("--example",),
            value="NAME",
            choices=EXAMPLES,
            required=True,
            help="The example to copy.",
        ),
        Param(field="force", names=("--force",), help="Replace the suite of that name, and nothing else."),
    ),
    handle=_handle,
    data=("payloads.authoring:InitData",),
    codes=(Code.RUN_CONFLICT, Code.INIT_UNWRITABLE),
    mutates=True,
)
