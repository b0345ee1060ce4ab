"""The files of a trial's folder from which it is graded. Upstream evalctl writes the same ones."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from evalctl.files.store import UNREADABLE, decode_json, encode_json, read_if_intact
from evalctl.sandbox.launch import ProcessResult
from evalctl.scores.usage import Spend
from evalctl.workspace.trees.caches import edits
from evalctl.workspace.trees.listing import FileChange, TreeEntries, changes, content_of, write_all
from evalctl.workspace.trees.suite_trees import SuiteTree

INPUT, TASK, DIFF, OUTPUT = "input.json", "task.txt", "input.diff", "output.txt"
RUNNER, STDOUT, STDERR = "runner.json", "runner.stdout.txt", "runner.stderr.txt"
BEFORE, AFTER = "workspace-before.json", "workspace-after.json"
CHANGES, CHANGE_LIST, PATCH = "workspace-diff.json", "workspace.diff", "workspace.patch"
SCORE, WORKSPACE, VERDICTS, STAMPS = "score.json", "workspace", "scorers", "workspace-stamps.json"
ARTIFACTS, STEPS = "artifacts", "steps.json"
# What every grade rests on.
GRADED = (INPUT, RUNNER, OUTPUT, BEFORE, AFTER)

_RECORD = dict[str, Any]
_OVERWRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


class RunnerAccount(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a runner told of its own work.

    `usage` is summed by model, and `usage_flaw` says why it is not all. `outage` is a ready runner's.
    """

    usage: tuple[Spend, ...] = ()
    usage_flaw: str = ""
    outage: str = ""
    artifacts_left_out: tuple[str, ...] = ()

    @property
    def is_complete(self) -> bool:
        """Whether `usage` is all that was spent. A runner that reports none is not known to be free."""
        return bool(self.usage) and not self.usage_flaw


class RunnerResult(ProcessResult, frozen=True, kw_only=True):
    """How a runner ended that has an account to give."""

    account: RunnerAccount


class RunnerReport(Struct, frozen=True, kw_only=True):
    """`runner.json`: how the runner ended, and what became of its streams.

    `withheld` names each stream that could not be redacted, and so is not stored, with the cause.
    `disk_full` is of the scratch directory's disk, as the runner ended. `workspace` is where it worked.
    `setup_failed` says that the case's set-up is why it did not start.
    """

    exit_code: int | None
    signal: int | None = None
    timed_out: bool = False
    timeout_seconds: float | UnsetType = UNSET
    spawn_failed: bool = False
    setup_failed: bool | UnsetType = UNSET
    error_code: str | None = None
    duration_ms: int = 0
    stdout_truncated: bool = False
    stdout_redacted: bool = False
    stderr_truncated: bool = False
    stderr_redacted: bool = False
    output_truncated: bool = False
    output_redacted: bool = False
    withheld: dict[str, str] | UnsetType = UNSET
    workspace: str | UnsetType = UNSET
    disk_full: bool | UnsetType = UNSET
    account: RunnerAccount | UnsetType = UNSET

    def exited_badly(self, expect: dict[str, Any]) -> bool:
        """Whether it exited with a code that is neither 0 nor the one that the case expects."""
        return self.exit_code not in (None, 0, expect.get("exit_code"))

    def has_outage(self, expect: dict[str, Any]) -> bool:
        """Whether its infrastructure failed. To a case that expects that exit code, it is like any other."""
        by_exit = self.exit_code == os.EX_TEMPFAIL and expect.get("exit_code") != os.EX_TEMPFAIL
        return by_exit or bool(self.account and self.account.outage)


class TreeManifest(Struct, frozen=True, omit_defaults=True):
    """The stored listing of a workspace, with the paths that could not be read."""

    root: str
    entries: TreeEntries
    unreadable: tuple[str, ...] = ()


class IncompleteTrial(Exception):
    """A file that grading needs is missing or torn."""


class WorkspaceEvidence(Struct, frozen=True):
    """What the scorers see of a trial. `folder` is None for one that was only imagined."""

    expect: dict[str, Any]
    output: str
    runner: RunnerReport
    before: TreeManifest
    after: TreeManifest
    folder: Path | None = None

    @property
    def changes(self) -> tuple[FileChange, ...]:
        """Less caches, which are no edits."""
        return edits(changes(self.before.entries, self.after.entries))

    def document(self, name: str, shape: Any) -> Any:
        return _decoded(_content(self.folder, name), shape)

    def text(self, name: str) -> str:
        """A file that only explains a grade, and so may be missing."""
        try:
            return _content(self.folder, name).decode(errors="replace")
        except IncompleteTrial:
            return ""


def read_evidence(folder: Path, written: dict[str, bytes] | None = None) -> WorkspaceEvidence:
    """`written` is the content of files that were just stored, and that no program has been near since."""
    record, runner, output, before, after = (
        written[name] if written and name in written else _content(folder, name) for name in GRADED
    )
    old = _fixture_manifest(before)
    new = old if after == before else _decoded(after, TreeManifest)
    expect, text = _decoded(record, _RECORD).get("expect") or {}, output.decode(errors="replace")
    return WorkspaceEvidence(expect, text, _decoded(runner, RunnerReport), old, new, folder)


def manifest_of(entries: TreeEntries, unreadable: list[str]) -> TreeManifest:
    """A name that is not UTF-8 cannot be held in JSON, so it counts as unreadable."""
    not_utf8 = {entry.path for entry in entries if not is_utf8(entry.path)}
    listed = tuple(entry for entry in entries if entry.path not in not_utf8) if not_utf8 else entries
    return TreeManifest(".", listed, tuple(sorted(map(_shown, [*not_utf8, *unreadable]))))


@lru_cache(maxsize=8)
def listing_of(fixture: SuiteTree) -> tuple[TreeManifest, bytes]:
    """A fixture's manifest, and that as it is stored. Cases often share a fixture, and trials always do."""
    manifest = manifest_of(fixture.entries, [])
    return manifest, encode_json(manifest)


def store(folder: str | Path, name: str, content: Any) -> bytes:
    """Bytes and text as they are, and anything else as JSON. Returns what the file holds.

    No write here is atomic: the folder counts for nothing until `runner.json` is complete.
    """
    if not isinstance(content, bytes):
        content = content.encode(errors="replace") if isinstance(content, str) else encode_json(content)
    # A trial writes a dozen small files, and pathlib would double what each costs.
    descriptor = os.open(f"{folder}/{name}", _OVERWRITE, 0o666)
    try:
        write_all(descriptor, content)
    finally:
        os.close(descriptor)
    return bytes(content)


def is_utf8(path: str) -> bool:
    return path.isascii() or _shown(path) == path


def _shown(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _decoded(content: bytes, shape: Any) -> Any:
    try:
        return decode_json(content, shape)
    except UNREADABLE:
        raise IncompleteTrial from None


@lru_cache(maxsize=8)
def _fixture_manifest(content: bytes) -> TreeManifest:
    manifest: TreeManifest = _decoded(content, TreeManifest)
    return manifest


def _content(folder: Path | None, name: str) -> bytes:
    if folder is not None:
        try:
            return content_of(f"{folder}/{name}")
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            pass
    raise IncompleteTrial


def runner_milliseconds(folder: Path) -> int | None:
    """How long the runner of the trial in this folder ran, if it started."""
    report = read_if_intact(folder / RUNNER, RunnerReport)
    return None if report is None or report.spawn_failed else report.duration_ms
