"""Takes a probe from wherever it stands to its end, and makes an ordinary run of what it found."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache, partial

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, with_resume_command
from evalctl.contract.stderr import print_to_stderr
from evalctl.files.removal import remove_tree
from evalctl.files.store import UNREADABLE, read_json, write_json
from evalctl.payloads.running.probing import ProbePlan
from evalctl.reports.wording.plan_words import plan_line
from evalctl.runs.composite.probe_directory import ProbeFiles
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.execution.events import EventLog
from evalctl.runs.execution.finish import finish_run
from evalctl.runs.execution.trial_queue import ProgressListener, showing
from evalctl.runs.ledger import join_ledgers
from evalctl.runs.lifecycle import create_run, delete_run
from evalctl.runs.progress import tally_trials
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.scores.usage import dollars
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions
from evalctl.suites.probing import Probed
from evalctl.suites.results.probe import ProbeResult
from evalctl.workflows import offers
from evalctl.workflows.probing.prepare import PreparedProbe
from evalctl.workflows.probing.rounds import EngineRounds
from evalctl.workflows.running import publish
from evalctl.workflows.running.plan import planned_cost
from evalctl.workflows.running.prepare import prepare_cases
from evalctl.workflows.running.run import OnStart


class EndedProbe(Struct, frozen=True):
    """A probe that has gone as far as it can. `existing` says that it had ended before this call."""

    run: RunDir
    result: ProbeResult
    existing: bool = False
    notices: Sequence[Notice] = ()


def plan_probe(prepared: PreparedProbe) -> ProbePlan:
    settings, first = prepared.settings, prepared.first
    graded = tally_trials(prepared.run).trials.graded if is_taken(prepared.run) else 0
    trials = 0 if prepared.run.finished else settings.budget - graded
    return ProbePlan(
        dry_run=True,
        suite=first.record.suite.name,
        participants=first.record.participants,
        budget=settings.budget,
        seed=settings.seed,
        vary=settings.vary,
        cases_selected=len(settings.cases),
        cases_played=len(first.record.cases),
        trials=trials,
        cost=planned_cost(first, trials),
    )


def stored_probe(run: RunDir, events: EventLog | None = None) -> EndedProbe:
    files = ProbeFiles(run)
    try:
        result = read_json(files.findings, ProbeResult)
    except UNREADABLE as error:
        hint = f"Delete {run.manifest} and resume the probe, which rebuilds it at no cost."
        raise corrupt(files.findings, error, hint) from None
    if events is not None:
        for played in files.stored_rounds():
            events.catch_up(played)
    return EndedProbe(run, result, existing=True, notices=events.notices if events else ())


def events_of(run: RunDir, options: RunOptions) -> EventLog | None:
    return EventLog(options.events, run.id) if options.events else None


def run_probe(
    prepared: PreparedProbe, listener: ProgressListener | None, on_start: OnStart | None = None
) -> EndedProbe:
    run, options = prepared.run, prepared.first.options
    events, resume = events_of(run, options), offers.resume_command(run, prepared.record, options).command
    if run.finished:
        return stored_probe(run, events)
    plan = plan_probe(prepared)
    if plan.cost.models:
        print_to_stderr(plan_line(plan.cost, plan.trials))
    try:
        with (
            with_resume_command(lambda: resume if is_taken(run) else None),
            _reserved(prepared) as reservation,
            redirect_stdout(sys.stderr),
        ):
            anchored = RunDir(reservation.anchored.path)
            if anchored.finished:  # Its holder finished it while we waited.
                return stored_probe(run, events)
            # Once is enough: when the first round has shown that the agent loads, or none was left to play.
            start = cache(lambda: on_start and on_start(reservation, resume))
            with showing(listener, prepared.record, plan.trials) as advance:
                rounds = EngineRounds(anchored, prepared.first, advance, start, events)
                probed = prepared.prober.search(rounds)
            start()
            if rounds.is_capped and probed.result.stopped:
                why = f"The probe reached its --max-cost of {dollars(options.max_cost)}."
                probed = structs.replace(probed, result=structs.replace(probed.result, stopped=why))
            _publish(prepared, anchored, probed)
    except EvalctlError as error:
        raise error.amend(resume_command=None) if error.code == Code.NOTHING_TO_PROBE else error from None
    return EndedProbe(RunDir(run.path), probed.result, notices=events.notices if events else ())


@contextmanager
def _reserved(prepared: PreparedProbe) -> Iterator[Reservation]:
    """A probe whose agent could not even start leaves nothing."""

    def fill(new_run: RunDir) -> None:
        prepared.prober.snapshot(ProbeFiles(new_run).suite)
        prepared.first.suite.runnable.snapshot(new_run.snapshot)

    run = RunDir(prepared.run.path)
    created = (
        None if is_taken(run) else create_run(run.path.parent, prepared.record, fill, DEFAULT_TTL_SECONDS)
    )
    try:
        with created or Reservation(run, run.id, DEFAULT_TTL_SECONDS) as reservation:
            if not (created or run.finished):
                record = structs.replace(prepared.record, created_ts=run.record.created_ts)
                write_json(run.record_file, record, durable=True)
            yield reservation
    except EvalctlError:
        if created and not ProbeFiles(created.anchored).stored_rounds():
            delete_run(created.anchored)
        raise


def _publish(prepared: PreparedProbe, run: RunDir, probed: Probed[Definition]) -> None:
    """The rounds keep every trial, so whatever a kill leaves of this is simply made again.

    A probe that has stopped gets no results, which would pass for those of a whole one.
    """
    options, suite = prepared.first.options, probed.suite
    whole = prepare_cases(suite, prepared.record.suite.source, suite.cases, options, will_run=False)
    kept = {name: getattr(run.record, name) for name in ("run_id", "created_ts", "probe", "gates")}
    run = RunDir(run.path, structs.replace(whole.record, **kept))
    remove_tree(run.cases)
    run.cases.mkdir()
    for case, folder in probed.evidence.items():
        shutil.copytree(folder, run.trial_folder(case, 0))
    whole.suite.runnable.snapshot(run.snapshot)
    join_ledgers([each.ledger for each in ProbeFiles(run).stored_rounds()], run.ledger)
    write_json(run.record_file, run.record, durable=True)
    write_json(ProbeFiles(run).findings, probed.result, durable=True)
    if probed.result.stopped is None:
        write_reports = partial(publish.write_reports, options=options)
        finish_run(run, run.record, whole.suite.runnable.noop_passes, write_reports, None)
