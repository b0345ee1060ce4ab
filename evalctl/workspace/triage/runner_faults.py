"""What went wrong with a coding agent's process, or with its work."""

import re

from evalctl.suites.diagnosis import Diagnosis, without_particulars
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.triage.trial import WorkspaceTrial

_FIX = "Change the agent's prompt, model or code."
_SHELL_COULD_NOT_RUN = (126, 127)
_OUTAGE = re.compile(
    r"api[ _-]?key|unauthori[sz]ed|authenticat|not logged in|rate[ _-]?limit|quota|overloaded"
    r"|connection (refused|reset|error)|no space left|can't open file",
    re.IGNORECASE,
)


def could_not_start(work: WorkspaceTrial) -> Diagnosis | None:
    if not work.runner.spawn_failed:
        return None
    return Diagnosis(
        rule="runner_cannot_start",
        owner="harness",
        cause="The runner could not start.",
        fix="Install the runner's program; `evalctl validate` checks its command.",
        remedy="resume",
        why=work.stderr,
    )


def changed_a_forbidden_path(work: WorkspaceTrial) -> Diagnosis | None:
    findings = (
        found for check in work.failed if check.scorer == "workspace-diff" for found in check.findings
    )
    glob = next((found["path"] for found in findings if found["why"] == "forbidden path modified"), None)
    if glob is None:
        return None
    return Diagnosis(
        rule="forbidden_change",
        subject=glob,
        owner="agent",
        cause=f"The agent changed a path that {glob} forbids.",
        fix=_FIX,
        quote=_changes(work),
    )


def timed_out(work: WorkspaceTrial) -> Diagnosis | None:
    if not work.runner.timed_out:
        return None
    return Diagnosis(
        rule="timed_out",
        owner="agent",
        cause="The runner was still going at its timeout.",
        fix="Make the agent quicker, or raise --timeout.",
        doubt="A limit that is too tight, or a busy machine, looks the same as an agent that hangs.",
        quote=work.stderr,
        why=work.grade.error.message if work.grade.error else "",
    )


def lacked_something(work: WorkspaceTrial) -> Diagnosis | None:
    is_outside = work.runner.exit_code in _SHELL_COULD_NOT_RUN or _OUTAGE.search(work.stderr)
    if not (work.exited_badly and is_outside):
        return None
    return Diagnosis(
        rule="runner_lacked",
        subject=without_particulars(work.stderr),
        owner="harness",
        cause="The runner stopped for want of a program, a credential or a service.",
        fix="Supply what it names. A runner sees only the variables in env_allowlist.",
        doubt="This rests on its exit code and the last words on its stderr.",
        quote=work.stderr,
        why=f"It exited {work.runner.exit_code}.",
    )


def crashed(work: WorkspaceTrial) -> Diagnosis | None:
    if not work.exited_badly or work.grade.outcome == "skipped":
        return None
    signal = work.runner.signal
    ending = f"was killed by signal {signal}" if signal else f"exited {work.runner.exit_code}"
    return Diagnosis(
        rule="crashed",
        subject=f"{work.runner.exit_code}:{without_particulars(work.stderr.rpartition(' / ')[2])}".rstrip(
            ":"
        ),
        owner="agent",
        cause=f"The runner {ending}.",
        fix="Fix the error in the agent.",
        doubt="The machine can cause this too, as when it runs out of memory." if signal else None,
        quote=work.stderr,
        why=f"{work.failed[0].name}: {work.failed[0].why}",
    )


def changed_nothing(work: WorkspaceTrial) -> Diagnosis | None:
    needs_files = [c for c in work.failed if c.scorer in ("tests", "file-exists", "workspace-diff")]
    if work.changed or not needs_files:
        return None
    return Diagnosis(
        rule="changed_nothing",
        owner="agent",
        cause="The agent changed no file.",
        fix="See that the runner is given the task and may write to its workspace.",
        doubt=None
        if work.passed_once
        else "The runner's command may not hand it the task, or leave to edit.",
        quote=work.evidence.output[-300:].strip() or work.stderr,
        why=f"{needs_files[0].name}: {needs_files[0].why}",
    )


def failed_a_check(work: WorkspaceTrial) -> Diagnosis:
    """The last resort. A file that is missing comes before the tests that fail for want of it."""
    check = min(work.failed, key=lambda check: (check.error, SCORERS[check.scorer].runs_program))
    reads_runner = SCORERS[check.scorer].reads_runner
    unproven = "No trial passed this case. `evalctl lint` shows whether a case with a solution can be passed."
    return Diagnosis(
        rule="failed_check",
        subject=check.name,
        owner="agent",
        cause=f"The agent's {'output' if reads_runner else 'work'} failed {check.name}.",
        fix=_FIX,
        doubt=None if work.passed_once else unproven,
        quote=work.output_of(check)
        or (work.evidence.output[:300].strip() if reads_runner else _changes(work)),
        why=check.why,
    )


def _changes(work: WorkspaceTrial) -> str:
    return f"changed {', '.join(work.changed[:20])}" if work.changed else ""
