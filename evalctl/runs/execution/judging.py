"""Puts a run's stored trials to its judge, and grades them by the verdicts."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.execution.attempts import count_earlier_attempts
from evalctl.runs.execution.finish import finish_run, reopen_run
from evalctl.runs.execution.loop_thread import LoopThread
from evalctl.runs.execution.trial_queue import ProgressListener, showing
from evalctl.runs.journal import JournalFile, discard_journal
from evalctl.runs.judge import Judge, TrialToJudge
from evalctl.runs.ledger import Ledger
from evalctl.runs.markers import MARKER, read_marker, write_marker
from evalctl.runs.record import RunRecord
from evalctl.runs.results import IncompleteReason, Results
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.judgments import with_judgments
from evalctl.scores.trial import Outcome
from evalctl.scores.usage import Spend, Usage, total_usage

_CLOSE_SECONDS = 1
# In a trial's folder, while the judge has given a reply that is not yet part of a verdict.
_JUDGE_JOURNAL = "judge-journal.jsonl"


class JudgedRun(Struct, frozen=True, kw_only=True):
    """A finished run after `judge`, and what that spent.

    `capped` says that the cap left verdicts unasked, and `reused` that there was nothing to do.
    """

    results: Results
    spent: Usage = Usage()
    capped: bool = False
    reused: bool = False


class Judging:
    """One command's use of a run's judge. The run must be reserved.

    `capped` says that the ledger's cap kept a verdict from being asked for.
    """

    def __init__(self, run: RunDir, judge: Judge, ledger: Ledger) -> None:
        self.capped = False
        self.spent: list[Spend] = []
        self._run, self._judge, self._ledger = run, judge, ledger

    async def judge_new(self, case: Case, trial: int) -> Outcome:
        """For a trial that has just been marked."""
        played = TrialToJudge(
            case=case, trial=trial, folder=self._run.trial_folder(case.id, trial), is_new=True
        )
        await self._ask(played)
        return self.mark(played)

    async def ask_all(
        self, trials: Iterable[TrialToJudge], jobs: int, then: Callable[[TrialToJudge], object]
    ) -> None:
        """`then` is called as each trial has had its answers."""

        async def work(unasked: Iterator[TrialToJudge]) -> None:
            for trial in unasked:
                await self._ask(trial)
                then(trial)
                await asyncio.sleep(0)  # A trial that never waits must not keep out a cancellation.

        unasked = iter(trials)
        await asyncio.gather(*(work(unasked) for _ in range(jobs)))

    def graded(self, trial: TrialToJudge) -> Graded:
        """The trial's stored grade, with its stored verdicts."""
        marker = read_marker(trial.folder)
        if marker is None:
            raise corrupt(trial.folder / MARKER, "it was removed or damaged meanwhile", "Resume the run.")
        grade = with_judgments(marker.grade, self._judge.judgments(trial))
        artifacts = {name: artifact.file for name, artifact in marker.artifacts.items()}
        # The hashes are kept, or an edit of the evidence would be sealed as if it had been graded.
        hashes = {each.file: each.sha256 for each in marker.artifacts.values() if each.sha256}
        derived = tuple(name for name, each in marker.artifacts.items() if not each.sha256)
        return Graded(
            grade,
            artifacts,
            provenance=marker.provenance,
            derived=derived,
            hashes=hashes,
            never_rerolled=marker.never_rerolled,
        )

    def mark(self, trial: TrialToJudge) -> Outcome:
        graded = self.graded(trial)
        write_marker(trial.folder, trial.case.id, trial.trial, graded)
        return graded.grade.outcome

    async def _ask(self, trial: TrialToJudge) -> None:
        self._ledger.open(self._run.ledger)
        file = f"{trial.folder}/{_JUDGE_JOURNAL}"
        ending = await self._judge.decide(
            trial, partial(self._spend, trial), JournalFile(file, 0, self._ledger)
        )
        self.capped |= ending == "max_cost"
        if ending == "done":
            discard_journal(file)
        self._ledger.flush()

    def _spend(self, trial: TrialToJudge, spend: Spend) -> None:
        self.spent.append(spend)
        attempt = count_earlier_attempts(self._run, trial.case, trial.trial)
        self._ledger.record(trial.case.id, trial.trial, attempt, spend)


def judge_finished_run(
    run: RunDir,
    record: RunRecord,
    before: Results,
    judge: Judge,
    trials: Sequence[TrialToJudge],
    *,
    jobs: int,
    max_cost: float | None,
    listener: ProgressListener | None,
    write_reports: Callable[[RunDir, Results], None],
) -> JudgedRun:
    """The run must be reserved. `max_cost` caps what is spent here.

    The run stays finished, and as it was, until the last verdict is in. None of the suite's code runs.
    """
    judging, loop = Judging(run, judge, Ledger(None, max_cost)), LoopThread("evalctl-judge")
    try:
        if any(judge.work(trial).verdicts for trial in trials):
            judge.load()
            loop.run(judge.check())
        with showing(listener, record, len(trials)) as advance:
            loop.run(
                judging.ask_all(trials, jobs, lambda trial: advance(judging.graded(trial).grade.outcome))
            )
    finally:
        loop.stop_after(judge.close(), _CLOSE_SECONDS)
    reopen_run(run, record)
    for trial in trials:
        judging.mark(trial)
    noop = {case.id: case.noop_passes for case in before.cases}
    stopped: IncompleteReason = "max_cost" if judging.capped else "skipped_trials"
    results = finish_run(run, record, lambda case: noop.get(case.id), write_reports, stopped)
    return JudgedRun(results=results, spent=total_usage(judging.spent), capped=judging.capped)
