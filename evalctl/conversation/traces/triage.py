"""Why a trace did not pass. It has no task and no simulated caller, so few of triage's rules bear on it."""

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.conversation.traces.domain import TraceDomain
from evalctl.conversation.traces.episode import NO_TASK
from evalctl.conversation.triage import agent_faults, trial_errors
from evalctl.conversation.triage.failed_trial import FailedTrial, read_graded_trial
from evalctl.conversation.triage.task_facts import TaskFacts
from evalctl.domain.spec.invariants import Invariant
from evalctl.runs.directory import RunDir, corrupt
from evalctl.scores.cases import CaseResult
from evalctl.scores.undecided import WHOLE_CONVERSATION
from evalctl.suites.results.diagnosis import Diagnoser, Diagnosis

_RULES = (agent_faults.failed_a_criterion, agent_faults.broke_invariant, trial_errors.ended_in_an_error)


def trace_diagnoser(run: RunDir, domain: TraceDomain) -> Diagnoser:
    invariants = {invariant.id: invariant for invariant in domain.spec.invariants}

    def diagnose(case: CaseResult, number: int) -> Diagnosis:
        if case.grading != domain.grading:
            raise corrupt(run.snapshot, "it was edited after the run", "Restore it.")
        hint = "Import the traces again, with another --run-id."
        transcript, grade = read_graded_trial(run.trial_folder(case.id, number), hint)
        facts = TaskFacts(domain, NO_TASK, transcript.now)
        trial = FailedTrial(facts, transcript, grade, run.record, passed_once=False, run_made_no_calls=False)
        found = _left_undecided(trial) or next(filter(None, (rule(trial) for rule in _RULES)), None)
        found = found or _failed_python_check(trial, invariants)
        return structs.replace(found, quote=trial.quote(found.event))

    return diagnose


def _left_undecided(trial: FailedTrial) -> Diagnosis | None:
    if trial.grade.error is None or trial.grade.error.code != Code.UNDECIDED:
        return None
    rule = next(each for each in trial.grade.undecided if not each.soft)
    if rule.id == WHOLE_CONVERSATION:
        return Diagnosis(
            rule="undecided",
            subject=rule.id,
            owner="harness",
            cause="There was nothing to grade, or no rule to grade it by.",
            fix="Mend or remove such records and import again. If the domain has no rule, add one.",
            remedy="regrade",
            why=rule.why,
        )
    return Diagnosis(
        rule="undecided",
        subject=rule.id,
        owner="harness",
        cause=f"Too little is known to decide the rule {rule.id}.",
        fix="Record what is lacking, or edit the domain so that its tools and rules fit what is recorded.",
        remedy="regrade",
        why=rule.why,
    )


def _failed_python_check(trial: FailedTrial, invariants: dict[str, Invariant]) -> Diagnosis:
    """A breach that is at no one event."""
    check = trial.failed[0]
    return Diagnosis(
        rule="broke_rule",
        subject=check.name,
        owner="agent",
        cause=f"The agent broke {check.name}: {invariants[check.name].description}",
        fix="Change the agent's prompt or code.",
        why=check.why,
    )
