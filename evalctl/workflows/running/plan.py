"""`plan`: what `run` would do with the same flags. Writes nothing and runs no code."""

from collections import Counter

from msgspec import UNSET, structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import Notice
from evalctl.contract.paging import Page, Paging
from evalctl.payloads.running import plan as data
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.contact import identity_differences
from evalctl.runs.execution.engine import conflict_error, is_taken
from evalctl.runs.execution.order import FailFastOrder
from evalctl.runs.judge import JudgeWork, total_work, unjudged_trials
from evalctl.runs.ledger import Ledger
from evalctl.runs.progress import pending_trials, state_of
from evalctl.runs.reservation import busy_error, read_reservation
from evalctl.scores.cases import Case
from evalctl.scores.usage import add_costs
from evalctl.workflows import offers
from evalctl.workflows.running.estimate import find_estimate
from evalctl.workflows.running.prepare import PreparedRun
from evalctl.workflows.running.stored_options import changed_flags

_REASONS: dict[data.PlanAction, str] = {
    "run": "pending case",
    "skip_terminal": "every trial already has a grade",
    "blocked": "the run would be refused",
}


def make_plan(prepared: PreparedRun, paging: Paging) -> tuple[data.PlanData, Page[data.PlannedCase]]:
    record, run = prepared.record, prepared.run
    prepared.record_for_repeat()  # It refuses what the run would.
    mode, owed, refusal = _planned_work(prepared)
    selected = {case.id for case in record.cases}
    cases = [_planned(case, mode, owed[case.id]) for case in prepared.definition.cases if case.id in selected]
    page = _detailed(paging.page(cases, lambda case: case.id), prepared)
    named = not prepared.id_is_default
    plan = data.PlanData(
        suite=data.PlannedSuite(
            name=record.suite.name,
            kind=record.suite.kind,
            suite_dir=str(prepared.definition.directory),
            case_count=len(cases),
        ),
        run=data.PlannedRun(
            run_id=record.run_id if named else None,
            run_id_strategy="explicit" if named else "generated_at_run_time",
            run_dir=str(run.path) if named else None,
            mode=mode,
        ),
        execution=data.PlannedExecution(
            mode=record.execution.mode,
            queue=prepared.options.queue or "local",
            scheduler=(record.queue or {}).get("scheduler"),
            jobs=record.execution.jobs,
            slots=record.execution.slots,
            timeout_seconds=record.execution.timeout_seconds,
        ),
        participants=record.participants,
        trials=data.PlannedTrials(k=record.trials, total=len(cases) * record.trials, will_run=owed.total()),
        cost=estimated_cost(prepared, owed),
        dependency_graph=data.DependencyGraph("independent_cases", ()),
        plan=_schedule(cases, page, record.execution.jobs),
        cases=page.items,
        warnings=(
            *_refusal_notices(prepared),
            *prepared.notices,
            *([Notice(Code.PLAN_BLOCKED, refusal)] if refusal else []),
        ),
        blocked_by_external=_blocker(run) if mode == "blocked" and state_of(run) == "running" else UNSET,
    )
    return plan, page


def owed_verdicts(prepared: PreparedRun) -> JudgeWork:
    """What the run's judge would be asked about trials that were played earlier."""
    run, judge = prepared.run, prepared.suite.judge
    if (
        judge is None
        or prepared.id_is_default
        or not is_taken(run)
        or identity_differences(run, prepared.record)
    ):
        return JudgeWork()
    return total_work(map(judge.work, unjudged_trials(run, judge)))


def planned_cost(prepared: PreparedRun, trials: int) -> data.PlannedCost:
    per_trial, owed = (
        add_costs(use.bound_usd_per_trial for use in prepared.suite.models),
        owed_verdicts(prepared),
    )
    return data.PlannedCost(
        models=prepared.suite.models,
        bound_usd=None
        if per_trial is None or (trials and not prepared.suite.has_cost_bound)
        else round(per_trial * trials + (owed.bound_usd or 0), 6),
        unjudged=owed if owed.verdicts else UNSET,
        max_cost=prepared.record.execution.max_cost,
        prices_date=prepared.suite.prices_date,
    )


def estimated_cost(prepared: PreparedRun, owed: Counter[str]) -> data.PlannedCost:
    """`planned_cost` with the estimate, for which other runs must be read. `owed` counts trials by case."""
    estimate = find_estimate(prepared, owed)
    return structs.replace(planned_cost(prepared, owed.total()), estimate=estimate or UNSET)


def _refusal_notices(prepared: PreparedRun) -> list[Notice]:
    refusal = prepared.suite.refusal
    return (
        []
        if refusal is None
        else [Notice(refusal.code, refusal.message, requested_queue=prepared.options.queue)]
    )


def _detailed(page: Page[data.PlannedCase], prepared: PreparedRun) -> Page[data.PlannedCase]:
    fields_of, cases = prepared.suite.plan_fields, {case.id: case for case in prepared.record.cases}
    if fields_of is None:
        return page
    return structs.replace(
        page, items=tuple(structs.replace(item, **fields_of(cases[item.id])) for item in page.items)
    )


def next_step(prepared: PreparedRun, plan: data.PlanData, run_command: str, *, detach: bool) -> Command:
    """`run_command` is the planned command, as it was typed."""
    if prepared.suite.refusal is not None:
        return Command("evalctl doctor --json", prepared.suite.refusal.hint)
    if plan.run.mode == "blocked":
        return offers.status_command(prepared.run)
    if prepared.options.resume is not None:
        run = prepared.run
        spent = Ledger(run.ledger, None).cost_usd if plan.trials.will_run else 0
        changes = changed_flags(prepared.options, run, prepared.record) + ([("--detach",)] if detach else [])
        return offers.resume_command(run, prepared.record, prepared.options, spent or 0, changes=changes)
    return Command(
        run_command, "Carry out this plan." + offers.missing_flags_advice(prepared.record, prepared.options)
    )


def _planned_work(prepared: PreparedRun) -> tuple[data.PlanMode, Counter[str], str]:
    """The mode, the trials to attempt per case, and why the run would be refused."""
    record, run = prepared.record, prepared.run
    if prepared.suite.refusal is not None:
        return "blocked", Counter(), prepared.suite.refusal.message
    if prepared.id_is_default or not is_taken(run):
        return "fresh", Counter({case.id: record.trials for case in record.cases}), ""
    if state_of(run) == "running":
        return "blocked", Counter(), busy_error(run).message
    if differences := identity_differences(run, record):
        return "blocked", Counter(), conflict_error(run, differences).message
    if prepared.options.fail_fast:
        (order := FailFastOrder(record)).recall(run)
        if order.has_failed:
            return "existing_completed" if run.finished else "resume", Counter(), ""
    owed = Counter(case.id for case, _ in pending_trials(run, record.retries_skipped))
    is_done = run.finished and not owed and not unjudged_trials(run, prepared.suite.judge)
    return "existing_completed" if is_done else "resume", owed, ""


def _planned(case: Case, mode: data.PlanMode, trials: int) -> data.PlannedCase:
    action: data.PlanAction = "blocked" if mode == "blocked" else "run" if trials else "skip_terminal"
    return data.PlannedCase(
        id=case.id,
        action=action,
        reason=_REASONS[action],
        trials=trials,
        critical=case.critical,
        tags=case.tags,
    )


def _schedule(cases: list[data.PlannedCase], page: Page[data.PlannedCase], jobs: int) -> data.Schedule:
    actions = Counter(case.action for case in cases)
    to_run = [case.id for case in cases if case.action == "run"]
    slot_of = {id: index % jobs for index, id in enumerate(to_run)}
    slots: dict[int, list[data.TrackItem]] = {}
    for case in page.items:
        if case.id in slot_of:
            slots.setdefault(slot_of[case.id], []).append(data.TrackItem(case.id, case.action))
    summary = data.PlanSummary(
        total_items=len(cases),
        will_run=actions["run"],
        will_skip=actions["skip_terminal"],
        blocked=actions["blocked"],
        parallel_tracks=min(jobs, len(to_run)),
    )
    return data.Schedule(summary, tuple(data.Track(f"slot-{n + 1}", tuple(slots[n])) for n in sorted(slots)))


def _blocker(run: RunDir) -> data.Blocker:
    holder = read_reservation(run)
    expiry = (
        "" if holder is None or holder.lock_decides else f", or after {holder.ttl_seconds:g} s of silence"
    )
    return data.Blocker(
        kind="reservation",
        run_id=run.id,
        reason=busy_error(run).message,
        clears_when=f"When the process that holds the run ends{expiry}.",
        recommended_command=offers.status_command(run).command,
    )
