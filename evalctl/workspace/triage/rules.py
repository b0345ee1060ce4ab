"""The rules for a workspace trial, in order. The first that speaks decides."""

from collections.abc import Callable

from evalctl.runs.directory import RunDir, corrupt
from evalctl.scores.cases import CaseResult
from evalctl.suites.results.diagnosis import Diagnosis
from evalctl.suites.results.trial_view import REDO_HINT
from evalctl.workspace.evidence import IncompleteTrial, read_evidence
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.triage import case_faults, runner_faults
from evalctl.workspace.triage.failed_trial import FailedWorkspaceTrial

RULES: tuple[Callable[[FailedWorkspaceTrial], Diagnosis | None], ...] = (
    runner_faults.could_not_start,
    runner_faults.had_an_outage,
    case_faults.cannot_be_met,
    case_faults.solution_fails_too,
    runner_faults.changed_a_forbidden_path,
    runner_faults.timed_out,
    runner_faults.missing_dependency,
    runner_faults.crashed,
    case_faults.tests_could_not_run,
    case_faults.scorer_broken,
    case_faults.output_was_cut,
    runner_faults.changed_nothing,
    runner_faults.fell_short_of_tests,
    runner_faults.failed_a_check,
)


def diagnose(run: RunDir, suite: LoadedWorkspaceSuite, case: CaseResult, trial: int) -> Diagnosis:
    """`suite` is the run's snapshot."""
    folder = run.trial_folder(case.id, trial)
    try:
        evidence = read_evidence(folder)
        failed = FailedWorkspaceTrial(suite.cases[case.id], suite.config.scorers, evidence, case.passes > 0)
    except IncompleteTrial:
        raise corrupt(folder, "a file in it is missing or damaged", REDO_HINT) from None
    return next(filter(None, (rule(failed) for rule in RULES)))
