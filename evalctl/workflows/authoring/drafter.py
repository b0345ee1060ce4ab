"""The steps of `init` that ask a model: their plan, their calls, and the writing of what came back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.words import count
from evalctl.drafting.drafter import receipts
from evalctl.drafting.drafter.asking import Asking, check, most_cost
from evalctl.drafting.drafter.briefing import RULES_BUDGET, Briefing
from evalctl.drafting.drafter.shelf import Shelf
from evalctl.drafting.drafter.step import Added, Source, Step
from evalctl.drafting.edit import Draft
from evalctl.drafting.sop import SOFT_RULE, SopStep, adopt_policy, read_sop
from evalctl.drafting.transcripts import Transcripts, TranscriptStep, read_transcripts
from evalctl.models.choice import choose, family_of, require_all_used
from evalctl.models.model import Model, ModelRegistry
from evalctl.models.options import Access
from evalctl.models.prices import load_prices
from evalctl.payloads.drafting import DraftPlan, Scrubbed, StepData, Undrafted
from evalctl.reports.wording.plan_words import draft_plan_line
from evalctl.reports.wording.run_words import usage_lines
from evalctl.runs.loop_thread import LoopThread
from evalctl.scores.usage import add_costs, total_usage
from evalctl.workflows.authoring.init import unwritable

_LISTED = 50


class Material(Struct, frozen=True):
    """What the steps work from, read and checked."""

    model: Model
    sop: Source | None
    transcripts: Transcripts | None


def read_material(
    sop: Path | None, transcripts: str | None, model: str | None, access: Access, prices: str | None
) -> Material:
    spec = "claude" if model is None else model if family_of(model) else f"claude:{model}"
    require_all_used(access, [spec])
    return Material(
        ModelRegistry(load_prices(prices)).get(choose(spec, access, "--model")),
        None if sop is None else read_sop(sop),
        None if transcripts is None else read_transcripts(transcripts),
    )


class Drafter:
    """Making one edits the draft in memory and prints the plan. `start` and `run` go on from there."""

    def __init__(self, draft: Draft, material: Material) -> None:
        self._draft, self._model, self._shelf = draft, material.model, Shelf(draft.directory)
        self._transcripts, self._loop = material.transcripts, LoopThread("drafter")
        self.done: list[StepData] = []
        self._warnings: list[str] = []
        steps: list[Step[Any]] = []
        if material.sop is not None:
            self._warnings += adopt_policy(draft, material.sop)
            steps.append(SopStep(material.sop))
        if material.transcripts is not None:
            self._warnings += material.transcripts.warnings
            steps.append(TranscriptStep(material.transcripts.sources))
        briefing = self._briefing()
        self._askings = [
            Asking(
                step,
                receipts.not_yet_drafted(draft, briefing.domain, step.section, step.sources),
                self._shelf,
            )
            for step in steps
        ]
        self.plan = self._plan(briefing)
        self._warnings += briefing.warnings if self.plan.calls else []
        print_to_stderr(draft_plan_line(self.plan))

    @property
    def files(self) -> list[str]:
        """Those that the steps may change."""
        sections = [asking.step.section for asking in self._askings if asking.sources]
        return [self._draft.file_of(name) for name in sections + ["personas"] * ("tasks" in sections)]

    @property
    def notices(self) -> list[Notice]:
        notices = [Notice(Code.DRAFT_DOUBTFUL, text) for text in self._warnings[:_LISTED]]
        if (more := len(self._warnings) - _LISTED) > 0:
            rest = f"There are {more:,} more such warnings. The draft's own comments have those on its items."
            notices.append(Notice(Code.DRAFT_DOUBTFUL, rest))
        if failed := sum(step.failed_count for step in self.done):
            text = f"{count(failed, 'source')} could not be drafted. A rerun asks the model only for those."
            notices.append(Notice(Code.DRAFT_INCOMPLETE, text))
        return notices

    def start(self) -> None:
        """Free, and before anything is written."""
        if self.plan.calls:
            self._loop.run(check(self._model))

    def run(self, save: Callable[[], None]) -> None:
        """Each step is saved before the next begins."""
        halt = None
        for asking in self._askings:
            asking.halt = halt
            if asking.unasked:
                self._ask(asking)
            halt = asking.halt
            answers = [
                (source, asking.answers[source]) for source in asking.sources if source in asking.answers
            ]
            added = asking.step.add(self._draft, answers) if answers else Added()
            receipts.record(self._draft, asking.step.section, added.finished)
            save()
            self._warnings += added.warnings
            self.done.append(_step_data(asking, added))

    def close(self) -> None:
        self._loop.stop_after(self._model.close(), 1)

    def _ask(self, asking: Asking) -> None:
        try:
            self._shelf.prepare()
        except OSError as error:
            raise unwritable(self._draft.directory, error) from None
        try:
            self._loop.run(asking.ask(self._model, partial(asking.step.request, self._briefing())))
        finally:
            spent = usage_lines(total_usage(asking.spends)) or ["No call was answered."]
            print_to_stderr(f"--{asking.step.name}: {' '.join(spent)}")

    def _briefing(self) -> Briefing:
        comments = self._draft.comments("invariants")
        return Briefing(self._draft.load(), [line for line in comments if line.startswith(SOFT_RULE)])

    def _plan(self, briefing: Briefing) -> DraftPlan:
        # The SOP's rules join the prompts of the step after it.
        bounds = [
            most_cost(self._model, asking.step.request(briefing, source), RULES_BUDGET * position)
            for position, asking in enumerate(self._askings)
            for source in asking.unasked
        ]
        choice = self._model.choice
        found = None if self._transcripts is None else self._transcripts.scrubbed
        return DraftPlan(
            calls=len(bounds),
            already_drafted=sum(len(each.step.sources) - len(each.sources) for each in self._askings),
            already_answered=sum(len(each.sources) - len(each.unasked) for each in self._askings),
            model=self._model.name,
            provider=choice.provider,
            region=choice.access.region,
            bound_usd=add_costs(bounds),
            prices_date=self._model.prices.day.isoformat(),
            scrubbed=None if found is None else Scrubbed(found["email"], found["phone"], found["card"]),
        )


def _step_data(asking: Asking, added: Added) -> StepData:
    failed = [
        Undrafted(each.name, asking.failures[each]) for each in asking.sources if each in asking.failures
    ]
    return StepData(
        step=asking.step.name,
        sources=len(asking.step.sources),
        already_drafted=len(asking.step.sources) - len(asking.sources),
        added=tuple(added.ids[:_LISTED]),
        added_count=len(added.ids),
        soft_rules=added.soft_rules,
        failed=tuple(failed[:_LISTED]),
        failed_count=len(failed),
        usage=total_usage(asking.spends),
    )
