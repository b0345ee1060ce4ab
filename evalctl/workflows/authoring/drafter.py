"""The steps of `init` that ask a model: their plan, their calls, and the writing of what came back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, with_resume_command
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.words import count
from evalctl.drafting.drafter.domain_prompt import RULES_BUDGET, DomainPrompt
from evalctl.drafting.drafter.step import (
    DraftingStep,
    StepResult,
    not_yet_drafted,
    record_receipts,
)
from evalctl.drafting.drafter.step_calls import StepCalls, check_model, max_call_cost
from evalctl.drafting.edit import Draft
from evalctl.drafting.sop.step import SOFT_RULE, SopStep, adopt_policy, read_sop
from evalctl.drafting.transcripts.reading import Transcripts
from evalctl.drafting.transcripts.step import TranscriptStep
from evalctl.models.choice import choose, family_of, require_all_used
from evalctl.models.model import ModelRegistry
from evalctl.models.options import ProviderOptions
from evalctl.models.prices import load_prices
from evalctl.payloads.drafting import DraftPlan, Scrubbed, StepData, Undrafted
from evalctl.reports.wording.plan_words import draft_plan_line
from evalctl.reports.wording.run_words import usage_lines
from evalctl.runs.execution.loop_thread import LoopThread
from evalctl.scores.usage import add_costs, total_usage
from evalctl.workflows.authoring.init import unwritable

_LISTED = 50


class DrafterInputs:
    """What the steps work from, read and checked."""

    def __init__(
        self,
        sop: Path | None,
        transcripts: str | None,
        model: str | None,
        access: ProviderOptions,
        prices: str | None,
    ) -> None:
        spec = "claude" if model is None else model if family_of(model) else f"claude:{model}"
        require_all_used(access, [spec])
        self.model = ModelRegistry(load_prices(prices)).get(choose(spec, access, "--model"))
        self.sop = None if sop is None else read_sop(sop)
        self.transcripts = None if transcripts is None else Transcripts(transcripts)


class Drafter:
    """The runner of the steps that ask a model.

    Making one edits the draft in memory and prints the plan. `run` goes on from there.
    """

    def __init__(self, draft: Draft, inputs: DrafterInputs) -> None:
        self._draft, self._model = draft, inputs.model
        self._transcripts, self._loop = inputs.transcripts, LoopThread("drafter")
        self.done: dict[str, StepData] = {}
        self._warnings: list[str] = []
        steps: list[DraftingStep[Any]] = []
        if inputs.sop is not None:
            self._warnings += adopt_policy(draft, inputs.sop)
            steps.append(SopStep(inputs.sop))
        if inputs.transcripts is not None:
            self._warnings += inputs.transcripts.warnings
            steps.append(TranscriptStep(inputs.transcripts.sources))
        prompt = self._domain_prompt()
        self._step_calls: list[StepCalls] = []
        for step in steps:
            sources = not_yet_drafted(draft, prompt.domain, step)
            self._step_calls.append(StepCalls(step, sources, draft.directory))
        self.plan = self._plan(prompt)
        self._warnings += prompt.warnings if self.plan.calls else []
        print_to_stderr(draft_plan_line(self.plan))

    @property
    def files(self) -> list[str]:
        """Those that the steps may change."""
        sections = [calls.step.section for calls in self._step_calls if calls.sources]
        return [self._draft.file_of(name) for name in sections + ["personas"] * ("tasks" in sections)]

    @property
    def notices(self) -> list[Notice]:
        notices = [Notice(Code.DRAFT_DOUBTFUL, text) for text in self._warnings[:_LISTED]]
        if (more := len(self._warnings) - _LISTED) > 0:
            rest = f"There are {more:,} more such warnings. The draft's own comments have those on its items."
            notices.append(Notice(Code.DRAFT_DOUBTFUL, rest))
        if failed := sum(step.failed_count for step in self.done.values()):
            text = f"{count(failed, 'source')} could not be drafted. A rerun asks the model only for those."
            notices.append(Notice(Code.DRAFT_INCOMPLETE, text))
        return notices

    def run(self, save: Callable[[], None], rerun: str) -> None:
        """Each step is saved before the next begins. `rerun` is the command that goes on after a stop."""
        if self.plan.calls:  # This is free, and comes before anything is written.
            self._loop.run(check_model(self._model))
        save()
        halt = None
        with with_resume_command(lambda: rerun):
            for calls in self._step_calls:
                calls.halt = halt
                if calls.unasked:
                    self._ask(calls)
                halt = calls.halt
                answers = [(each, calls.answers[each]) for each in calls.sources if each in calls.answers]
                added = calls.step.add(self._draft, answers) if answers else StepResult()
                record_receipts(self._draft, calls.step.section, added.finished)
                save()
                self._warnings += [*calls.warnings, *added.warnings]
                self.done[calls.step.name] = _step_data(calls, added)

    def close(self) -> None:
        self._loop.stop_after(self._model.close(), 1)

    def _ask(self, calls: StepCalls) -> None:
        try:
            calls.prepare()
        except OSError as error:
            raise unwritable(self._draft.directory, error) from None
        try:
            self._loop.run(calls.ask(self._model, partial(calls.step.request, self._domain_prompt())))
        finally:
            spent = usage_lines(total_usage(calls.spends)) or ["No call was answered."]
            print_to_stderr(f"--{calls.step.name}: {' '.join(spent)}")

    def _domain_prompt(self) -> DomainPrompt:
        comments = self._draft.comments("invariants")
        return DomainPrompt(self._draft.load(), [line for line in comments if line.startswith(SOFT_RULE)])

    def _plan(self, prompt: DomainPrompt) -> DraftPlan:
        # The SOP's rules join the prompts of the step after it.
        bounds = [
            max_call_cost(self._model, calls.step.request(prompt, source), RULES_BUDGET * position)
            for position, calls in enumerate(self._step_calls)
            for source in calls.unasked
        ]
        choice = self._model.choice
        found = None if self._transcripts is None else self._transcripts.scrubbed
        return DraftPlan(
            calls=len(bounds),
            already_drafted=sum(len(each.step.sources) - len(each.sources) for each in self._step_calls),
            already_answered=sum(len(each.sources) - len(each.unasked) for each in self._step_calls),
            model=self._model.name,
            provider=choice.provider,
            region=choice.access.region,
            bound_usd=add_costs(bounds),
            prices_date=self._model.prices.day.isoformat(),
            scrubbed=None if found is None else Scrubbed(found["email"], found["phone"], found["card"]),
        )


def _step_data(calls: StepCalls, added: StepResult) -> StepData:
    failed = [Undrafted(each.name, calls.failures[each]) for each in calls.sources if each in calls.failures]
    return StepData(
        step=calls.step.name,
        sources=len(calls.step.sources),
        already_drafted=len(calls.step.sources) - len(calls.sources),
        added=tuple(added.ids[:_LISTED]),
        added_count=len(added.ids),
        soft_rules=added.soft_rules,
        failed=tuple(failed[:_LISTED]),
        failed_count=len(failed),
        usage=total_usage(calls.spends),
    )
