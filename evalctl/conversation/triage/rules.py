"""The rules for a conversation, in order. The first that speaks decides."""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.conversation.explaining.check_words import with_failures_in_words
from evalctl.conversation.triage import agent_faults, caller_faults, task_faults, trial_errors
from evalctl.conversation.triage.failed_trial import FailedTrial, read_graded_trial
from evalctl.conversation.triage.task_facts import TaskFacts
from evalctl.domain.load import Domain
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RunDir, corrupt
from evalctl.scores.cases import Case, CaseResult
from evalctl.suites.results.diagnosis import Diagnoser, Diagnosis
from evalctl.suites.results.trial_view import REDO_HINT

RULES: tuple[Callable[[FailedTrial], Diagnosis | None], ...] = (
    trial_errors.never_reached_the_world,
    # No rule below knows of a judge.
    agent_faults.failed_a_criterion,
    # A task that a correct agent would fail says nothing about this one.
    task_faults.reference_fails_too,
    task_faults.followed_the_reference,
    task_faults.cannot_be_met,
    # A broken rule stands, whatever happened afterwards.
    agent_faults.broke_invariant,
    agent_faults.lost_a_turn,
    trial_errors.ended_in_an_error,
    caller_faults.left_its_role,
    agent_faults.made_forbidden_call,
    agent_faults.said_what_is_excluded,
    caller_faults.made_up_a_fact,
    task_faults.request_names_another_record,
    task_faults.world_lacks_the_record,
    task_faults.world_forbids_the_request,
    agent_faults.model_stopped,
    trial_errors.called_no_tool_at_all,
    caller_faults.hung_up_on_a_question,
    task_faults.script_outlasts_the_turns,
    caller_faults.left_a_question_open,
    agent_faults.mishandled_a_call,
    agent_faults.left_something_unsaid,
    # This one always speaks.
    agent_faults.failed_a_check,
)


class _StoredWarnings(Struct):
    """The part of a run's results that says what it warned of."""

    warnings: tuple[Notice, ...] = ()


def diagnoser(run: RunDir, domain: Domain, cases: Sequence[Case], code_may_run: bool) -> Diagnoser:
    gradings = {case.id: case.grading for case in cases}
    facts: TaskFacts | None = None
    stored = read_if_intact(run.results, _StoredWarnings) or _StoredWarnings()
    no_calls = any(warning.code == Code.NO_TOOL_CALLS for warning in stored.warnings)

    def diagnose(case: CaseResult, number: int) -> Diagnosis:
        nonlocal facts
        if gradings[case.id] != case.grading:
            raise corrupt(run.snapshot, f'the task "{case.id}" was edited after the run', "Restore it.")
        transcript, grade = read_graded_trial(run.trial_folder(case.id, number), REDO_HINT)
        if facts is None or (facts.task.id, facts.start.now) != (case.id, transcript.now):
            facts = TaskFacts(domain, domain.task(case.id), transcript.now, code_may_run)
        trial = FailedTrial(
            facts,
            transcript,
            with_failures_in_words(grade, facts.start),  # An earlier release stored none.
            run.record,
            passed_once=case.passes > 0,
            run_made_no_calls=no_calls,
        )
        found = next(filter(None, (rule(trial) for rule in RULES)))
        return structs.replace(found, quote=trial.quote(found.event))

    return diagnose
