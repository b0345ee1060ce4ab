"""`state.json`: the marker, written last in a trial's folder, which says that the trial has ended."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.clock import iso, recorded_now
from evalctl.files.hashing import hash_bytes
from evalctl.files.store import read_if_intact, read_stored, write_json
from evalctl.runs.suite import Graded
from evalctl.scores.trial import Grade, Outcome, Status

MARKER = "state.json"


class Artifact(Struct, frozen=True):
    """A file of a trial, with its hash. One that is derived from the others has no hash."""

    file: str
    sha256: str | None


class Marker(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The record of an ended trial: its grade, and the files that the grade rests on.

    `interrupted` and `never_rerolled` are those of `Graded`.
    """

    id: str
    trial: int
    status: Status
    completed_ts: str
    grade: Grade
    artifacts: dict[str, Artifact]
    provenance: dict[str, Any] | None = None
    interrupted: bool = False
    never_rerolled: bool = False

    @property
    def is_unfinished(self) -> bool:
        """Whether a resume takes the trial up. One that has failed goes on only where it can be replayed."""
        return self.grade.needs_new_attempt or (self.interrupted and self.never_rerolled)

    def is_intact(self, folder: Path) -> bool:
        """Whether the evidence is still what was graded."""
        try:
            return all(_artifact(folder, a.file) == a for a in self.artifacts.values() if a.sha256)
        except (FileNotFoundError, IsADirectoryError):
            return False


def read_marker(folder: str | Path) -> Marker | None:
    return read_if_intact(f"{folder}/{MARKER}", Marker)


class BriefGrade(Struct):
    """The fields of a stored grade that a count of trials needs."""

    outcome: Outcome
    usage_unknown: bool = False


class _BriefMarker(Struct):
    """The part of a marker that says how the trial ended.

    Upstream evalctl's markers hold a status and no grade.
    """

    status: Status
    grade: BriefGrade | None = None


def brief_grade(folder: str | Path) -> BriefGrade | None:
    """None unless the trial has ended. The rest of its marker need only be valid JSON."""
    if (marker := read_if_intact(f"{folder}/{MARKER}", _BriefMarker)) is None:
        return None
    return marker.grade or BriefGrade("passed" if marker.status == "pass" else "failed")


def marked_outcome(folder: str | Path) -> Outcome | None:
    """How a trial ended, if it has."""
    grade = brief_grade(folder)
    return None if grade is None else grade.outcome


def write_marker(folder: Path, case: str, trial: int, graded: Graded) -> None:
    marker = Marker(
        id=case,
        trial=trial,
        status=graded.grade.status,
        completed_ts=iso(recorded_now()),
        grade=graded.grade,
        artifacts={
            name: Artifact(file, None)
            if name in graded.derived
            else _artifact(folder, file, graded.hashes.get(file))
            for name, file in graded.artifacts.items()
        },
        provenance=graded.provenance,
        interrupted=graded.interrupted,
        never_rerolled=graded.never_rerolled,
    )
    write_json(f"{folder}/{MARKER}", marker)


def _artifact(folder: Path, file: str, known: str | None = None) -> Artifact:
    return Artifact(file, known or hash_bytes(read_stored(f"{folder}/{file}")))
