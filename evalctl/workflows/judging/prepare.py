"""From `judge RUN` to the judge, the criteria, and the run that gets the verdicts. Writes nothing."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import flag_words
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.payloads.running.judging import JudgePlan
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.judge import TrialToJudge, judgeable_trials, total_work
from evalctl.runs.names import derived_id
from evalctl.runs.record import JUDGE, RunRecord
from evalctl.suites.definition import Definition, PreparedJudge
from evalctl.suites.options import RunOptions
from evalctl.workflows.offers import baseline_word
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running.from_trials.regrade import PreparedRegrade, prepare_regrade
from evalctl.workflows.running.gating.baseline import with_added_gates
from evalctl.workflows.running.prepare import open_snapshot, snapshot_changed
from evalctl.workflows.running.replay import suite_of
from evalctl.workflows.selection import filter_cases


class PreparedJudging(Struct, frozen=True, kw_only=True):
    """A judge that is ready to work on `source`, the run that was named.

    A run has one set of criteria and one judge. For any others there is a `regrade`, and `run` is its new
    run. `record` is that of `run`, with the judge. Only the `picked` cases are asked about.
    `gates` holds those of this call and its baseline, which are not stored.
    """

    source: RunDir
    run: RunDir
    record: RunRecord
    judge: PreparedJudge
    options: RunOptions
    gates: RunOptions
    picked: frozenset[str]
    regrade: PreparedRegrade | None = None

    @property
    def regraded_from(self) -> str | None:
        return self.source.record.run_id if self.regrade else None

    @property
    def notices(self) -> Sequence[Notice]:
        return self.regrade.notices if self.regrade else ()


def prepare_judging(
    source: RunDir, options: RunOptions, *, will_run: bool, gates: RunOptions | None = None
) -> PreparedJudging:
    before, gates = finished_results(source, as_stored=True), gates or RunOptions()
    gates = gates.updated(baseline=baseline_word(gates, with_added_gates(before, gates)))
    stored, snapshot = source.record, open_snapshot(source)
    reference, definition = _edited_suite(stored, snapshot, options) or (stored.suite.source, snapshot)
    ids = {case.id for case in stored.cases}
    cases = [case for case in definition.cases if case.id in ids]
    judge = definition.judge(options, stored, cases, will_run=will_run)
    if not {(c.id, c.grading) for c in stored.cases} <= {(c.id, c.grading) for c in snapshot.cases}:
        raise snapshot_changed(source)
    picked = frozenset(case.id for case in filter_cases(stored.cases, options.tasks, options.tags, "run"))
    options = options.updated(tasks=(), tags=())  # A regrade keeps every case, for a later call to judge.
    had, wanted = stored.participants.get(JUDGE), judge.participant
    if definition is snapshot and (had is None or (had.spec, had.model) == (wanted.spec, wanted.model)):
        record = stored.judged_by(wanted)
        return PreparedJudging(
            source=source, run=source, record=record, judge=judge, options=options, gates=gates, picked=picked
        )
    regrade = prepare_regrade(source, before, reference, definition, options, judge=wanted, will_run=will_run)
    try:
        regrade.trials.require_same_inputs()
    except EvalctlError as error:
        as_it_ran = shlex.join(flag_words("--suite", source.snapshot))
        hint = f"To try the new criteria, undo that edit. To judge by the run's own, add {as_it_ran}."
        raise error.amend(hint=hint) from None
    record = structs.replace(regrade.record, gates=stored.gates)
    run = RunDir(RUNS_ROOT / record.run_id)
    return PreparedJudging(
        source=source,
        run=run,
        record=record,
        judge=judge,
        options=options,
        gates=gates,
        picked=picked,
        regrade=regrade,
    )


def _edited_suite(
    stored: RunRecord, snapshot: Definition, options: RunOptions
) -> tuple[str, Definition] | None:
    """The suite as it is now, if it is still there, and has other criteria for the run's cases."""
    try:
        reference, now = suite_of(stored, options)
    except EvalctlError as error:
        if error.code == Code.SUITE_NOT_FOUND and options.suite is None:
            return None
        raise
    ids = {case.id for case in stored.cases}.intersection(
        (case.id for case in now.cases), (case.id for case in snapshot.cases)
    )
    # With no case in common it is some other suite, which `regrade` refuses if the invoker named it.
    differs = now.criteria_hash(ids) != snapshot.criteria_hash(ids) if ids else options.suite is not None
    return (reference, now) if differs else None


def with_copies(prepared: PreparedJudging, trials: Iterable[TrialToJudge]) -> list[TrialToJudge]:
    """The picked ones, with their folders in the source's regrades, so that no verdict is paid for twice."""
    source = prepared.source
    prefix = derived_id(source.record.run_id, "regrade", None).rpartition("-")[0]
    regrades = [RunDir(path).cases for path in sorted(RUNS_ROOT.absolute().glob(f"{prefix}-*"))]
    return [
        structs.replace(
            trial, copies=tuple(cases / source.trial_name(trial.case.id, trial.trial) for cases in regrades)
        )
        for trial in trials
        if trial.case.id in prepared.picked
    ]


def planned_judging(prepared: PreparedJudging, trials: Sequence[TrialToJudge] | None = None) -> JudgePlan:
    """Without `trials`, the plan is made from the source's, of which any new run would hold copies."""
    judge, ids = prepared.judge, {case.id for case in prepared.record.cases}
    if trials is None:
        trials = with_copies(prepared, (t for t, _ in judgeable_trials(prepared.source) if t.case.id in ids))
    return JudgePlan(
        **structs.asdict(total_work(map(judge.runnable.work, trials))),
        dry_run=True,
        run_id=prepared.record.run_id,
        regraded_from=prepared.regraded_from,
        judge=judge.participant,
        provider=judge.use.provider,
        region=judge.use.region,
        max_cost=prepared.options.max_cost,
        prices_date=judge.prices_date,
    )
