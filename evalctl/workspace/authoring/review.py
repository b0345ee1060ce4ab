"""What a reviewer should know of a pending case, and accepting cases."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalctl.files.editing import EditedFile
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trees.suite_trees import SuiteTree

_DEFINITION = re.compile(
    r"^(?:export |pub |async )*(?:def|class|function|func|fn|const)\s+(\w+)", re.MULTILINE
)
_FEW_WORDS = 6


def review_notes(case: LoadedCase) -> Iterator[str]:
    """Signs that a task says too little for any agent to pass its tests."""
    if len(case.spec.task.split()) < _FEW_WORDS:
        yield "The task is only a few words. Say what is wrong, and what should happen instead."
    if case.solution and case.hidden:
        changed = {entry.path for entry in case.solution.entries}
        before = _text(case.fixture.filtered(changed.__contains__))
        unknown = set(_DEFINITION.findall(_text(case.solution))) - _words(before) - _words(case.spec.task)
        if names := sorted(unknown & _words(_text(case.hidden))):
            yield f"The hidden tests use new names that the task does not give: {', '.join(names)}."


def accept_cases(suite: LoadedWorkspaceSuite, cases: Iterable[LoadedCase]) -> None:
    """Rewrites those cases' lines, and no others."""
    file = EditedFile(suite.config.files, suite.config.spec.cases)
    lines = file.text.split("\n")
    for case in cases:
        record = json.loads(lines[case.number - 1].lstrip("\ufeff"))  # Joined files have such marks.
        del record["review"]
        lines[case.number - 1] = json.dumps(record, ensure_ascii=False)
    file.rewrite("\n".join(lines))


def _text(tree: SuiteTree) -> str:
    files = (Path(tree.origin, entry.path) for entry in tree.entries if entry.kind == "file")
    return "\n".join(file.read_text(errors="replace") for file in files)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
