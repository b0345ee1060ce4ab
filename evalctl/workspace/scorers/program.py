"""What the scorers that run a program share. Each runs once, and its verdict is stored."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.files.shape import Flaw
from evalctl.runs.names import is_safe_id
from evalctl.scores.trial import Check
from evalctl.workspace.evidence import VERDICTS, WorkspaceEvidence, store
from evalctl.workspace.runners.command_line import program_flaws
from evalctl.workspace.runners.redaction import FinishedProgram, Redactor
from evalctl.workspace.scorers.protocol import Scorer, ScorerFinding, ScorerVerdict
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.listing import TreeEntries
from evalctl.workspace.trees.suite_trees import SuiteTree

_TAIL_LENGTH = 1500
_COLOUR = re.compile(r"\x1b(?:\[[0-9;:]*[mK]|\(B)")
TESTS_UNSTARTED, SCORER_UNSTARTED = "the test command could not start", "the scorer could not start"


class ScorerContext(Struct, frozen=True):
    """What a scorer that runs a program is told of a finished trial.

    `after` lists `workspace`, where the runner's work is kept, and which no program is given.
    `before` lists what the runner was given. The files of `fixture` and `hidden` are in `snapshot`.
    `python_path` is the PYTHONPATH of the case's `env`.
    """

    workspace: str
    before: TreeEntries
    after: TreeEntries
    fixture: SuiteTree
    hidden: SuiteTree | None
    snapshot: Path
    redactor: Redactor
    python_path: str


class _StoredVerdict(Struct, frozen=True):
    """The part of `scorers/<id>.json` that grading reads back."""

    ok: bool
    score: float
    label: str
    findings: tuple[ScorerFinding, ...]
    error: bool = False


class ProgramScorer(Scorer):
    """A scorer whose entry names a program. The trial runs that once, and stores what `verdict_of` says."""

    runs_program = True
    default_timeout: ClassVar[float]
    # The streams whose ends explain a failure.
    explaining_streams: ClassVar[tuple[str, ...]]
    # Whether the program gets a workspace from `fill_copy` and no answers, or the work as it is and the case.
    works_on_copy: ClassVar[bool] = False

    def fill_copy(self, entry: ScorerEntry, context: ScorerContext, target: str) -> dict[str, str]:
        """Makes the program's workspace at `target`. Returns texts to store beside the verdict, by name."""
        raise NotImplementedError

    @abstractmethod
    def verdict_of(
        self, entry: ScorerEntry, context: ScorerContext, program: FinishedProgram
    ) -> ScorerVerdict:
        """Called in a thread, once the program has ended."""

    def applies(self, expect: dict[str, Any]) -> bool:
        return True

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        yield from program_flaws(entry)
        if entry.id is not None and not is_safe_id(entry.id):
            yield ("id",), "This names a file. Use letters, digits, '_', and after those '.' or '-'."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        stored = evidence.document(verdict_file(entry), _StoredVerdict)
        streams = () if stored.ok else self.explaining_streams
        tails = (tail(without_colour(evidence.text(verdict_file(entry, f"{name}.txt")))) for name in streams)
        printed = "\n".join(filter(None, tails))
        return ScorerVerdict(**structs.asdict(stored), note=printed, printed=printed)


def could_not_start(check: Check) -> bool:
    return check.error and check.why in (TESTS_UNSTARTED, SCORER_UNSTARTED)


def verdict_file(entry: ScorerEntry, suffix: str = "json") -> str:
    return f"{VERDICTS}/{entry.check_name}.{suffix}"


def store_verdict(folder: Path, entry: ScorerEntry, verdict: ScorerVerdict, texts: dict[str, str]) -> None:
    """Each of `texts` gets a file, `.txt` unless its name has a suffix. The two streams always do."""
    (folder / VERDICTS).mkdir(exist_ok=True)
    for name, text in ({"stdout": "", "stderr": ""} | texts).items():
        store(folder, verdict_file(entry, name if "." in name else f"{name}.txt"), text)
    store(folder, verdict_file(entry), score_row(check_of(entry, verdict)))


def check_of(entry: ScorerEntry, verdict: ScorerVerdict) -> Check:
    return Check(
        scorer=entry.name,
        id=entry.id,
        ok=verdict.ok,
        required=entry.required,
        findings=verdict.findings,
        score=verdict.score,
        label=verdict.label,
        error=verdict.error,
    )


def score_row(check: Check) -> dict[str, Any]:
    """A result as `score.json` and a verdict's file hold it."""
    row: dict[str, Any] = {
        "scorer": check.scorer,
        "ok": check.ok,
        "score": check.points,
        "label": check.verdict,
        "findings": check.findings,
        "required": check.required,
    }
    if check.id is not None:
        row["id"] = check.id
    if check.error:
        row |= {"error": True, "error_code": Code.SCORER_CASE_FAILED.value}
    return row


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def tail(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _TAIL_LENGTH else "…" + text[-_TAIL_LENGTH:]
