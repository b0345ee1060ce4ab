"""`jobs`: where runs stand, and clearing away dead ones."""

from collections.abc import Sequence

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.paging import Page, Paging
from evalctl.files.store import read_if_intact
from evalctl.payloads.running.state import (
    JobData,
    PruneCandidates,
    Pruned,
    PruneData,
    Refusal,
)
from evalctl.runs.directory import RUNS_ROOT, RunDir, find_run, run_ids
from evalctl.runs.lifecycle import delete_run
from evalctl.runs.progress import Progress, holds_work, state_of, tally_trials
from evalctl.runs.record import Participant, agent_among
from evalctl.runs.reservation import lock_run
from evalctl.runs.results import Summary
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.watching.status import reservation_state
from evalctl.workspace.integrations.spool.records import queue_jobs, queued_cases

_NO_PROGRESS = Progress(case_count=0, terminal=0, pending=0)


def _all_done(summary: Summary) -> Progress:
    return Progress(case_count=summary.run.case_count, terminal=summary.run.case_count, pending=0)


def describe_job(run: RunDir, queued: Page[str] | None = None) -> JobData:
    """Never raises for damage: one bad run must not hide the others. `queued` defaults to the first page."""
    queued = queued or queued_cases(run, Paging())
    state = state_of(run)
    job = JobData(
        run_id=run.id,
        run_dir=str(run.path),
        state=state,
        reservation=reservation_state(run, state),
        cases=_NO_PROGRESS,
        queue_jobs=queue_jobs(run, queued.items),
        queue_jobs_truncated=queued.pagination.has_more,
    )
    try:
        if state != "completed":
            agent = _agent(run.record.participants)
            return structs.replace(job, cases=tally_trials(run).progress, agent=agent)
        summary = read_if_intact(run.results, Summary) or finished_results(run)
    except (EvalctlError, OSError) as error:
        return structs.replace(job, problem=str(error))
    return structs.replace(
        job,
        cases=_all_done(summary),
        agent=_agent(summary.participants),
        outcome=summary.outcome,
        stopped_early=summary.stopped_early,
        run=summary.run,
        report_hash=summary.report_hash,
    )


def _agent(participants: dict[str, Participant]) -> str | None:
    agent = agent_among(participants)
    return agent.spec if agent else None


def prune(named: Sequence[str], confirmed: bool) -> PruneData:
    """Named runs go unless they are running. With none named, dead reservations and empty runs go."""
    runs = [_named(name) for name in dict.fromkeys(named)] or [RunDir(RUNS_ROOT / id) for id in run_ids()]
    states = {run: state_of(run) for run in runs}
    to_delete = [
        run for run, state in states.items() if (state != "running" if named else state == "orphaned")
    ]
    stale = [
        run for run, state in states.items() if not named and state == "stale" and run.reservation.exists()
    ]
    deleted = [run for run in to_delete if confirmed and _delete(run, bool(named))]
    released = [run for run in stale if confirmed and _release(run)]
    handled = deleted + released if confirmed else to_delete + stale
    return PruneData(
        confirmed=confirmed,
        candidates=PruneCandidates(
            stale_reservations=_ids(stale),
            orphaned_runs=() if named else _ids(to_delete),
            named_runs=_ids(to_delete) if named else (),
        ),
        removed=Pruned(reservations=_ids(released), runs=_ids(deleted)),
        refused=tuple(Refusal(run.id, state) for run, state in states.items() if run not in handled),
    )


def _named(name: str) -> RunDir:
    run = find_run(name)
    if run.path.absolute().parent.resolve() != RUNS_ROOT.resolve() or run.path.name in ("", ".."):
        raise bad_value(
            "RUN", f"{run.path} is not in {RUNS_ROOT}, the one place that is pruned.", "Name a run by id."
        )
    if not run.is_run:
        raise bad_value("RUN", f"{run.path} is not a run.", "`evalctl jobs list` shows the runs.")
    return run


def _delete(run: RunDir, named: bool) -> bool:
    try:
        return delete_run(run, only_if=lambda held: named or not holds_work(held))
    except EvalctlError as error:
        return _not_if_busy(error)


def _release(run: RunDir) -> bool:
    try:
        with lock_run(run):
            run.reservation.unlink(missing_ok=True)
    except EvalctlError as error:
        return _not_if_busy(error)
    return True


def _not_if_busy(error: EvalctlError) -> bool:
    """A run that someone resumed since we looked is left alone."""
    if error.code != Code.RUN_BUSY:
        raise error
    return False


def _ids(runs: Sequence[RunDir]) -> tuple[str, ...]:
    return tuple(run.id for run in runs)
