"""The verb `cancel`."""

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.param import flag
from evalctl.suites.option_values import seconds

_DEFAULT_SECONDS = 30


def _handle(
    invocation: Invocation,
    watched: str | None = None,
    run_dir: str | None = None,
    timeout: float = _DEFAULT_SECONDS,
) -> Answer:
    from evalctl.cli.long_runs.ending import read_ending
    from evalctl.payloads.running.state import CancelData
    from evalctl.workflows.watching.finding import find_watched, live_board_of
    from evalctl.workflows.watching.status import run_status, way_to_resume
    from evalctl.workflows.watching.waiting import cancel

    named = find_watched(*flags.named_run(watched, run_dir))
    run = live_board_of(named) or named
    cancelled = cancel(run, timeout)
    status = run_status(run, invocation.paging)[0]
    offer = Command(status.recommended_action.command, status.recommended_action.rationale)
    failure = ending.failure if (ending := read_ending(run)) else None
    if failure and failure.resume_command and status.state != "running":
        offer = way_to_resume(run, failure.resume_command)
    commands = [offer] if run.path.exists() else []  # `serve` keeps no run that had no session.
    data = CancelData(
        run_id=run.id, run_dir=str(run.path), cancelled=cancelled, state=status.state, trials=status.trials
    )
    return Answer(data=data, commands=commands, drawn_by="running.watching:show_cancel")


VERB = Verb(
    name="cancel",
    summary="Stop a run, a probe or a leaderboard as Ctrl-C would, so that it can be resumed.",
    details=(
        "It returns once the run has stopped. One that is not running is left as it is, with exit 0. "
        "A row of a leaderboard stands for the whole board."
    ),
    params=(
        flags.WATCHED,
        flags.RUN_DIR,
        flag(
            "--timeout",
            value="SECONDS",
            parse=seconds,
            help=f"How long to wait for the run to stop (default {_DEFAULT_SECONDS}).",
        ),
    ),
    handle=_handle,
    data=("payloads.running.state:CancelData",),
    codes=(*FINDING_CODES, Code.RUN_BUSY, Code.STILL_RUNNING),
    mutates=True,
)
