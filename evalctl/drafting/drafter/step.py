"""A step that drafts from documents, with one model call for each."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import count
from typing import Protocol, TypeVar

from msgspec import Struct

from evalctl.drafting.drafter.domain_prompt import DomainPrompt
from evalctl.drafting.edit import Draft
from evalctl.files.hashing import short_hash
from evalctl.models.chat import ChatRequest
from evalctl.payloads.drafting import StepName

A = TypeVar("A")

_LONGEST_ID = 60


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
    """The same for a file that was only renamed, re-encoded or re-wrapped."""
    return short_hash(unicodedata.normalize("NFC", text).split())


def fresh_id(wanted: str, taken: Container[str], fallback: str) -> str:
    """An id that needs no quoting in a shell and is no path."""
    stem = "-".join(re.findall(r"[^\W_]+", wanted.lower()))[:_LONGEST_ID].strip("-") or fallback
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)
