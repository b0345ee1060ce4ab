"""What went wrong with a coding agent's process, or with its work."""

import re

from evalctl.scores.trial import is_outage
from evalctl.suites.results.diagnosis import Diagnosis, without_particulars
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.scorers.files import violated_globs
from evalctl.workspace.triage.failed_trial import FailedWorkspaceTrial

_FIX = "Change the agent's prompt, model or code."
_UNPROVEN = "No trial passed this case. `evalctl lint` shows whether a case with a solution can be passed."
_SHELL_COULD_NOT_RUN = (126, 127)
_OUTAGE = re.compile(
    r"api[ _-]?key|unauthori[sz]ed|authenticat|not logged in|rate[ _-]?limit|quota|overloaded"
    r"|connection (refused|reset|error)|no space left|can't open file"
    r"|\b(error|status|http|code)\W{0,3}(40[13]|429|5[02]\d)\b",
    re.IGNORECASE,
)


def could_not_start(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    if not trial.runner.spawn_failed:
        return None
    return Diagnosis(
        rule="runner_cannot_start",
        owner="harness",
        cause="The runner could not start.",
        fix="Install the runner's program; `evalctl validate` checks its command.",
        remedy="resume",
        why=trial.stderr,
    )


def had_an_outage(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    if trial.grade.error is None or trial.grade.outcome != "skipped" or not is_outage(trial.grade.error):
        return None
    return Diagnosis(
        rule="runner_outage",
        owner="harness",
        cause="The runner said that its infrastructure failed.",
        fix="Supply what it names, or wait until its provider answers again.",
        remedy="resume",
        why=trial.grade.error.message,
    )


def changed_a_forbidden_path(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    is_judged = any(check.scorer == "workspace-diff" and not check.error for check in trial.failed)
    if not (is_judged and (globs := violated_globs(trial.evidence))):
        return None
    return Diagnosis(
        rule="forbidden_change",
        subject=globs[0],
        owner="agent",
        cause=f"The agent changed a path that {globs[0]} forbids.",
        fix=_FIX,
        quote=_changes(trial),
    )


def timed_out(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    if not trial.runner.timed_out:
        return None
    return Diagnosis(
        rule="timed_out",
        owner="agent",
        cause="The runner was still going at its timeout.",
        fix="Make the agent quicker, or raise --timeout.",
        doubt="A limit that is too tight, or a busy machine, looks the same as an agent that hangs.",
        quote=trial.stderr,
        why=trial.grade.error.message if trial.grade.error else "",
    )


def missing_dependency(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    # Some programs print their provider's error as their answer.
    said = trial.stderr or ("" if trial.changed else trial.evidence.output[-300:].strip())
    is_outside = trial.runner.exit_code in _SHELL_COULD_NOT_RUN or _OUTAGE.search(said)
    if not (trial.exited_badly and is_outside):
        return None
    return Diagnosis(
        rule="runner_lacked",
        subject=without_particulars(said),
        owner="harness",
        cause="The runner stopped for want of a program, a credential or a service.",
        fix="Supply what it names. A runner sees only the variables in env_allowlist.",
        doubt="This rests on its exit code and the last words on its stderr.",
        quote=said,
        why=f"It exited {trial.runner.exit_code}.",
    )


def crashed(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    if not trial.exited_badly or trial.grade.outcome == "skipped":
        return None
    signal = trial.runner.signal
    ending = f"was killed by signal {signal}" if signal else f"exited {trial.runner.exit_code}"
    is_idle = trial.grade.did_no_work and not trial.passed_once
    unproven = "It changed nothing, so its command, key or provider may be at fault." if is_idle else None
    last_line = trial.stderr.rpartition(" / ")[2]
    return Diagnosis(
        rule="crashed",
        subject=f"{trial.runner.exit_code}:{without_particulars(last_line)}".rstrip(":"),
        owner="agent",
        cause=f"The runner {ending}.",
        fix="Fix the error in the agent.",
        doubt="The machine can cause this too, as when it runs out of memory." if signal else unproven,
        quote=trial.stderr,
        why=f"{trial.failed[0].title}: {trial.failed[0].why}",
    )


def changed_nothing(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    needs_files = [c for c in trial.failed if c.scorer in ("tests", "file-exists", "workspace-diff")]
    if trial.changed or not needs_files:
        return None
    doubt = "The runner's command may not hand it the task, or leave to edit."
    return Diagnosis(
        rule="changed_nothing",
        owner="agent",
        cause="The agent changed no file.",
        fix="See that the runner is given the task and may write to its workspace.",
        doubt=None if trial.passed_once else doubt,
        quote=trial.evidence.output[-300:].strip() or trial.stderr,
        why=f"{needs_files[0].name}: {needs_files[0].why}",
    )


def fell_short_of_tests(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    """A file that is missing comes first, as in `failed_a_check`."""
    if any(not (check.error or SCORERS[check.scorer].runs_program) for check in trial.failed):
        return None
    for check, found in trial.shortfalls():
        if found.not_fixed:
            rule, cause = "not_fixed", "The agent did not fix what the task asks for."
        elif found.broken:
            did = "fixed what the task asks for, and broke" if found.fixed else "broke"
            rule, cause = "broke_tests", f"The agent {did} tests that passed before."
        elif found.fault:
            rule, cause = "no_test_report", "The tests gave no report that can be believed."
        else:
            continue
        return Diagnosis(
            rule=rule,
            subject=check.name,
            owner="agent",
            cause=cause,
            fix="Read the agent's patch: its code may stop or alter the test runner."
            if found.fault
            else _FIX,
            doubt=None if trial.passed_once else _UNPROVEN,
            quote=trial.output_of(check) or _changes(trial),
            why=found.why,
        )
    return None


def failed_a_check(trial: FailedWorkspaceTrial) -> Diagnosis:
    """The last resort. A file that is missing comes before the tests that fail for want of it."""
    check = min(trial.failed, key=lambda check: (check.error, SCORERS[check.scorer].runs_program))
    reads_runner = SCORERS[check.scorer].reads_runner
    work = trial.evidence.output[:300].strip() if reads_runner else _changes(trial)
    return Diagnosis(
        rule="failed_check",
        subject=check.name,
        owner="agent",
        cause=f"The agent's {'output' if reads_runner else 'work'} failed this check: {check.title}.",
        fix=_FIX,
        doubt=None if trial.passed_once else _UNPROVEN,
        quote=trial.output_of(check) or work,
        why=check.why,
    )


def _changes(trial: FailedWorkspaceTrial) -> str:
    return f"changed {', '.join(trial.changed[:20])}" if trial.changed else ""
