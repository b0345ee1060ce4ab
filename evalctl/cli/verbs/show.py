"""The verb `show`."""

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.errors import bad_value
from evalctl.contract.param import argument, flag


def _trial(name: str, text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 10:
        return int(text)
    raise bad_value(
        name, f'"{text}" is not the number of a trial.', f"They count from 0: write, say, {name} 0."
    )


def _handle(
    invocation: Invocation, run: str, case: str, trial: int | None = None, listed: str | None = None
) -> Answer:
    from evalctl.workflows.reading.show import show_trial

    shown = show_trial(run, case, trial, listed, invocation.paging)
    return Answer(
        data=shown.data,
        page=shown.page,
        commands=shown.commands,
        drawn_by="trial:show_trial",
    )


VERB = Verb(
    name="show",
    summary="Show one trial: its conversation or its patch, its checks and what it changed.",
    details="It reads stored files and runs no code, so it also works while the run is going.",
    params=(
        argument("RUN", required=True, help="A run's id or its directory, or latest for the newest run."),
        argument("CASE", required=True, help="The id of one of its cases."),
        flag(
            "--trial",
            value="N",
            parse=_trial,
            help="Which trial, from 0 (default: the first that did not pass, else 0).",
        ),
        flag(
            "--list",
            field="listed",
            value="LIST",
            choices=("events", "patch", "output", "stderr", "task", "changes"),
            help="The list that --limit and --cursor page (default events, else patch, else output).",
        ),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.trial:ShowData",),
    codes=FINDING_CODES,
)
