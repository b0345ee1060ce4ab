"""What the scorers that run a program share. Each runs once, and its verdict is stored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.files.shape import Flaw
from evalctl.runs.names import is_safe_id
from evalctl.scores.trial import Check
from evalctl.workspace.evidence import VERDICTS, WorkspaceEvidence, store
from evalctl.workspace.runners.command_line import program_flaws
from evalctl.workspace.runners.redaction import RedactedStream
from evalctl.workspace.scorers.protocol import Scorer, ScorerFinding, Verdict, no_verdict
from evalctl.workspace.spec.formats import ScorerEntry

_TAIL_LENGTH = 1500
# A program that fails for want of room says nothing about the agent.
DISK_FULL_VERDICT = no_verdict("scorer", "TMPDIR was full")


class _StoredVerdict(Struct, frozen=True):
    ok: bool
    score: float
    label: str
    findings: tuple[ScorerFinding, ...]
    error: bool = False


class ProgramScorer(Scorer):
    runs_program = True
    default_timeout: ClassVar[float]
    # The streams whose ends explain a failure.
    explaining_streams: ClassVar[tuple[str, ...]]

    def applies(self, expect: dict[str, Any]) -> bool:
        return True

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        yield from program_flaws(entry)
        if entry.id is not None and not is_safe_id(entry.id):
            yield ("id",), "This names a file. Use letters, digits, '_', and after those '.' or '-'."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> Verdict:
        stored = evidence.document(verdict_file(entry), _StoredVerdict)
        streams = () if stored.ok else self.explaining_streams
        tails = (tail(evidence.text(verdict_file(entry, f"{stream}.txt"))) for stream in streams)
        return Verdict(
            ok=stored.ok,
            findings=stored.findings,
            score=stored.score,
            label=stored.label,
            fault="scorer" if stored.error else None,
            note="\n".join(filter(None, tails)),
        )


def verdict_file(entry: ScorerEntry, suffix: str = "json") -> str:
    return f"{VERDICTS}/{entry.id or entry.name}.{suffix}"


def store_verdict(
    folder: Path, entry: ScorerEntry, verdict: Verdict, stdout: RedactedStream, stderr: RedactedStream
) -> None:
    (folder / VERDICTS).mkdir(exist_ok=True)
    store(folder, verdict_file(entry, "stdout.txt"), stdout.text)
    store(folder, verdict_file(entry, "stderr.txt"), stderr.text)
    store(folder, verdict_file(entry), score_row(check_of(entry, verdict)))


def check_of(entry: ScorerEntry, verdict: Verdict) -> Check:
    return Check(
        scorer=entry.name,
        id=entry.id,
        ok=verdict.ok,
        required=entry.required,
        findings=verdict.findings,
        score=verdict.score,
        label=verdict.label,
        error=verdict.fault is not None,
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


def tail(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _TAIL_LENGTH else "…" + text[-_TAIL_LENGTH:]
