"""What the grader finds wrong with a trial, as types.

A stored check keeps only each finding's sentence and event. Code that needs more regrades the trial and reads
the fields here, so a sentence can be reworded freely. A new kind of finding is one subclass.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.domain.spec.invariants import Invariant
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


def make_check(scorer: str, id: str, found: Iterable[DomainFinding], *, required: bool = True) -> Check:
    """The check as it is stored. It passes if nothing was found."""
    rest = iter(found)
    findings = [_stored(finding) for finding in islice(rest, MAX_FINDINGS)]
    if more := sum(1 for _ in rest):
        findings.append({"why": f"And {more} more."})
    return Check(scorer=scorer, id=id, ok=not findings, required=required, findings=tuple(findings))


def _stored(finding: DomainFinding) -> dict[str, Any]:
    return {"why": clip(finding.why, MAX_WHY)} | ({} if finding.event is None else {"event": finding.event})
