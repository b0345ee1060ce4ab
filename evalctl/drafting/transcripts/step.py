"""Each transcript ends as a pending task, with a note on whatever its reviewer should doubt."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.drafting.drafter.answers import Unusable, object_in, request_for, shaped
from evalctl.drafting.drafter.briefing import Briefing, tagged
from evalctl.drafting.drafter.step import Added, Source, fresh_id
from evalctl.drafting.drafter.vetting import Rejected, with_item
from evalctl.drafting.drafter.vocabulary import Vocabulary
from evalctl.drafting.edit import Draft, Entry
from evalctl.drafting.transcripts.answer import INSTRUCTIONS, Persona, Story
from evalctl.drafting.transcripts.task import LISTS, REFUSAL, build_task
from evalctl.models.chat import ChatRequest
from evalctl.payloads.drafting import StepName

_MOST_ENTRIES = 100


class Telling(Struct, frozen=True):
    """`lists` are as the model wrote them. Each item is read alone, so that a bad one spoils no other."""

    story: Story
    lists: dict[str, list[Any]]


class TranscriptStep:
    name: StepName = "transcripts"
    section = "tasks"

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources

    def request(self, briefing: Briefing, source: Source) -> ChatRequest:
        domain = briefing.policy() + briefing.api(source.text) + briefing.rules() + briefing.personas()
        return request_for(Story, INSTRUCTIONS, domain + tagged("transcript", source.text))

    def parse(self, text: str) -> Telling:
        answer = object_in(text)
        found = {key: answer.pop(key, None) or [] for key in LISTS}
        lists = {key: items if isinstance(items, list) else [items] for key, items in found.items()}
        story = shaped(answer, Story)
        if not (story.instructions.strip() or story.not_a_task.strip()):
            raise Unusable("The answer has no instructions for the caller.")
        if any(len(items) > _MOST_ENTRIES for items in lists.values()):
            raise Unusable(f"The answer has a list of over {_MOST_ENTRIES} entries.")
        return Telling(story, lists)

    def add(self, draft: Draft, answers: Sequence[tuple[Source, Telling]]) -> Added:
        batch = _Batch(draft)
        for source, telling in answers:
            batch.add(source, telling)
        draft.extend(("personas",), batch.personas)
        draft.extend(("tasks",), batch.tasks)
        return batch.added


class _Batch:
    def __init__(self, draft: Draft) -> None:
        self.added = Added()
        self.personas: list[Entry] = []
        self.tasks: list[Entry] = []
        self._domain = draft.load()
        self._vocabulary = Vocabulary(self._domain)
        self._earlier = {task.source.file: task.id for task in self._domain.tasks if task.source}

    def add(self, source: Source, telling: Telling) -> None:
        try:
            if not telling.story.instructions.strip():
                raise Rejected(telling.story.not_a_task)
            self._add_task(source, telling)
        except Rejected as error:
            self.added.warnings.append(f"{source.name} gave no task: {error}")
        self.added.finished.append(source)

    def _add_task(self, source: Source, telling: Telling) -> None:
        story, domain = telling.story, self._domain
        name = fresh_id(story.id, {*(task.id for task in domain.tasks), *self.added.ids}, "task")
        persona, new_persona = self._persona(story.persona)
        if new_persona is not None:
            domain, _ = with_item(domain, "personas", new_persona)
        script = [line for line in story.script if line.strip()]
        fields = {
            "id": name,
            "description": story.description,
            "persona": persona,
            "tags": [REFUSAL] if story.outcome == "refuse" else [],
            "user": {"instructions": story.instructions} | ({"script": script} if script else {}),
            "source": {"file": source.name},
            "review": "pending",
        }
        base = {key: value for key, value in fields.items() if value}
        built = build_task(domain, self._vocabulary, base, telling.lists)
        # Tasks do not depend on each other, so the next is tried without this one.
        self._domain, doubts = domain, list(built.notes)
        doubts += [] if script else ["It has no script, so only a model can play its caller."]
        doubts += [f"The model doubts that this is a task: {story.not_a_task}"] if story.not_a_task else []
        if source.name in self._earlier:
            other = self._earlier[source.name]
            doubts.append(
                f"{other} came from another text named {source.name}. If it is the same call, keep one."
            )
        deviation = [f"This follows the policy, and the human did not: {story.human_deviation}"]
        self.personas += [] if new_persona is None else [Entry(new_persona)]
        self.tasks.append(Entry(built.value, doubts + deviation * bool(story.human_deviation.strip())))
        self.added.ids.append(name)
        self.added.warnings += [f"Task {name}: {doubt}" for doubt in doubts]

    def _persona(self, wanted: Persona) -> tuple[str | None, dict[str, str] | None]:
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
