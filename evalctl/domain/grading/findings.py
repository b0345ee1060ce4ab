"""What the grader finds wrong with a trial, as types.

A stored check keeps only each finding's sentence, event and quote. Code that needs more regrades the trial
and reads the fields here, so a sentence can be reworded freely. A new kind of finding is one subclass.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.domain.spec.invariants import Invariant
from evalctl.files.document import Keys
from evalctl.scores.trial import Check

MAX_FINDINGS = 10
MAX_WHY = 500


class DomainFinding(Struct, frozen=True):
    """One reason why a check failed. `why` is for people, and `event` is the index of the event at fault."""

    why: str
    event: int | None = None


class Violation(DomainFinding, frozen=True, kw_only=True):
    """One breach of an invariant by a call."""

    event: int
    invariant: Invariant


class WrongRows(DomainFinding, frozen=True, kw_only=True):
    """A table that did not end as `state` or `end_state` expects."""

    table: str


class CallFinding(DomainFinding, frozen=True, kw_only=True):
    """A call of a tool that fits an entry of `not_called`, or the lack of one that fits one of `called`.

    The scorer of the check says which.
    """

    tool: str


class Misstatement(DomainFinding, frozen=True, kw_only=True):
    """Something that the agent should not have said. `quote` is the sentence, which reports mark."""

    event: int
    quote: str


class Expectation(Struct, frozen=True):
    """One entry of a task's `expect`, applied to a trial. `keys` are the way to it from `expect`.

    `findings` are worked out as they are read, and can be read once. `id` is built from the entry as it is
    written, so no time enters it.
    """

    keys: Keys
    scorer: str
    id: str
    findings: Iterator[DomainFinding]

    def check(self) -> Check:
        return make_check(self.scorer, self.id, self.findings)


def make_check(scorer: str, id: str, found: Iterable[DomainFinding], *, required: bool = True) -> Check:
    """The check as it is stored. It passes if nothing was found."""
    rest = iter(found)
    findings = [_stored(finding) for finding in islice(rest, MAX_FINDINGS)]
    if more := sum(1 for _ in rest):
        findings.append({"why": f"And {more} more."})
    return Check(scorer=scorer, id=id, ok=not findings, required=required, findings=tuple(findings))


def _stored(finding: DomainFinding) -> dict[str, Any]:
    stored: dict[str, Any] = {"why": clip(finding.why, MAX_WHY)}
    if finding.event is not None:
        stored["event"] = finding.event
    if isinstance(finding, Misstatement):
        stored["quote"] = finding.quote[:MAX_WHY]
    return stored
