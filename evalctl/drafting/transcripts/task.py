"""One answer as one valid task. A part that the domain rejects is left out, and a note says so."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from evalctl.contract.words import clip
from evalctl.domain.lint import lint_task
from evalctl.domain.load import Domain
from evalctl.domain.world.values import as_json, copied
from evalctl.drafting.drafter.answers import UnusableAnswer, convert_answer
from evalctl.drafting.drafter.item_validation import ItemRejected, with_item
from evalctl.drafting.drafter.values import ValueReader
from evalctl.drafting.drafter.vocabulary import Vocabulary
from evalctl.drafting.edit import YamlEntry
from evalctl.drafting.transcripts import parts
from evalctl.drafting.transcripts.answer import CallPattern, DraftedCall, DraftedRow, DraftedState

# The lists of an answer, each with the shape of its items and what turns one into the domain format.
_EXPECTATIONS: dict[str, tuple[type, Callable[[Any, ValueReader], Any]]] = {
    "state": (DraftedState, parts.state_entry),
    "called": (CallPattern, parts.call_entry),
    "not_called": (CallPattern, parts.call_entry),
}
REFUSAL = "refusal"
LISTS = ("rows", "reference", *_EXPECTATIONS)

_ORDER = ("id", "description", "persona", "tags", "user", "given", "reference", "expect", "source", "review")


def build_task(
    domain: Domain, vocabulary: Vocabulary, base: dict[str, Any], lists: dict[str, list[Any]]
) -> YamlEntry:
    """`base` has the fields that need no checking. Validation is slow, so parts are tried only at need."""
    try:
        return _TaskBuilder(domain, vocabulary, base, tries_parts=False).build(lists)
    except ItemRejected:
        return _TaskBuilder(domain, vocabulary, base, tries_parts=True).build(lists)


class _TaskBuilder:
    """One task, built part by part. With `tries_parts`, each part is validated as it is added."""

    def __init__(self, domain: Domain, vocabulary: Vocabulary, base: dict[str, Any], *, tries_parts: bool):
        self.task: dict[str, Any] = base | {"reference": [], "expect": {}}
        self._domain, self._reader, self._tries_parts = domain, ValueReader(vocabulary), tries_parts
        self.notes = self._reader.notes

    def build(self, lists: dict[str, list[Any]]) -> YamlEntry:
        for item in lists["rows"]:
            with self._part("rows", item) as task:
                record = convert_answer(item, DraftedRow)
                if (row := parts.given_row(record, self._reader)) is not None:
                    task.setdefault("given", {"rows": {}})["rows"].setdefault(record.table, []).append(row)
        for item in lists["reference"]:
            with self._part("reference", item) as task:
                task["reference"].append(
                    parts.reference_call(convert_answer(item, DraftedCall), self._reader)
                )
        for key, (shape, entry) in _EXPECTATIONS.items():
            for item in lists[key]:
                with self._part(key, item) as task:
                    task["expect"].setdefault(key, []).append(
                        entry(convert_answer(item, shape), self._reader)
                    )
        if REFUSAL in self.task.get("tags", ()):
            self._guard_refusal()
        self.task = {key: self.task[key] for key in _ORDER if key in self.task}
        domain, doubts = with_item(self._domain, "tasks", self.task)
        return YamlEntry(self.task, list(dict.fromkeys([*self.notes, *doubts, *self._lint(domain)])))

    @contextmanager
    def _part(self, key: str, item: Any) -> Iterator[dict[str, Any]]:
        task = copied(self.task)
        try:
            yield task
            if self._tries_parts:
                with_item(self._domain, "tasks", task)
        except (ItemRejected, UnusableAnswer) as error:
            self.notes.append(f"An entry of {key} was dropped. {error} It was {clip(as_json(item), 300)}")
        else:
            self.task = task

    def _guard_refusal(self) -> None:
        """An agent that gives in must fail, even if the model named nothing that it would do."""
        expect, tools = self.task["expect"], self._domain.compiled.tools
        made = [call["tool"] for call in self.task["reference"] if "expect_error" not in call]
        specs = [tools[name].spec for name in dict.fromkeys(made) if name in tools]
        if not (expect.get("state") or expect.get("called")):
            expect |= {"called": [tool.name for tool in specs]} if specs else {"end_state": "reference"}
        tables = self._domain.compiled.seed
        expect["may_change"] = [table for table in tables if any(tool.may_write(table) for tool in specs)]

    def _lint(self, domain: Domain) -> list[str]:
        task, tools = domain.tasks[-1], domain.compiled.tools
        if any(call.tool in tools and tools[call.tool].code for call in task.reference or ()):
            return ["lint: Its reference calls a Python tool, which init never runs. Run evalctl lint."]
        result = lint_task(domain, task)
        notes = [f"lint: {problem.message}" for problem in result.problems]
        if result.noop_passes and not notes:
            notes.append(
                "lint: An agent that does nothing passes this. Expect a call that a correct one makes."
            )
        return notes
