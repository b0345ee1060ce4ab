"""The verb `scorer add`."""

from typing import Any

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.cli.verbs.case_add import EDITING_CODES, OWN_SUITE, validate_command
from evalctl.contract.param import flag
from evalctl.runs.names import safe_id
from evalctl.suites.option_values import whole_number


def _handle(invocation: Invocation, suite: str, **flags: Any) -> Answer:
    from evalctl.workflows.authoring.add import add_scorer
    from evalctl.workspace.authoring.scorers import ScorerFlags

    data, notices = add_scorer(suite, ScorerFlags(**flags))
    return Answer(
        data=data, notices=notices, commands=[validate_command(suite)], drawn_by="authoring:show_scorer"
    )


VERB = Verb(
    name="scorer add",
    summary="Add a scorer to a workspace suite.",
    details="A suite that lists no scorer has every one that reads `expect`. Otherwise, just those listed.",
    params=(
        OWN_SUITE,
        flag(
            "--name",
            value="NAME",
            required=True,
            help="tests, command, or a scorer that reads `expect`, such as contains or exit-code.",
        ),
        flag("--required", help="A case must pass it. This is the default."),
        flag("--advisory", help="Record its verdict, and fail no case on it."),
        flag("--id", value="ID", parse=safe_id, help="Its name. `command` needs one."),
        flag(
            "--argv",
            value="ARGV",
            free_text=True,
            help="For tests and command: the command line, run without a shell.",
        ),
        flag(
            "--command",
            value="COMMAND",
            free_text=True,
            help="For tests and command: a shell command. Needs --shell.",
        ),
        flag("--shell", help="Run --command with /bin/sh."),
        flag(
            "--timeout",
            value="SECONDS",
            parse=whole_number,
            help="For tests and command: how long the program may take.",
        ),
        flag(
            "--protect",
            value="GLOB",
            repeats=True,
            help="For tests: files that the agent may not change, in place of the default list.",
        ),
        flag(
            "--also-protect",
            value="GLOB",
            repeats=True,
            help="For tests: the same, on top of the default list.",
        ),
        flag(
            "--output-regex",
            value="REGEX",
            free_text=True,
            help="For tests: what their output must hold, besides exit 0.",
        ),
    ),
    handle=_handle,
    data=("payloads.authoring:ScorerAddData",),
    codes=EDITING_CODES,
    mutates=True,
)
