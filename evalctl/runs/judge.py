"""All that the engine asks of a judge: a model that reads a stored trial, and decides its criteria."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from evalctl.runs.directory import RunDir
from evalctl.runs.journal import Journal
from evalctl.runs.markers import read_marker
from evalctl.runs.progress import all_trials
from evalctl.scores.cases import Case
from evalctl.scores.trial import Criterion, Grade, Judgment
from evalctl.scores.usage import Spend, add_costs

# Whether every verdict of a trial was asked for, or else what interrupted that.
JudgingEnd = Literal["done", "max_cost", "provider"]


class TrialToJudge(Struct, frozen=True, kw_only=True):
    """A stored trial. `copies` are its folders in other runs, whose verdicts may spare a call.

    One that `is_new` was planned for before it was played, and must keep within that plan.
    """

    case: Case
    trial: int
    folder: Path
    copies: tuple[Path, ...] = ()
    is_new: bool = False


class JudgeWork(Struct, frozen=True):
    """The verdicts that stored trials lack, and the most that asking for them can take.

    `bound_usd` is null when the judge has no price.
    """

    verdicts: int = 0
    max_calls: int = 0
    bound_usd: float | None = 0.0


def total_work(parts: Iterable[JudgeWork]) -> JudgeWork:
    listed = list(parts)
    bound = add_costs(part.bound_usd for part in listed)
    return JudgeWork(
        sum(part.verdicts for part in listed),
        sum(part.max_calls for part in listed),
        bound and round(bound, 6),
    )


class Judge(Protocol):
    """One model, and the criteria of one suite. It always works in the process that writes the run."""

    def criteria(self, case: Case) -> Sequence[Criterion]: ...

    def work(self, trial: TrialToJudge) -> JudgeWork:
        """What `decide` would do. Writes nothing."""

    def load(self) -> None:
        """Import the provider's code, on the invoker's thread."""

    async def check(self) -> None:
        """Raise EvalctlError if no call could succeed. Costs nothing."""

    async def decide(
        self, trial: TrialToJudge, spend: Callable[[Spend], None], journal: Journal
    ) -> JudgingEnd:
        """Ask for each verdict that the trial lacks, and store it as it arrives. A failure is stored too."""

    def judgments(self, trial: TrialToJudge) -> Sequence[Judgment]:
        """One for each criterion, from what is stored."""

    async def close(self) -> None: ...


def is_fully_judged(grade: Grade, criteria: Sequence[Criterion]) -> bool:
    decided = (Criterion(each.id, each.criterion, each.gate) for each in grade.judgments if each.is_decided)
    return set(decided) == set(criteria)


def judgeable_trials(run: RunDir) -> Iterator[tuple[TrialToJudge, Grade]]:
    """The trials that were played to their end, and whose files are still what was graded."""
    for case, trial in all_trials(run.record.cases, run.record.trials):
        folder = run.trial_folder(case.id, trial)
        marker = read_marker(folder)
        if marker is not None and marker.grade.can_be_judged and marker.is_intact(folder):
            yield TrialToJudge(case=case, trial=trial, folder=folder.absolute()), marker.grade


def unjudged_trials(run: RunDir, judge: Judge | None) -> list[TrialToJudge]:
    """Those on which the judge has failed come last, so that they cannot hold up the others for ever."""
    if judge is None:
        return []
    found = (
        (any(each.verdict == "error" for each in grade.judgments), trial)
        for trial, grade in judgeable_trials(run)
        if not is_fully_judged(grade, judge.criteria(trial.case))
    )
    return [trial for _, trial in sorted(found, key=lambda pair: pair[0])]
