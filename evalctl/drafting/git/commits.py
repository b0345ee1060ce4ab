"""Splits a commit into a case: its parent, its tests, its code and its message."""

import os
import re

from evalctl.drafting.git.paths import files_to_run, role_of
from evalctl.drafting.patch_suite import PatchCase
from evalctl.payloads.imports import LeftOut
from evalctl.workspace.spec.case_settings import PENDING
from evalctl.workspace.trees.git import GitFailed, Repository

_ID_LENGTH = 10
_TRAILER = re.compile(
    r"^(?:[\w-]+-by|Change-Id): .*$|^\(cherry picked from .*$", re.MULTILINE | re.IGNORECASE
)
# Plumbing, so that nobody's settings change the patch.
_DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules")


def latest_commits(repository: Repository, number: int) -> list[str]:
    """The last commits, newest first. Merges are left out, since they repeat the commits that they bring."""
    head = repository.resolve("HEAD")
    return repository.run("rev-list", "--no-merges", f"--max-count={number}", head, "--").decode().split()


def case_of(repository: Repository, commit: str) -> PatchCase | LeftOut:
    """The case that a commit makes, or why it makes none.

    A merge is compared with its first parent, so it stands for its whole branch.
    """
    shown = repository.run("rev-list", "-1", "--encoding=UTF-8", "--format=%P%n%B", commit, "--")
    _, parents, message = shown.decode(errors="replace").split("\n", 2)
    id, task = commit[:_ID_LENGTH], _TRAILER.sub("", message).strip()

    def left_out(reason: str, detail: str) -> LeftOut:
        return LeftOut(id, title_of(task), reason, detail)

    if not parents:
        return left_out("no_parent", "It is the first commit that this clone has.")
    parent = parents.split()[0]

    def changed(*flags: str) -> list[str]:
        listed = repository.run(*_DIFF, "--name-only", "-z", *flags, parent, commit)
        return [os.fsdecode(path) for path in listed.split(b"\0") if path]

    def patch(paths: list[str]) -> bytes:
        return repository.run(*_DIFF, "--patch", "--binary", parent, commit, "--", *paths)

    try:
        roles = {path: role_of(path) for path in changed()}
        if "test" not in roles.values():
            return left_out("no_tests", "It changes no test.")
        if "code" not in roles.values():
            return left_out("no_code", "It changes tests, and no code.")
        if not task:
            return left_out("no_message", "It has no message to take a task from.")
        return PatchCase(
            id=id,
            task=task,
            repository=repository,
            commit=parent,
            hidden=patch([path for path, role in roles.items() if role in ("test", "support")]),
            solution=patch([path for path, role in roles.items() if role == "code"]),
            test_files=files_to_run(changed("--diff-filter=d")),
            more={"review": PENDING},
        )
    except GitFailed as failure:
        return left_out("unreadable", str(failure))


def title_of(task: str) -> str:
    return task.strip().partition("\n")[0].strip()
