from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.errors import bad_value
from evalctl.contract.param import Param


def _trial(flag: str, text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 10:
        return int(text)
    raise bad_value(
        flag, f'"{text}" is not the number of a trial.', f"They count from 0: write, say, {flag} 0."
    )


def _handle(
    call: Call,
    run: str,
    case: str,
    trial: int | None = None,
    listed: str | None = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> Answer:
    from evalctl.workflows.reading.show import show_trial

    shown = show_trial(run, case, trial, listed, limit, cursor)
    return Answer(
        data=shown.data,
        page=shown.page,
        commands=shown.commands,
        show=drawn_by("trial:show_trial", shown.data),
    )


VERB = Verb(
    name="show",
    summary="Show one trial: its conversation or its patch, its checks and what it changed.",
    details="It reads stored files and runs no code, so it also works while the run is going.",
    params=(
        Param(field="run", value="RUN", required=True, help="A run's id or its directory."),
        Param(field="case", value="CASE", required=True, help="The id of one of its cases."),
        Param(
            field="trial",
            names=("--trial",),
            value="N",
            parse=_trial,
            help="Which trial, from 0 (default: the first that did not pass, else 0).",
        ),
        Param(
            field="listed",
            names=("--list",),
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
