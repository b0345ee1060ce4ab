"""The verb `suite list`."""

from evalctl.cli import flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.commands import Command, command_line, path_word


def _handle(invocation: Invocation) -> Answer:
    from evalctl.workflows.reading.suites import list_suites

    data, page = list_suites(invocation.paging)
    commands = [
        Command(command_line("validate", path_word(row.suite_dir), "--json"), "List this suite's problems.")
        for row in data.suites
        if row.problem
    ]
    if not data.total_count:
        commands = [Command("evalctl init --example freight --json", "Copy an example, to start from.")]
    return Answer(data=data, page=page, commands=commands, drawn_by="suites:show_suites")


VERB = Verb(
    name="suite list",
    summary="List the project's suites, and name the bundled examples.",
    details="It looks in evals/suites, in this directory and in the folders right in it. No code runs.",
    params=flags.PAGING,
    handle=_handle,
    data=("payloads.listing:SuiteList",),
)
