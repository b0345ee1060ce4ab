"""The transcripts step. Each ends as a pending task, with a note on whatever its reviewer should doubt."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.drafting.drafter.answers import UnusableAnswer, convert_answer, first_json_object, request_for
from evalctl.drafting.drafter.domain_prompt import DomainPrompt, tagged
from evalctl.drafting.drafter.items import ItemRejected, Vocabulary, with_item
from evalctl.drafting.drafter.step import SourceDocument, StepResult, fresh_id
from evalctl.drafting.edit import Draft, YamlEntry
from evalctl.drafting.transcripts.answer import INSTRUCTIONS, DraftedPersona, DraftedTask
from evalctl.drafting.transcripts.task import LISTS, REFUSAL, build_task
from evalctl.models.chat import ChatRequest
from evalctl.payloads.drafting import StepName

_MOST_ENTRIES = 100


class TranscriptAnswer(Struct, frozen=True):
    """The model's answer for one transcript.

    `lists` are as the model wrote them. Each item is read alone, so that a bad one spoils no other.
    """

    drafted: DraftedTask
    lists: dict[str, list[Any]]


class TranscriptStep:
    """The `DraftingStep` that makes a task from each transcript."""

    name: StepName = "transcripts"
    section = "tasks"

    def __init__(self, sources: Sequence[SourceDocument]) -> None:
        self.sources = sources

    def request(self, prompt: DomainPrompt, source: SourceDocument) -> ChatRequest:
        domain = prompt.policy() + prompt.api(source.text) + prompt.rules() + prompt.personas()
        return request_for(DraftedTask, INSTRUCTIONS, domain + tagged("transcript", source.text))

    def parse(self, text: str) -> TranscriptAnswer:
        answer = first_json_object(text)
        found = {key: answer.pop(key, None) or [] for key in LISTS}
        lists = {key: items if isinstance(items, list) else [items] for key, items in found.items()}
        drafted = convert_answer(answer, DraftedTask)
        if not (drafted.instructions.strip() or drafted.not_a_task.strip()):
            raise UnusableAnswer("The answer has no instructions for the caller.")
        if any(len(items) > _MOST_ENTRIES for items in lists.values()):
            raise UnusableAnswer(f"The answer has a list of over {_MOST_ENTRIES} entries.")
        return TranscriptAnswer(drafted, lists)

    def add(self, draft: Draft, answers: Sequence[tuple[SourceDocument, TranscriptAnswer]]) -> StepResult:
        batch = _TaskBatch(draft)
        for source, parsed in answers:
            try:
                batch.add_task(source, parsed)
            except ItemRejected as error:
                batch.added.warnings.append(f"{source.name} gave no task: {error}")
            batch.added.finished.append(source)
        draft.extend(("personas",), batch.personas)
        draft.extend(("tasks",), batch.tasks)
        return batch.added


class _TaskBatch:
    """The tasks and the personas that a step's answers become, gathered one answer at a time."""

    def __init__(self, draft: Draft) -> None:
        self.added = StepResult()
        self.personas: list[YamlEntry] = []
        self.tasks: list[YamlEntry] = []
        self._domain = draft.load()
        self._vocabulary = Vocabulary(self._domain)
        self._earlier = {task.source.file: task.id for task in self._domain.tasks if task.source}

    def add_task(self, source: SourceDocument, parsed: TranscriptAnswer) -> None:
        """Raises ItemRejected."""
        drafted, domain = parsed.drafted, self._domain
        if not drafted.instructions.strip():
            raise ItemRejected(drafted.not_a_task)
        name = fresh_id(drafted.id, {*(task.id for task in domain.tasks), *self.added.ids}, "task")
        persona, new_persona = self._persona(drafted.persona)
        if new_persona is not None:
            domain, _ = with_item(domain, "personas", new_persona)
        script = [line for line in drafted.script if line.strip()]
        fields = {
            "id": name,
            "description": drafted.description,
            "persona": persona,
            "tags": [REFUSAL] if drafted.outcome == "refuse" else [],
            "user": {"instructions": drafted.instructions} | ({"script": script} if script else {}),
            "source": {"file": source.name},
            "review": "pending",
        }
        base = {key: value for key, value in fields.items() if value}
        built = build_task(domain, self._vocabulary, base, parsed.lists)
        # Tasks do not depend on each other, so the next is tried without this one.
        self._domain, doubts = domain, list(built.notes)
        if not script:
            doubts.append("It has no script, so only a model can play its caller.")
        if drafted.not_a_task:
            doubts.append(f"The model doubts that this is a task: {drafted.not_a_task}")
        if source.name in self._earlier:
            other = self._earlier[source.name]
            doubts.append(
                f"{other} came from another text named {source.name}. If it is the same call, keep one."
            )
        deviation = [f"This follows the policy, and the human did not: {drafted.human_deviation}"]
        self.personas += [] if new_persona is None else [YamlEntry(new_persona)]
        self.tasks.append(YamlEntry(built.value, doubts + deviation * bool(drafted.human_deviation.strip())))
        self.added.ids.append(name)
        self.added.warnings += [f"Task {name}: {doubt}" for doubt in doubts]

    def _persona(self, wanted: DraftedPersona) -> tuple[str | None, dict[str, str] | None]:
        """The id to use, and the persona to add if it is new."""
        description = wanted.description
        known = {each.description: each.id for each in self._domain.spec.personas}
        taken = {each.id for each in self._domain.spec.personas}
        if not description.strip():
            return (wanted.id if wanted.id in taken else None), None
        if description in known:
            return known[description], None
        name = fresh_id(wanted.id, taken, "caller")
        return name, {"id": name, "description": description}
