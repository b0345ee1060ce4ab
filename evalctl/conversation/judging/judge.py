"""A model as the engine's Judge."""

from collections.abc import Callable, Sequence

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.conversation.judging import prompt
from evalctl.conversation.judging.answers import JudgeAnswer, is_half_read, read_answer
from evalctl.conversation.judging.criteria import criteria_hash, criteria_of
from evalctl.conversation.judging.verdicts import TrialVerdicts
from evalctl.conversation.trials.model_side import ModelSide
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.files.store import flush, read_if_intact
from evalctl.models.dialogue import (
    Allowance,
    Dialogue,
    OverAllowance,
    byte_size,
    most_tokens,
    trial_allowance,
)
from evalctl.models.journal import CapReached, ReplyJournal
from evalctl.models.model import Model, ModelFailed
from evalctl.runs.directory import corrupt
from evalctl.runs.journal import Journal
from evalctl.runs.judge import JudgeWork, JudgingEnd, TrialToJudge, total_work
from evalctl.scores.cases import Case
from evalctl.scores.trial import Criterion, Judgment
from evalctl.scores.usage import Spend
from evalctl.suites.results.trial_view import REDO_HINT

# For one verdict: the question, and one correction if the answer cannot be used.
_CALLS = 2
# What a plan allows for a conversation that has yet to be played, and for a correction.
_PLANNED_BYTES, _CORRECTION_BYTES = 48_000, 1000

_TOO_LONG = (
    "The conversation is longer than the run's plan allowed for. Asking again plans for its real length."
)
_TOOK_IT_BACK = "The judge failed the agent without the evidence, and took that back when asked for it."


class _TrialMeter:
    """Passes on what judging one trial spends, and keeps what is `left` of its allowance, if it has one."""

    def __init__(self, spend: Callable[[Spend], None], left: float | None, journal: Journal) -> None:
        self._spend, self.left, self.journal = spend, left, ReplyJournal(journal)
        self.met_outage = False

    def spend(self, spend: Spend) -> None:
        self._spend(spend)

    def replayed(self, spend: Spend, seconds: float) -> None:
        """An earlier command has counted it."""

    def deduct(self, usd: float) -> None:
        if self.left is not None:
            self.left -= usd

    def exclude_time(self, seconds: float) -> None:
        """Nobody times a judge."""


class ModelJudge(ModelSide):
    """A model that decides a domain's criteria, one call for each, for a whole run.

    Once its provider has failed as later calls would, it asks no more, and the agent's trials go on.
    """

    role, flag, unavailable = "judge", "--judge", Code.JUDGE_UNAVAILABLE

    def __init__(self, model: Model, domain: Domain, tasks: Sequence[Task]) -> None:
        self._domain, self._outage = domain, False
        calls = _CALLS * max((len(criteria_of(domain.spec, task)) for task in tasks), default=0)
        planned = max(map(self._planned_bytes, tasks), default=0)
        allowance = trial_allowance(model.price, planned, prompt.MAX_TOKENS, usual=calls, most=calls)
        super().__init__(model, allowance)
        hashed = criteria_hash(domain, (task.id for task in tasks))
        self.participant = structs.replace(self.participant, criteria=hashed)

    def criteria(self, case: Case) -> Sequence[Criterion]:
        return criteria_of(self._domain.spec, self._domain.task(case.id))

    def judgments(self, trial: TrialToJudge) -> Sequence[Judgment]:
        return list(map(self._verdicts(trial).judgment, self.criteria(trial.case)))

    def work(self, trial: TrialToJudge) -> JudgeWork:
        verdicts, criteria = self._verdicts(trial), self.criteria(trial.case)
        verdicts.borrow(trial.copies, criteria)
        return total_work(self._work(verdicts, each) for each in verdicts.undecided(criteria))

    async def decide(
        self, trial: TrialToJudge, spend: Callable[[Spend], None], journal: Journal
    ) -> JudgingEnd:
        verdicts, criteria = self._verdicts(trial), self.criteria(trial.case)
        if verdicts.borrow(trial.copies, criteria):
            verdicts.save(trial.folder)
        meter = _TrialMeter(spend, self.allowance.usd if trial.is_new else None, journal)
        for criterion in verdicts.undecided(criteria):
            if self._outage:
                return "provider"
            try:
                verdicts.add(criterion, await self._answer(verdicts, criterion, meter))
            except CapReached:
                return "max_cost"
            await flush(verdicts.save(trial.folder))
        return "provider" if meter.met_outage else "done"

    async def _answer(self, verdicts: TrialVerdicts, criterion: Criterion, meter: _TrialMeter) -> JudgeAnswer:
        opening = prompt.opening(verdicts.agents_prompt, criterion.criterion)
        allowance = Allowance(calls=_CALLS, usd=meter.left, opening_tokens=most_tokens(opening.system))
        dialogue, events = Dialogue(self.model, opening, allowance, self.role, meter), verdicts.events
        try:
            reply = await dialogue.ask(prompt.question(events, criterion.criterion))
            first = read_answer(reply, events)
            # An empty reply cannot go back into a history, and a refusal would only be repeated.
            if first.verdict != "error" or reply.stop != "done" or not reply.text or is_half_read(reply):
                return first
            second = read_answer(await dialogue.ask(prompt.correction(first.reason)), events)
        except OverAllowance:
            return JudgeAnswer("error", _TOO_LONG)
        except ModelFailed as failure:
            self._outage |= failure.halt
            meter.met_outage |= failure.is_outage
            return JudgeAnswer(
                "error",
                f"The provider of the judge's model, {self.model.name}, failed. {failure.with_hint}",
            )
        finally:
            meter.deduct(dialogue.usd)
        if first.unproved_fail and second.verdict in ("pass", "not_applicable"):
            return JudgeAnswer("error", _TOOK_IT_BACK, unproved_fail=True)
        return second

    def _verdicts(self, trial: TrialToJudge) -> TrialVerdicts:
        transcript = read_if_intact(trial.folder / TRANSCRIPT, Transcript)
        if transcript is None:
            raise corrupt(trial.folder / TRANSCRIPT, "it is missing or damaged", REDO_HINT)
        told = self._domain.start(self._domain.task(trial.case.id), transcript.now).system
        return TrialVerdicts(told, transcript.events, self.participant, trial.folder)

    def _work(self, verdicts: TrialVerdicts, criterion: Criterion) -> JudgeWork:
        if (price := self.model.price) is None:
            return JudgeWork(1, _CALLS, None)
        first = most_tokens(prompt.opening(verdicts.agents_prompt, criterion.criterion).system)
        first += byte_size(prompt.question(verdicts.events, criterion.criterion).text)
        sizes = (first, first + prompt.MAX_TOKENS + _CORRECTION_BYTES)
        return JudgeWork(1, _CALLS, sum(price.max_cost(size, prompt.MAX_TOKENS) for size in sizes))

    def _planned_bytes(self, task: Task) -> int:
        longest = max((each.criterion for each in criteria_of(self._domain.spec, task)), key=len, default="")
        return byte_size(prompt.opening(self._domain.start(task).system, longest).system) + _PLANNED_BYTES
