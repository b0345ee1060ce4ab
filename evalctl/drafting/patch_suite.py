"""A workspace suite whose cases are each a commit, a patch of hidden tests and a patch that solves it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.workspace.spec.formats import SUITE_FILE
from evalctl.workspace.trees.git import Repository

# A word of the test command that stands for the case's own test files.
TEST_FILES = "{tests}"
_RUNNER = {
    "argv": ["sh", "-c", "echo 'Name your agent with --runner or --runner-argv.' >&2; exit 75"],
    "stdin": "task",
    "timeout_seconds": 1800,
    "env_allowlist": ["PATH"],
}


class PatchCase(Struct, frozen=True, kw_only=True):
    """One case, before it is written. `more` holds further keys of its line."""

    id: str
    task: str
    repository: Repository
    commit: str
    hidden: bytes
    solution: bytes
    test_files: tuple[str, ...]
    more: dict[str, Any] = {}


class PatchSuite(Struct, frozen=True, kw_only=True):
    """What the cases of an import share. `directory` is where the suite will be."""

    directory: Path
    test_argv: tuple[str, ...]
    test_timeout: float
    setup: str | None
    env: dict[str, str]
    scorer_keys: dict[str, Any] = {}

    def write(self, cases: Sequence[PatchCase], folder: Path, *, is_final: bool) -> None:
        """A draft is not in `directory`, so it names each repository by its absolute path."""
        argv = [word for word in self.test_argv if word != TEST_FILES]
        scorer = {"name": "tests", "argv": argv, "timeout_seconds": self.test_timeout, **self.scorer_keys}
        config = {"name": self.directory.name, "runner": _RUNNER, "scorers": [scorer], "hide_expect": True}
        (folder / "patches").mkdir(parents=True)
        (folder / SUITE_FILE).write_text(json.dumps(config, indent=2) + "\n")
        with (folder / "cases.jsonl").open("w", encoding="utf-8", errors="replace") as lines:
            for case in cases:
                repo = self._path_to(case.repository.path) if is_final else str(case.repository.path)
                record = {
                    "id": case.id,
                    "task": case.task,
                    "workspace": {"repo": repo, "commit": case.commit},
                }
                for key, patch in (("hidden", case.hidden), ("solution", case.solution)):
                    if patch:
                        record[key] = name = f"patches/{case.id}.{key}.patch"
                        (folder / name).write_bytes(patch)
                lines.write(json.dumps(record | self._settings(case) | case.more, ensure_ascii=False) + "\n")

    def _settings(self, case: PatchCase) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        if self.setup:
            settings["setup"] = {"command": self.setup, "shell": True, "network": True}
        if env := _source_path(case) | self.env:
            settings["env"] = env
        if TEST_FILES in self.test_argv:
            files = [f"./{path}" if path.startswith("-") else path for path in case.test_files]
            words = (files if word == TEST_FILES else [word] for word in self.test_argv)
            settings["tests"] = {"argv": [word for each in words for word in each]}
        return settings

    def _path_to(self, repository: Path) -> str:
        """Relative, if the two are likely to move together."""
        project = Path.cwd().resolve()
        are_near = repository.is_relative_to(project) and self.directory.is_relative_to(project)
        if are_near or self.directory.is_relative_to(repository):
            return os.path.relpath(repository, self.directory)
        return str(repository)


def _source_path(case: PatchCase) -> dict[str, str]:
    """With a Python package under src/, the tests would otherwise import an installed copy, or none."""
    listed = case.repository.run("ls-tree", "-r", "-z", "--name-only", case.commit, "--", "src").split(b"\0")
    is_python = b"src/__init__.py" not in listed and any(path.endswith(b".py") for path in listed)
    return {"PYTHONPATH": "$EVALCTL_WORKSPACE/src"} if is_python else {}
