"""The files of a trial's folder from which it is graded. Upstream evalctl writes the same ones."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import UNSET, MsgspecError, Struct, UnsetType

from evalctl.files.store import decode_json, encode_json
from evalctl.workspace.tree import Change, Entries, changes, content_of, write_all

INPUT, TASK, DIFF, OUTPUT = "input.json", "task.txt", "input.diff", "output.txt"
RUNNER, STDOUT, STDERR = "runner.json", "runner.stdout.txt", "runner.stderr.txt"
BEFORE, AFTER = "workspace-before.json", "workspace-after.json"
CHANGES, CHANGE_LIST, PATCH = "workspace-diff.json", "workspace.diff", "workspace.patch"
SCORE, WORKSPACE, VERDICTS = "score.json", "workspace", "scorers"


class RunnerReport(Struct, frozen=True, kw_only=True):
    exit_code: int | None
    signal: int | None = None
    timed_out: bool = False
    timeout_seconds: float | UnsetType = UNSET
    spawn_failed: bool = False
    error_code: str | None = None
    duration_ms: int = 0
    stdout_truncated: bool = False
    stdout_redacted: bool = False
    stderr_truncated: bool = False
    stderr_redacted: bool = False
    output_truncated: bool = False
    output_redacted: bool = False


class Manifest(Struct, frozen=True, omit_defaults=True):
    root: str
    entries: Entries
    unreadable: tuple[str, ...] = ()


class NotWhole(Exception):
    """A file that grading needs is missing or torn."""


class Evidence:
    """What the scorers see of a trial. `folder` is None for one that was only imagined."""

    def __init__(
        self,
        record: dict[str, Any],
        output: str,
        runner: RunnerReport,
        manifests: tuple[Manifest, Manifest],
        folder: Path | None = None,
    ) -> None:
        self.record, self.output, self.runner, self.folder = record, output, runner, folder
        self.before, self.after = manifests
        self.expect: dict[str, Any] = record.get("expect") or {}

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        before, after = self.before.entries, self.after.entries
        return () if before == after else changes(before, after)

    def document(self, name: str, shape: Any) -> Any:
        return _document(self.folder, name, shape)

    def text(self, name: str) -> str:
        """A file that only explains a grade, and so may be missing."""
        try:
            return _content(self.folder, name).decode(errors="replace")
        except NotWhole:
            return ""


def read_evidence(folder: Path) -> Evidence:
    runner, output = (
        _document(folder, RUNNER, RunnerReport),
        _content(folder, OUTPUT).decode(errors="replace"),
    )
    manifests = _document(folder, BEFORE, Manifest), _document(folder, AFTER, Manifest)
    return Evidence(_document(folder, INPUT, dict[str, Any]), output, runner, manifests, folder)


def manifest_of(entries: Entries, unreadable: list[str]) -> Manifest:
    """A name that is not UTF-8 cannot be held in JSON, so it counts as unreadable."""
    odd = {entry.path for entry in entries if not entry.path.isascii() and _shown(entry.path) != entry.path}
    listed = tuple(entry for entry in entries if entry.path not in odd) if odd else entries
    return Manifest(".", listed, tuple(sorted(map(_shown, [*odd, *unreadable]))))


def store(folder: str | Path, name: str, content: Any) -> None:
    """Bytes and text as they are, and anything else as JSON.

    No write here is atomic: until `runner.json` is whole, and it comes last, the folder counts for nothing.
    """
    if isinstance(content, str):
        content = content.encode(errors="replace")
    # A trial writes a dozen small files, and pathlib would double what each costs.
    descriptor = os.open(f"{folder}/{name}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    try:
        write_all(descriptor, content if isinstance(content, bytes) else encode_json(content))
    finally:
        os.close(descriptor)


def _shown(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _document(folder: Path | None, name: str, shape: Any) -> Any:
    try:
        return decode_json(_content(folder, name), shape)
    except (ValueError, RecursionError, MsgspecError):
        raise NotWhole from None


def _content(folder: Path | None, name: str) -> bytes:
    if folder is not None:
        try:
            return content_of(f"{folder}/{name}")
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            pass
    raise NotWhole
