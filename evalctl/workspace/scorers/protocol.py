"""What a scorer is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from msgspec import Struct

from evalctl.contract.errors import Notice
from evalctl.files.shape import Flaw
from evalctl.scores.trial import Note, rule_words
from evalctl.workspace.evidence import WorkspaceEvidence
from evalctl.workspace.spec.formats import ScorerEntry

ScorerFinding = dict[str, Any]


class ScorerVerdict(Struct, frozen=True, kw_only=True):
    """What one scorer says of one trial.

    Findings feed `report_hash`, so they hold no time and no absolute path. `note` may hold anything.

    `error` says that there is no real verdict. That is the scorer's fault, unless `blames_output` is set.
    `printed` is the end of what the scorer's program wrote, with no word of ours.
    `remarks` and `warnings` reach the trial's grade even if it passes.
    """

    ok: bool
    findings: tuple[ScorerFinding, ...] = ()
    score: float | None = None
    label: str | None = None
    error: bool = False
    blames_output: bool = False
    note: str = ""
    printed: str = ""
    remarks: tuple[Note, ...] = ()
    warnings: tuple[Notice, ...] = ()


def pass_unless(findings: Iterable[ScorerFinding]) -> ScorerVerdict:
    """A pass, unless there are findings."""
    found = tuple(findings)
    return ScorerVerdict(ok=not found, findings=found)


def quoted(values: Iterable[Any]) -> str:
    """`"a", "b"`, for a scorer's particulars."""
    return ", ".join(json.dumps(value, ensure_ascii=False) for value in values)


def no_verdict(why: str, *, blames_output: bool = False) -> ScorerVerdict:
    return ScorerVerdict(ok=False, findings=({"why": why},), error=True, blames_output=blames_output)


class Scorer(ABC):
    """One kind of check on a trial. Subclass this, name the scorer and its keys, and write `judge`."""

    name: ClassVar[str]
    # What it asks of every case, as reports name it.
    words: ClassVar[str] = ""
    # The keys of `expect` that it reads, and the type of each.
    keys: ClassVar[Mapping[str, Any]] = {}
    # Whether it judges what the runner said, which a case's solution cannot stand in for.
    reads_runner: ClassVar[bool] = False
    # Whether it is given the runner's output, and so has no verdict when that was withheld.
    needs_output: ClassVar[bool] = True
    # Whether `judge` applies a suite's pattern or schema, which can take seconds.
    applies_patterns: ClassVar[bool] = False
    runs_program: ClassVar[bool] = False

    def applies(self, expect: dict[str, Any]) -> bool:
        """Whether a case gets a result from this scorer."""
        return any(map(expect.get, self.keys))

    def can_fail(self, expect: dict[str, Any]) -> bool:
        return self.applies(expect)

    @abstractmethod
    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        """From stored files alone, since `report` calls this again."""

    def title(self, entry: ScorerEntry) -> str:
        return rule_words(self.words, entry.id) if entry.id else self.words

    def particulars(self, case: dict[str, Any]) -> Iterable[str]:
        """What it asks of a case that it applies to, in sentences. `case` is the record as it was written."""
        return ()

    def entry_flaws(self, entry: ScorerEntry) -> Iterable[Flaw]:
        """What makes its entry in `suite.json` invalid."""
        return ()

    def expect_flaws(self, expect: dict[str, Any]) -> Iterable[Flaw]:
        """What makes a case invalid, beyond the types of `keys`."""
        return ()

    def expect_warnings(self, expect: dict[str, Any]) -> Iterable[Flaw]:
        """What a valid case should be warned of."""
        return ()
