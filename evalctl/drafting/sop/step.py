"""Each rule of an SOP ends as a pending invariant or as a comment that says why it has none."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.world.values import as_json
from evalctl.drafting.drafter.answers import Unusable, object_in, request_for, shaped, whole_items
from evalctl.drafting.drafter.briefing import Briefing, tagged
from evalctl.drafting.drafter.step import Added, Source, fingerprint, fresh_id
from evalctl.drafting.drafter.values import Reader
from evalctl.drafting.drafter.vetting import Rejected, with_item
from evalctl.drafting.drafter.vocabulary import Vocabulary
from evalctl.drafting.edit import STARTER_POLICY, Draft, Entry
from evalctl.drafting.edit.rendering import comment
from evalctl.drafting.sop.answer import INSTRUCTIONS, Drafted, Rule, Rules
from evalctl.drafting.sop.checks import written
from evalctl.drafting.sop.quotes import Quotes
from evalctl.files.text import compose_accents, decode, read_bytes, unusable
from evalctl.models.chat import ChatRequest
from evalctl.models.dialogue import byte_size
from evalctl.payloads.drafting import StepName

SOFT_RULE = "Soft rule:"
MAX_SOP_BYTES = 200_000


class Listing(Struct, frozen=True):
    """The rules as the model wrote them. Each is read alone, so that a bad one spoils no other."""

    rules: list[Any]
    is_whole: bool = True


def read_sop(path: Path) -> Source:
    content = read_bytes(path, str(path))
    if content.startswith((b"%PDF", b"PK\x03\x04", b"{\\rtf")):
        raise unusable(str(path), "This is a PDF or a word processor's file. Save it as text or Markdown.")
    text = compose_accents(decode(content, str(path)))
    if not text.strip():
        raise unusable(str(path), "The file is empty.")
    if byte_size(text) > MAX_SOP_BYTES:
        raise unusable(str(path), f"An SOP may have {MAX_SOP_BYTES:,} bytes. Split it, and draft each part.")
    return Source(path.name, text, fingerprint(text))


def adopt_policy(draft: Draft, sop: Source) -> list[str]:
    """Make the SOP the policy, unless someone has written one. Returns the warnings."""
    policy = draft.load().spec.policy
    if policy == STARTER_POLICY:
        draft.set(("policy",), sop.text)
    elif " ".join(sop.text.split()) not in " ".join(policy.split()):
        return [
            f"{draft.file_of('policy')} was kept as it is, and differs from {sop.name}. The agent is told "
            "only the policy, so make sure that it states each drafted rule."
        ]
    return []


class SopStep:
    name: StepName = "sop"
    section = "invariants"

    def __init__(self, sop: Source) -> None:
        self.sources: Sequence[Source] = (sop,)

    def request(self, briefing: Briefing, source: Source) -> ChatRequest:
        material = briefing.api(source.text) + briefing.rules() + tagged("sop", source.text)
        return request_for(Rules, INSTRUCTIONS, material)

    def parse(self, text: str) -> Listing:
        try:
            rules = object_in(text).get("rules")
        except Unusable as error:
            if whole := list(whole_items(text, "rules")):
                raise Unusable(
                    f"{error} The rules before that point were kept.", Listing(whole, False)
                ) from None
            raise
        if not isinstance(rules, list):
            raise Unusable("The answer has no list of rules.")
        return Listing(rules)

    def add(self, draft: Draft, answers: Sequence[tuple[Source, Listing]]) -> Added:
        [(source, listing)] = answers
        mapping = _Mapping(draft, source)
        for rule in listing.rules:
            mapping.place(rule)
        if listing.is_whole:
            mapping.place_the_unlisted()
            mapping.added.finished.append(source)
        draft.extend(("invariants",), mapping.entries)
        if mapping.comments:
            draft.comment("invariants", *mapping.comments)
        return mapping.added


class _Mapping:
    def __init__(self, draft: Draft, source: Source) -> None:
        self.added = Added()
        self.entries: list[Entry] = []
        self.comments: list[str] = []
        self._file, self._quotes = source.name, Quotes(source.text)
        self._domain = draft.load()
        self._earlier = self._domain.spec.invariants
        self._vocabulary = Vocabulary(self._domain)
        self._earlier_comments = [line for line in draft.comments("invariants") if line.startswith(SOFT_RULE)]

    def place(self, item: Any) -> None:
        rule, checks = _split(item)
        quote = self._quotes.find(rule.quote)
        words = f'"{quote}"' if quote else rule.rule or rule.quote or clip(as_json(item), 300)
        drops = []
        for check in checks:
            try:
                self._add(rule, quote, shaped(check, Drafted))
            except (Rejected, Unusable) as error:
                drops.append(str(error))
        is_covered = any(rule.covered_by == each.id for each in self._domain.spec.invariants)
        if drops:
            self._list(words, f"Its drafted invariant was dropped. {' '.join(drops)}", warn=True)
        elif rule.why_unchecked.strip():
            partly = "Only part of it is checked: " if checks or is_covered else ""
            doubt = "" if quote else f" The model gave no true quote of {self._file} for it."
            self._list(words, f"{partly}{rule.why_unchecked.strip().rstrip('.')}.{doubt}", warn=not quote)
        elif not checks and not is_covered:
            self._list(words, "The model mapped it to nothing, and gave no reason.", warn=True)

    def place_the_unlisted(self) -> None:
        for invariant in self._earlier:
            self._quotes.find((invariant.source and invariant.source.quote) or "")
        for line in self._earlier_comments:
            self._quotes.find(line.partition('"')[2].rpartition('" Why: ')[0])
        for sentence in self._quotes.unquoted_rules():
            self._list(f'"{sentence}"', "It sounds like a rule, and the model did not quote it.", warn=True)

    def _add(self, rule: Rule, quote: str | None, drafted: Drafted) -> None:
        reader, invariants = Reader(self._vocabulary), self._domain.spec.invariants
        name = fresh_id(drafted.id or rule.rule, {each.id for each in invariants}, "rule")
        item = {
            "id": name,
            "description": rule.rule or quote or name,
            **({"soft": True} if drafted.soft else {}),
            **written(drafted.check, reader),
            "source": {"file": self._file} | ({"quote": quote} if quote else {}),
            "review": "pending",
        }
        domain, doubts = with_item(self._domain, "invariants", item)
        new = domain.spec.invariants[-1]
        if any(new.rule == each.rule for each in invariants) or any(_restates(new, e) for e in self._earlier):
            return
        notes = [*reader.notes, *doubts]
        if quote is None:
            notes.append(f"The model's quote is not in {self._file}. Check that this rule is.")
        self._domain = domain
        self.entries.append(Entry(item, notes))
        self.added.ids.append(name)
        self.added.warnings += [f"Invariant {name}: {note}" for note in notes]

    def _list(self, words: str, why: str, *, warn: bool) -> None:
        opening = comment(f"{SOFT_RULE} {words} Why:").removeprefix("# ")
        line = f"{opening} {why}"
        if line not in self.comments and not any(each.startswith(opening) for each in self._earlier_comments):
            self.comments.append(line)
            self.added.soft_rules += 1
            self.added.warnings += [
                f"Nothing checks this rule: {line.removeprefix(SOFT_RULE).strip()}"
            ] * warn


def _split(item: Any) -> tuple[Rule, list[Any]]:
    """A rule's words, and its checks as they were written."""
    fields = item if isinstance(item, dict) else {"rule": item}
    words = {key: value for key, value in fields.items() if isinstance(value, str) and key != "invariants"}
    checks = fields.get("invariants") or []
    return shaped(words, Rule), checks if isinstance(checks, list) else [checks]


def _restates(new: Invariant, old: Invariant) -> bool:
    """Whether the two check the same words in the same way. The old one may have been edited since."""
    is_alike = new.rules.keys() == old.rules.keys() or re.fullmatch(rf"{re.escape(old.id)}-\d+", new.id)
    return bool(is_alike) and _words(new) == _words(old)


def _words(invariant: Invariant) -> list[str]:
    return ((invariant.source and invariant.source.quote) or invariant.description).split()
