"""The SOP step. Each rule ends as a pending invariant or as a comment that says why it has none.

One that only a judge could grade also becomes a pending criterion.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.world.values import as_json
from evalctl.drafting.drafter.answers import (
    UnusableAnswer,
    complete_items,
    convert_answer,
    first_json_object,
    request_for,
)
from evalctl.drafting.drafter.domain_prompt import DomainPrompt, tagged
from evalctl.drafting.drafter.items import ItemRejected, ValueReader, Vocabulary, with_item
from evalctl.drafting.drafter.step import SourceDocument, StepResult, fingerprint, fresh_id
from evalctl.drafting.edit import STARTER_POLICY, Draft, YamlEntry
from evalctl.drafting.edit.rendering import comment
from evalctl.drafting.sop.answer import INSTRUCTIONS, DraftedInvariant, SopRule, SopRules, in_domain_format
from evalctl.drafting.sop.quotes import Quotes
from evalctl.files.text import compose_accents, decode, read_bytes, unusable
from evalctl.models.chat import ChatRequest
from evalctl.models.dialogue import byte_size
from evalctl.payloads.drafting import StepName

SOFT_RULE = "Soft rule:"
MAX_SOP_BYTES = 200_000


class SopAnswer(Struct, frozen=True):
    """The rules as the model wrote them. Each is read alone, so that a bad one spoils no other."""

    rules: list[Any]
    is_complete: bool = True


def read_sop(path: Path) -> SourceDocument:
    content = read_bytes(path, str(path))
    if content.startswith((b"%PDF", b"PK\x03\x04", b"{\\rtf")):
        raise unusable(str(path), "This is a PDF or a word processor's file. Save it as text or Markdown.")
    text = compose_accents(decode(content, str(path)))
    if not text.strip():
        raise unusable(str(path), "The file is empty.")
    if byte_size(text) > MAX_SOP_BYTES:
        raise unusable(str(path), f"An SOP may have {MAX_SOP_BYTES:,} bytes. Split it, and draft each part.")
    return SourceDocument(path.name, text, fingerprint(text))


def adopt_policy(draft: Draft, sop: SourceDocument) -> list[str]:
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
    """The `DraftingStep` that makes invariants from an SOP."""

    name: StepName = "sop"
    section = "invariants"

    def __init__(self, sop: SourceDocument) -> None:
        self.sources: Sequence[SourceDocument] = (sop,)

    def request(self, prompt: DomainPrompt, source: SourceDocument) -> ChatRequest:
        material = prompt.api(source.text) + prompt.rules() + tagged("sop", source.text)
        return request_for(SopRules, INSTRUCTIONS, material)

    def parse(self, text: str) -> SopAnswer:
        try:
            rules = first_json_object(text).get("rules")
        except UnusableAnswer as error:
            if complete := list(complete_items(text, "rules")):
                salvage = SopAnswer(complete, is_complete=False)
                raise UnusableAnswer(f"{error} The rules before that point were kept.", salvage) from None
            raise
        if not isinstance(rules, list):
            raise UnusableAnswer("The answer has no list of rules.")
        return SopAnswer(rules)

    def add(self, draft: Draft, answers: Sequence[tuple[SourceDocument, SopAnswer]]) -> StepResult:
        [(source, answer)] = answers
        mapper = _RuleMapper(draft, source)
        for rule in answer.rules:
            mapper.add_rule(rule)
        if answer.is_complete:
            mapper.add_unquoted_rules()
            mapper.added.finished.append(source)
        draft.extend(("invariants",), mapper.entries)
        draft.extend(("judged",), mapper.criteria)
        draft.comment("invariants", *mapper.comments)
        return mapper.added


class _RuleMapper:
    """The invariants and the comments that an answer's rules become, gathered one rule at a time."""

    def __init__(self, draft: Draft, source: SourceDocument) -> None:
        self.added = StepResult()
        self.entries: list[YamlEntry] = []
        self.criteria: list[YamlEntry] = []
        self.comments: list[str] = []
        self._file, self._quotes = source.name, Quotes(source.text)
        self._domain = draft.load()
        self._earlier = self._domain.spec.invariants
        self._vocabulary = Vocabulary(self._domain)
        self._earlier_comments = [line for line in draft.comments("invariants") if line.startswith(SOFT_RULE)]

    def add_rule(self, item: Any) -> None:
        rule, checks = _split(item)
        quote = self._quotes.find(rule.quote)
        words = f'"{quote}"' if quote else rule.rule or rule.quote or clip(as_json(item), 300)
        drops = []
        for check in checks:
            try:
                self._add_invariant(rule, quote, convert_answer(check, DraftedInvariant))
            except (ItemRejected, UnusableAnswer) as error:
                drops.append(str(error))
        is_covered = any(rule.covered_by == each.id for each in self._domain.spec.invariants)
        if rule.criterion.strip() and rule.why_unchecked.strip():
            self._add_criterion(rule, quote)
        if drops:
            self._add_soft_rule(words, f"Its drafted invariant was dropped. {' '.join(drops)}")
        elif rule.why_unchecked.strip():
            partly = "Only part of it is checked: " if checks or is_covered else ""
            doubt = "" if quote else f" The model gave no true quote of {self._file} for it."
            self._add_soft_rule(
                words, f"{partly}{rule.why_unchecked.strip().rstrip('.')}.{doubt}", warn=not quote
            )
        elif not checks and not is_covered:
            self._add_soft_rule(words, "The model mapped it to nothing, and gave no reason.")

    def add_unquoted_rules(self) -> None:
        for invariant in self._earlier:
            self._quotes.find((invariant.source and invariant.source.quote) or "")
        for line in self._earlier_comments:
            self._quotes.find(line.partition('"')[2].rpartition('" Why: ')[0])
        for sentence in self._quotes.unquoted_rules():
            self._add_soft_rule(f'"{sentence}"', "It sounds like a rule, and the model did not quote it.")

    def _add_invariant(self, rule: SopRule, quote: str | None, drafted: DraftedInvariant) -> None:
        reader, invariants = ValueReader(self._vocabulary), self._domain.spec.invariants
        name = fresh_id(drafted.id or rule.rule, {each.id for each in invariants}, "rule")
        item = {
            "id": name,
            "description": rule.rule or quote or name,
            **({"soft": True} if drafted.soft else {}),
            **in_domain_format(drafted.check, reader),
            "source": self._source(quote),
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
        self.entries.append(YamlEntry(item, notes))
        self.added.ids.append(name)
        self.added.warnings += [f"Invariant {name}: {note}" for note in notes]

    def _add_criterion(self, rule: SopRule, quote: str | None) -> None:
        known, criterion = self._domain.spec.judged, rule.criterion.strip()
        if any(
            each.criterion == criterion or (each.source and quote and each.source.quote == quote)
            for each in known
        ):
            return
        tasks = self._domain.spec.tasks
        taken = {each.id for each in (*known, *(one for task in tasks for one in task.judged))}
        item = {
            "id": fresh_id(rule.rule or criterion, taken, "criterion"),
            "criterion": criterion,
            "source": self._source(quote),
            "review": "pending",
        }
        try:
            self._domain, notes = with_item(self._domain, "judged", item)
        except ItemRejected as error:
            self.added.warnings.append(f'The criterion "{criterion}" was dropped. {error}')
        else:
            self.criteria.append(YamlEntry(item, notes))

    def _source(self, quote: str | None) -> dict[str, str]:
        return {"file": self._file} | ({"quote": quote} if quote else {})

    def _add_soft_rule(self, words: str, why: str, *, warn: bool = True) -> None:
        opening = comment(f"{SOFT_RULE} {words} Why:").removeprefix("# ")
        line = f"{opening} {why}"
        if line not in self.comments and not any(each.startswith(opening) for each in self._earlier_comments):
            self.comments.append(line)
            self.added.soft_rules += 1
            if warn:
                rule = line.removeprefix(SOFT_RULE).strip()
                self.added.warnings.append(f"Nothing checks this rule: {rule}")


def _split(item: Any) -> tuple[SopRule, list[Any]]:
    """A rule's words, and its checks as they were written."""
    fields = item if isinstance(item, dict) else {"rule": item}
    words = {key: value for key, value in fields.items() if isinstance(value, str) and key != "invariants"}
    checks = fields.get("invariants") or []
    return convert_answer(words, SopRule), checks if isinstance(checks, list) else [checks]


def _restates(new: Invariant, old: Invariant) -> bool:
    """Whether the two check the same words in the same way. The old one may have been edited since."""
    is_alike = new.rules.keys() == old.rules.keys() or re.fullmatch(rf"{re.escape(old.id)}-\d+", new.id)
    return bool(is_alike) and _words(new) == _words(old)


def _words(invariant: Invariant) -> list[str]:
    return ((invariant.source and invariant.source.quote) or invariant.description).split()
