"""`status`: where a run or a whole leaderboard stands, and what to do next."""

import shlex
from collections.abc import Sequence

from msgspec import UNSET, structs

from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.paging import Page, Paging
from evalctl.payloads.running.state import Action, ReservationState, RowStatus, StatusData
from evalctl.runs.composite.board_directory import BoardDir
from evalctl.runs.directory import RunDir
from evalctl.runs.progress import Progress, RunState, TrialProgress, state_of
from evalctl.scores.cases import Case, CaseResult
from evalctl.suites.options import ACKNOWLEDGE_FLAG, RunOptions
from evalctl.workflows import offers
from evalctl.workflows.reading.report import case_row
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.watching.tally import held_since, seconds_left, tally_of, tally_of_row, usage_so_far
from evalctl.workspace.integrations.spool.records import queue_jobs, queued_cases, was_queued

_FAILING_NAMED = 20


def run_status(
    run: RunDir, paging: Paging, tasks: Sequence[str] = (), tags: Sequence[str] = ()
) -> tuple[StatusData, Page[CaseResult] | Page[str] | None]:
    """`tasks` and `tags` narrow the counts and the cases. All else is of the whole run."""
    state, selected = state_of(run), _selected(run, tasks, tags)
    if isinstance(run, BoardDir):
        rows = tuple(
            RowStatus(label=row.label, run_id=row.run_id, trials=tally_of_row(run, row).trials)
            for row in run.read_board().rows
        )
        return structs.replace(_status_so_far(run, state, None), rows=rows), None
    if state == "completed":
        return _finished_status(run, paging, selected)
    queued = queued_cases(run, paging) if was_queued(run) else None
    jobs = queue_jobs(run, queued.items if queued else ())
    return structs.replace(_status_so_far(run, state, selected), queue_jobs=jobs), queued


def _selected(run: RunDir, tasks: Sequence[str], tags: Sequence[str]) -> tuple[Case, ...] | None:
    if not (tasks or tags):
        return None
    from evalctl.workflows.selection import filter_cases

    flag = "--tasks" if tasks else "--tag"
    if isinstance(run, BoardDir):
        raise bad_value(flag, f'"{run.id}" is a whole board.', "Name the run of one of its rows.")
    if run.record.origin.budget_of_rounds and not run.finished:
        raise bad_value(flag, "a probe has no cases of its own until it ends.", f"Remove {flag}.")
    return filter_cases(run.record.cases, tasks, tags, "run")


def _status_so_far(run: RunDir, state: RunState, selected: Sequence[Case] | None) -> StatusData:
    since = held_since(run) if state == "running" else None
    whole = tally_of(run, since)
    counted = whole if selected is None else tally_of(run, cases=selected)
    usage = usage_so_far(run, whole)
    return StatusData(
        run_id=run.id,
        run_dir=str(run.path),
        state=state,
        progress=counted.progress,
        trials=counted.trials,
        cost_usd=usage.cost_usd,
        model_calls=sum(spend.calls for spend in usage.models),
        failing_cases=tuple(dict.fromkeys(counted.failing))[:_FAILING_NAMED],
        seconds_left=seconds_left(whole, since) if state == "running" else UNSET,
        recommended_action=_action(*_ways_on(run, state)),
        reservation=reservation_state(run, state),
    )


def _finished_status(
    run: RunDir, paging: Paging, selected: Sequence[Case] | None
) -> tuple[StatusData, Page[CaseResult]]:
    results = finished_results(run, as_stored=True)
    cases = results.cases
    if selected is not None:
        ids = {case.id for case in selected}
        cases = tuple(case for case in cases if case.id in ids)
    page = paging.page(cases, lambda case: case.id)
    total = len(cases) * results.scores.k
    graded, passed = sum(case.graded for case in cases), sum(case.passes for case in cases)
    steps = [offers.report_command(run)]
    if results.is_partial:
        steps[:0] = offers.completing_commands(run, run.record, RunOptions(), results)
    status = StatusData(
        run_id=results.run_id,
        run_dir=str(run.path),
        state="completed",
        progress=Progress(case_count=len(cases), terminal=len(cases), pending=0),
        trials=TrialProgress(
            total=total,
            graded=graded,
            passed=passed,
            failed=graded - passed,
            skipped=total - graded,
            pending=0,
        ),
        cost_usd=results.usage.cost_usd,
        model_calls=sum(spend.calls for spend in results.usage.models),
        recommended_action=_action(*steps),
        outcome=results.outcome,
        stopped_early=results.stopped_early,
        run=results.run,
        cases=tuple(map(case_row, page.items)),
    )
    return status, page


def _ways_on(run: RunDir, state: RunState) -> list[Command]:
    if state == "running":
        again = Command(offers.status_command(run).command, "The run is in progress. Look again in a while.")
        return [again, offers.wait_command(run), offers.cancel_command(run)]
    if state == "completed":
        return [offers.wait_command(run)]
    return [way_to_resume(run)]


def way_to_resume(run: RunDir, offered: str = "") -> Command:
    """From what the run stores, or as `offered` by the command that stopped, which knew more of its flags."""
    if isinstance(run, BoardDir):
        resume = offers.board_command(run)
    elif run.record_file.exists():
        options = RunOptions(acknowledge=ACKNOWLEDGE_FLAG in shlex.split(offered))
        resume = offers.resume_command(run, run.record, options)
    else:
        return Command(
            "evalctl jobs prune --json", "There is no run.json to resume from. See what pruning would do."
        )
    return Command(offered or resume.command, resume.rationale)


def _action(step: Command, *others: Command) -> Action:
    return Action(
        command=step.command, rationale=step.rationale, alternatives=tuple(o.command for o in others)
    )


def reservation_state(run: RunDir, state: RunState) -> ReservationState:
    return ReservationState(present=run.reservation.exists(), live=state == "running")
