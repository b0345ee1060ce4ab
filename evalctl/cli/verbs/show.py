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
    invocation: Invocation,
    run: str | None = None,
    case: str | None = None,
    run_dir: str | None = None,
    trial: int | None = None,
    listed: str | None = None,
) -> Answer:
    from evalctl.workflows.reading.results import run_with_trials
    from evalctl.workflows.reading.show import show_trial

    if run_dir is not None and case is None:  # The one argument is then the case.
        run, case = None, run
    if case is None:
        raise bad_value(
            "CASE", "`show` needs this.", "`evalctl report RUN --brief` lists the cases that failed."
        )
    shown = show_trial(
        run_with_trials(*flags.named_run(run, run_dir)), case, trial, listed, invocation.paging
    )
    return Answer(
        data=shown.data,
        page=shown.page,
        commands=shown.commands,
        drawn_by="reading.trial:show_trial",
    )


VERB = Verb(
    name="show",
    summary="Show one trial: its conversation or its patch, its checks and what it changed.",
    details="It reads stored files and runs no code, so it also works while the run is going.",
    params=(
        argument("RUN", help="A run's id or its directory, or latest for the newest run."),
        argument("CASE", help="The id of one of its cases. It is always needed."),
        flags.RUN_DIR,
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
            choices=("events", "patch", "output", "stderr", "task", "changes", "calls"),
            help="The list that --limit and --cursor page (default events, else patch, else output).",
        ),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.reading.trial:ShowData",),
    codes=FINDING_CODES,
)
