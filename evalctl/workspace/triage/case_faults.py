"""Evidence that a workspace case, or what scores it, is at fault."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from evalctl.suites.results.diagnosis import Diagnosis, without_particulars
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.triage.failed_trial import FailedWorkspaceTrial

_NO_TEST_RUNNER = re.compile(r": No module named \w+$|: (command )?not found$")


def cannot_be_met(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    failed = {check.scorer: check for check in trial.failed}
    for scorers, why in () if trial.passed_once else _impossibilities(trial.expect):
        if check := next((failed[scorer] for scorer in scorers if scorer in failed), None):
            return Diagnosis(
                rule="cannot_be_met",
                subject=f"{trial.case.id}:{scorers[0]}",
                owner="task_spec",
                cause=f"No agent could pass this case. {why}",
                fix="Correct the case's expect.",
                remedy="regrade",
                why=f"{check.title}: {check.why}",
            )
    return None


def solution_fails_too(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    check = next((c for c in trial.failed if not c.error and not SCORERS[c.scorer].reads_runner), None)
    if check is None or not trial.is_the_solution():
        return None
    return Diagnosis(
        rule="solution_fails",
        subject=f"{trial.case.id}:{check.name}",
        owner="task_spec",
        cause=f"The agent left exactly the files of the case's solution, and still failed: {check.title}.",
        fix="Correct the check or the solution; `evalctl lint` shows whether they agree.",
        remedy="regrade",
        quote=trial.output_of(check),
        why=check.why,
    )


def scorer_broken(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    check = next((check for check in trial.failed if check.error), None)
    if check is None or trial.grade.outcome != "skipped":
        return None
    return Diagnosis(
        rule="scorer_broken",
        # The finding only tells one breakage from another, and `report_hash` fixes its wording.
        subject=f"{check.name}:{without_particulars(check.why)}",
        owner="harness" if SCORERS[check.scorer].runs_program else "task_spec",
        cause=f"The scorer {check.name} gave no verdict.",
        fix="Fix the scorer, or what it reads.",
        remedy="regrade",
        quote=trial.output_of(check),
        why=check.why,
    )


def tests_could_not_run(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    for check in () if trial.passed_once else trial.failed:
        if check.scorer == "tests" and _NO_TEST_RUNNER.search(trial.tests_output):
            return Diagnosis(
                rule="tests_cannot_run",
                subject=check.name,
                owner="harness",
                cause=f"The command of {check.name} needs a program that is not installed.",
                fix="Install it, or add PATH to the runner's env_allowlist.",
                remedy="regrade",
                doubt="The missing program may be one that the agent was to write.",
                quote=trial.output_of(check),
                why=check.why,
            )
    return None


def output_was_cut(trial: FailedWorkspaceTrial) -> Diagnosis | None:
    is_cut = trial.runner.output_truncated or trial.runner.stdout_truncated
    if not is_cut or not all(SCORERS[check.scorer].reads_runner for check in trial.failed):
        return None
    return Diagnosis(
        rule="output_cut",
        owner="harness",
        cause="The runner's output was cut at max_output_bytes before it was scored.",
        fix="Raise max_output_bytes in suite.json.",
        doubt="The part that was cut may not have held the answer either.",
        why=f"{trial.failed[0].title}: {trial.failed[0].why}",
    )


def _impossibilities(expect: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
    """The scorers of which one has to fail, and why."""
    for name in ("file-exists", "workspace-diff", "regex"):
        warnings = SCORERS[name].expect_warnings(expect) if SCORERS[name].applies(expect) else ()
        yield from (((name,), message) for keys, message in warnings if keys[0] != "files_forbidden")
    for path in expect.get("files_changed") or ():
        if any(fnmatchcase(path, glob) for glob in expect.get("files_forbidden") or ()):
            yield ("workspace-diff",), f'"{path}" is both to be changed and forbidden.'
    for text in (expect.get("text_contains") or ()) if "exact" in expect else ():
        if text not in expect["exact"]:
            yield ("contains", "exact"), f'The exact output would not contain "{text}".'
    bounds = expect.get("numeric_threshold") or {}
    if None not in (bounds.get("gte"), bounds.get("lte")) and bounds["gte"] > bounds["lte"]:
        yield ("numeric-threshold",), f"No number is at least {bounds['gte']} and at most {bounds['lte']}."
    if (expect.get("exit_code") or 0) > 255:
        yield ("exit-code",), "An exit code is 255 at most."
    if expect.get("json_schema") is False:
        yield ("json-schema",), "The schema `false` accepts nothing."
