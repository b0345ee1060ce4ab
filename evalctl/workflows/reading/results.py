"""Finds a finished run and reads its results, also from the copy of `results.json` that `--out` made."""

import filecmp
import os
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.store import read_if_intact
from evalctl.files.text import check_values, read_text
from evalctl.runs.directory import RUNS_ROOT, RunDir, corrupt, find_run
from evalctl.runs.names import is_safe_id
from evalctl.runs.progress import state_of
from evalctl.runs.results import Results, read_results
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.suites.options import RunOptions
from evalctl.workflows import offers


def run_behind(reference: str, flag: str | None) -> RunDir | None:
    """None for a results file that was copied out of its run."""
    try:
        return find_run(reference, flag)
    except EvalctlError:
        return None


def load_results(reference: str, flag: str | None = None) -> Results:
    """A run's results, by id or path. A results file that was copied out of its run will do."""
    from evalctl.workflows.reading.explaining import ExplainedRun

    try:
        run = find_run(reference, flag)
    except EvalctlError:
        for file in (Path(reference), Path(reference) / "results.json"):
            if os.path.isfile(file):
                return _copied_results(file)
        raise
    return ExplainedRun(run).results_in_words(finished_results(run))


def _copied_results(file: Path) -> Results:
    """Outside a run it is a file that a person saved, and has the limits of one."""
    hint = "Name a run, or the results.json that one wrote."
    try:
        check_values(read_text(file, str(file)), str(file), ",[")
    except EvalctlError as error:
        raise EvalctlError(Code.RUN_CORRUPT, error.message, hint) from None
    return read_results(file, hint)


def finished_results(run: RunDir, *, as_stored: bool = False) -> Results:
    """`as_stored` takes results.json at its word, which is quick, even for a kind of run that is rescored."""
    if not run.finished:
        raise _in_flight(run)
    if not (as_stored and run.results.exists()) and run.record.conventions.rescored:
        return _rescored(run)
    try:
        return read_results(run.results, "Resuming the run rebuilds it from the trials, at no cost.")
    except EvalctlError as error:
        raise error.amend(
            resume_command=offers.resume_command(run, run.record, RunOptions()).command
        ) from None


def _rescored(run: RunDir) -> Results:
    from evalctl.runs.execution.finish import NEVER_STARTED, build_results
    from evalctl.workflows.kinds import kind_named

    grade = kind_named(run.record.suite.kind).open_grader(run.snapshot)
    stored = read_if_intact(run.results, Results)
    cases = stored.cases if stored else ()
    unstarted = {(case.id, each.trial) for case in cases for each in case.trials if not each.has_started}

    def grade_of(case: Case, trial: int) -> Graded:
        folder = run.trial_folder(case.id, trial)
        if graded := grade(case, folder):
            return graded
        if (case.id, trial) in unstarted or (
            stored is None and run.record.stopped_early and not folder.exists()
        ):
            return NEVER_STARTED
        raise corrupt(
            folder, "an artifact in it is missing or damaged", "Resuming the run redoes that trial."
        )

    noop = {case.id: case.noop_passes for case in cases}
    reason = stored.incomplete_reason if stored else None
    return build_results(run, run.record, grade_of, lambda case: noop.get(case.id), reason)[0]


def _in_flight(run: RunDir) -> EvalctlError:
    state = state_of(run)
    message = f'Run "{run.id}" is {state}, and has no results until it finishes.'
    if state == "running":
        status, wait = offers.status_command(run).command, offers.wait_command(run).command
        return EvalctlError(Code.RUN_IN_FLIGHT, message, f"Watch it with `{status}`, or wait with `{wait}`.")
    resume = offers.resume_command(run, run.record, RunOptions())
    return EvalctlError(
        Code.RUN_IN_FLIGHT, message, f"Resume it. {resume.rationale}", resume_command=resume.command
    )


def run_with_trials(reference: str, flag: str | None = None) -> RunDir:
    """A copy leads only to a run with the very same results, since an id can have been used again."""
    try:
        return find_run(reference, flag)
    except EvalctlError as error:
        copy = next(filter(os.path.isfile, (Path(reference), Path(reference, "results.json"))), None)
        if copy is None:
            raise
        run_id = load_results(reference, flag).run_id
        run = RunDir(RUNS_ROOT / run_id)
        if (
            is_safe_id(run_id)
            and os.path.isfile(run.results)
            and filecmp.cmp(copy, run.results, shallow=False)
        ):
            return run
        raise error.amend(
            message=f'{copy} is a copy from run "{run_id}", and no run in {RUNS_ROOT} has these results.',
            hint="A results file alone holds no trials. Name the run by its id or its directory.",
        ) from None
