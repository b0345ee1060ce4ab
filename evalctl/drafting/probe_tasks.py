"""Writes a probe's findings into a domain, each as a task that awaits review."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from evalctl.contract.codes import Code
from evalctl.contract.errors import Problem, invalid
from evalctl.domain.lint import lint_task
from evalctl.domain.spec.tasks import Task
from evalctl.drafting.edit import Draft, YamlEntry, trusted
from evalctl.suites.results.lint import CaseLint
from evalctl.suites.results.probe import ProbeFinding, ProbeResult

_FIRST_KEYS = (
    "id",
    "description",
    "review",
    "tags",
    "persona",
    "given",
    "faults",
    "events",
    "user",
    "reference",
)


def add_findings(directory: Path, result: ProbeResult) -> tuple[list[CaseLint], str]:
    """The lint of each new task, and their file. All or none are written. This runs suite code."""
    draft = Draft.open(directory)
    present = {task.id for task in draft.load().tasks}
    new = [each for each in result.findings if each.id in result.tasks and each.id not in present]
    draft.extend(("tasks",), [YamlEntry(_written(result.tasks[each.id]), _notes(each)) for each in new])
    domain = draft.load()
    domain.load_code()
    linted = [lint_task(domain, domain.task(each.id)) for each in new]
    found = (problem for each in linted for problem in each.problems)
    if errors := [Problem(p.file, p.line, p.path, p.message) for p in found if p.severity == "error"]:
        raise invalid(errors, Code.CASE_INVALID).amend(
            hint="Nothing was added, since a finding does not fit the suite as it is now. Probe it again."
        )
    draft.commit()
    return linted, draft.file_of("tasks")


def _written(stored: Any) -> Any:
    """In the order in which a person reads a task. Its text was a valid task's, so templates are meant."""
    task = msgspec.to_builtins(msgspec.convert(stored, Task))
    return trusted({key: task[key] for key in (*_FIRST_KEYS, *task) if task.get(key, {}) != {}})


def _notes(finding: ProbeFinding) -> Sequence[str]:
    return (
        f"Found by probe, from {finding.case}. It failed {finding.check} in {finding.failures} of "
        f"{finding.trials} trials: {finding.why}",
        "Check that the situation can arise, and add to `expect` what a right agent would do in it.",
    )
