"""The verb `import tau-bench`."""

from pathlib import Path

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line, path_word
from evalctl.contract.param import argument, flag


def _handle(
    invocation: Invocation, checkout: str, env: str, out: str, split: str = "test", force: bool = False
) -> Answer:
    from evalctl.workflows.authoring.tau_bench import import_tau_bench

    data = import_tau_bench(Path(checkout), env, split, Path(out), force)
    suite = path_word(out)
    consent = run_flags.acknowledgment_advice("if you trust the checkout's code")
    commands = [
        Command(command_line("validate", suite, "--json"), "Check its files."),
        Command(command_line("lint", suite, "--json"), f"Play each task's reference.{consent}"),
    ]
    return Answer(data=data, commands=commands, drawn_by="authoring:show_tau_bench")


VERB = Verb(
    name="import tau-bench",
    summary="Turn an environment of a tau-bench checkout into a domain.",
    details="It runs none of the checkout's code. The domain holds a copy of its tools, with their licence.",
    params=(
        argument("CHECKOUT", required=True, help="A checkout of sierra-research/tau-bench (version 1)."),
        flag(
            "--env",
            value="ENV",
            choices=("airline", "retail"),
            required=True,
            help="The environment: airline or retail.",
        ),
        flag("--split", value="SPLIT", help="Which list of tasks (default test)."),
        structs.replace(run_flags.OUT, required=True, help="The domain's directory."),
        flag("--force", help="Replace a domain that is in that directory."),
    ),
    handle=_handle,
    data=("payloads.imports:TauBenchData",),
    codes=(Code.SCHEMA_VIOLATION, Code.RUN_CONFLICT),
    mutates=True,
)
