"""A step that drafts from documents, with one model call for each, and the receipts that it leaves.

A receipt is a comment by which a domain remembers what it was drafted from. It is written together with the
items, travels with the domain, and outlives an item that a reviewer deletes.
"""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import count
from pathlib import PurePosixPath
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from evalctl.domain.load import Domain
from evalctl.drafting.drafter.domain_prompt import DomainPrompt
from evalctl.drafting.edit import Draft
from evalctl.files.hashing import short_hash
from evalctl.models.chat import ChatRequest
from evalctl.payloads.drafting import StepName

A = TypeVar("A")

_LONGEST_ID = 60

_RECEIPT = re.compile(r"Drafted from (.*) \(([0-9a-f]{12})\)\.")


class SourceDocument(Struct, frozen=True):
    """An SOP or a transcript to draft from. `name` may be written into the domain, and `text` may be sent."""

    name: str
    text: str
    fingerprint: str


class StepResult(Struct):
    """What a step did to the draft. `finished` are the sources that need no further call."""

    ids: list[str] = []
    soft_rules: int = 0
    warnings: list[str] = []
    finished: list[SourceDocument] = []


class DraftingStep(Protocol[A]):
    """A way to draft from documents: what to ask, how to read an answer, and how to add it.

    `section` is the list that it adds to, and `A` is one answer.
    """

    name: StepName
    section: str
    sources: Sequence[SourceDocument]

    def request(self, prompt: DomainPrompt, source: SourceDocument) -> ChatRequest: ...

    def parse(self, text: str) -> A:
        """Raises UnusableAnswer."""

    def add(self, draft: Draft, answers: Sequence[tuple[SourceDocument, A]]) -> StepResult:
        """Leaves the draft valid, whatever the answers hold."""


def fingerprint(text: str) -> str:
    """The hash by which a document is known again.

    The same for a file that was only renamed, re-encoded or re-wrapped.
    """
    return short_hash(unicodedata.normalize("NFC", text).split())


def fresh_id(wanted: str, taken: Container[str], fallback: str) -> str:
    """An id that needs no quoting in a shell and is no path."""
    stem = "-".join(re.findall(r"[^\W_]+", wanted.lower()))[:_LONGEST_ID].strip("-") or fallback
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)


def record_receipts(draft: Draft, section: str, sources: Sequence[SourceDocument]) -> None:
    draft.comment(section, *(f"Drafted from {source.name} ({source.fingerprint})." for source in sources))


def not_yet_drafted(draft: Draft, domain: Domain, step: DraftingStep[Any]) -> list[SourceDocument]:
    """The step's sources of which the domain has no receipt.

    A task whose receipt was deleted still speaks for a file of its source's name.
    """
    receipts = [found for line in draft.comments(step.section) if (found := _RECEIPT.fullmatch(line))]
    fingerprints = {found[2] for found in receipts}
    # An SOP has many items, so one of them does not show that the rest were drafted.
    items = domain.tasks if step.section == "tasks" else ()
    names = {_base(item.source.file) for item in items if item.source} - {_base(r[1]) for r in receipts}
    return [s for s in step.sources if s.fingerprint not in fingerprints and _base(s.name) not in names]


def _base(name: str) -> str:
    return " ".join(PurePosixPath(name).name.split())
