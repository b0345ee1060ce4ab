"""The verb `leaderboard`."""

from typing import TYPE_CHECKING, Any

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.code_groups import DASK_CODES, FINDING_CODES, OPENING_CODES
from evalctl.cli.long_runs.handler import DETACHED_DATA, LongHandler
from evalctl.cli.outcome import EXITS, progress_bar
from evalctl.cli.verb import Answer, FailedGates, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command, command_line
from evalctl.contract.errors import Notice, with_resume_command
from evalctl.contract.param import flag
from evalctl.suites.options import RunOptions, SelectionOptions
from evalctl.workflows.kinds import KIND_OPTIONS

if TYPE_CHECKING:
    from evalctl.workflows.leaderboard.board import FinishedBoard
    from evalctl.workflows.leaderboard.prepare import PreparedBoard
    from evalctl.workflows.running.run import OnStart

_LEADERS = 3
_SHARED = (*run_flags.of(SelectionOptions), *run_flags.ATTEMPTS, *run_flags.GATES)
# The models file says who takes part.
_IN_THE_FILE = (
    "user_model",
    *(field for field, each in KIND_OPTIONS.items() if each.in_models_file),
)
_HELP = {
    "user": "The caller of every agent, in place of the models file's.",
    "trials": "Trials of each case (default: the models file's k, else 4).",
    "max_cost": "Make no more model calls once the board has cost this much, earlier attempts included.",
    "baseline": "Compare every agent with this run of the suite: an id, a path, or latest.",
    "agent_headers": "A header for every row whose agent is a URL, as 'Name: value' or 'Name: env:VARIABLE'.",
}


def _handle(
    invocation: Invocation,
    on_start: "OnStart",
    suite: str,
    models: str,
    dry_run: bool = False,
    no_resume: bool = False,
    **given: Any,
) -> Answer:
    from evalctl.workflows.leaderboard.prepare import prepare_board

    prepared_board = prepare_board(suite, models, RunOptions.from_values(given))
    if latest := prepared_board.latest_id:  # An offered command keeps to the same baseline.
        invocation = structs.replace(invocation, given=invocation.given | {"baseline": (latest,)})
    return (
        _plan(invocation, prepared_board, no_resume)
        if dry_run
        else _run(invocation, prepared_board, on_start, no_resume)
    )


def _plan(invocation: Invocation, prepared_board: "PreparedBoard", afresh: bool) -> Answer:
    from evalctl.workflows.leaderboard.plan import plan_board

    plan = plan_board(prepared_board, afresh=afresh)
    blocked = [Notice(Code.PLAN_BLOCKED, f"{row.label}: {row.reason}") for row in plan.rows if row.reason]
    return Answer(
        data=plan,
        notices=[*prepared_board.runs[0].notices, *blocked],
        commands=[Command(invocation.again(dry_run=None), "Carry out this plan." + _to_add(prepared_board))],
        drawn_by="running.leaderboard:show_board_plan",
    )


def _run(
    invocation: Invocation, prepared_board: "PreparedBoard", on_start: "OnStart", afresh: bool
) -> Answer:
    from evalctl.payloads.running.leaderboard import LeaderboardData
    from evalctl.suites.definition import require_acknowledgment
    from evalctl.workflows.leaderboard import board

    standing: list[Notice] = []
    for row in prepared_board.runs:
        standing = require_acknowledgment(row.definition, row.options, starts_agent=True)
    board.require_ready(prepared_board, afresh=afresh)
    again = invocation.again(no_resume=None)
    with with_resume_command(lambda: again):
        finished = board.run_board(prepared_board, progress_bar(invocation), on_start, again, afresh=afresh)
    data = LeaderboardData(**structs.asdict(finished.board), files=finished.files)
    failed = {f"{row.label}: {gate.name}": gate.detail for row in data.rows for gate in row.failed_gates}
    exit = EXITS[data.outcome]
    return Answer(
        data=data,
        notices=[*prepared_board.runs[0].notices, *standing, *finished.notices],
        commands=[*_resume(invocation, prepared_board, finished), *_triage(finished)],
        exit=exit,
        failed_gates=FailedGates("eval failure", failed) if exit is Exit.GATE else None,
        drawn_by="running.leaderboard:show_board",
    )


def _resume(
    invocation: Invocation, prepared_board: "PreparedBoard", finished: "FinishedBoard"
) -> list[Command]:
    from evalctl.workflows.leaderboard.stored import spent_on_all
    from evalctl.workflows.offers import raised_cap

    if finished.board.outcome != "incomplete":
        return []
    cap, advice = raised_cap(prepared_board.max_cost, spent_on_all(prepared_board))
    line = invocation.again(no_resume=None, **({"max_cost": cap} if cap else {}))
    return [Command(line, f"Attempt just the trials that have no grade.{advice}{_to_add(prepared_board)}")]


def _to_add(prepared_board: "PreparedBoard") -> str:
    from evalctl.workflows.offers import missing_flags_advice

    return max((missing_flags_advice(each.record, each.options) for each in prepared_board.runs), key=len)


def _triage(finished: "FinishedBoard") -> list[Command]:
    leaders = [row for row in finished.board.rows if row.rank][:_LEADERS]
    return [
        Command(
            command_line("triage", row.run_id, "--json"),
            f'Before you choose, see whether the failures of "{row.label}" are its own.',
        )
        for row in leaders
        if row.scores and row.scores.failed_trials
    ]


VERB = Verb(
    name="leaderboard",
    summary="Run several agents on one suite, and rank them beside an agent that does nothing.",
    details=(
        "Each row is an ordinary run, so repeating the command reuses finished rows and resumes the rest. "
        "A board with a row that could not be finished exits 4. Gates that are given hold for every "
        "agent, and one that fails exits 6."
    ),
    params=(
        structs.replace(run_flags.SUITE, required=True),
        flag(
            "--models",
            "-m",
            value="FILE",
            required=True,
            help="A YAML file: {user?, k?, models: [{label, agent|runner|runner_argv, model?, overlay?}]}.",
        ),
        structs.replace(run_flags.OUT, help="Where the board goes (default evals/leaderboards/SUITE)."),
        flag("--dry-run", help="Show the plan and its cost, and change nothing."),
        flag("--no-resume", help="Run every row again. The stored runs are kept under other ids."),
        *(
            structs.replace(param, help=_HELP.get(param.field, param.help))
            for param in _SHARED
            if param.field not in _IN_THE_FILE
        ),
        *run_flags.LONG_RUNS,
        run_flags.ACKNOWLEDGE,
    ),
    handle=LongHandler(_handle),
    data=(
        "payloads.running.leaderboard:LeaderboardData",
        "payloads.running.leaderboard:BoardPlan",
        DETACHED_DATA,
    ),
    data_with={"dry_run": "BoardPlan", "detach": "DetachedData"},
    codes=(
        *OPENING_CODES,
        *DASK_CODES,
        *FINDING_CODES,
        Code.RUN_IN_FLIGHT,
        Code.EVENTS_FAILED,
        Code.GATE_POWERLESS,
        Code.BASELINE_UNHASHED,
        Code.UNACKNOWLEDGED,
        Code.AGENT_UNAVAILABLE,
        Code.CALLER_UNAVAILABLE,
        Code.JUDGE_UNAVAILABLE,
        Code.SANDBOX_UNAVAILABLE,
        Code.SCORER_FAILED,
        Code.RUN_BUSY,
        Code.RUN_CONFLICT,
        Code.UNSANDBOXED_RUNNER,
        Code.JUDGED_NOT_GRADED,
        Code.RUN_INCOMPLETE,
        Code.RUN_REUSED,
        Code.RUNNER_ALWAYS_FAILS,
        Code.RUNS_SET_ASIDE,
        Code.PLAN_BLOCKED,
    ),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    paid=True,
)
