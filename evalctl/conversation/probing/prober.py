"""A probe of a domain, from its first round to its result."""

import random
from collections.abc import Callable, Sequence
from itertools import groupby, islice
from pathlib import Path

from msgspec import to_builtins

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip, count
from evalctl.conversation.probing import shrinking
from evalctl.conversation.probing.coverage import coverage_of
from evalctl.conversation.probing.kept_task import kept_task
from evalctl.conversation.probing.oracle import AGENT_ERROR, Oracle, is_agents_error
from evalctl.conversation.probing.playing import PlayedTrial, TaskPlayer
from evalctl.conversation.probing.search import Lead, Search
from evalctl.conversation.probing.shrinking import Shrinker, Suspect
from evalctl.conversation.probing.survey import DomainSurvey
from evalctl.conversation.probing.variant import Variant
from evalctl.domain.grading.grader import can_fail
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.suites.definition import Definition
from evalctl.suites.probing import Probed, Rounds
from evalctl.suites.results.probe import AppliedVariation, ProbeFinding, ProbeResult, ProbeSummary

_SUITE, _SEARCH = "suite", "search"
# The suite's own tasks get at most one trial in this many.
_SUITE_SHARE = 3
# Small rounds learn sooner, and each round starts the agent anew. So they grow as the probe goes on.
_SMALLEST_ROUND, _ROUND_SHARE = 16, 8


class DomainProber:
    """The `Prober` of a domain. `define` makes a suite of a domain with other tasks."""

    search_type = Search

    def __init__(
        self, domain: Domain, settings: ProbeSettings, define: Callable[[Domain], Definition]
    ) -> None:
        self._domain, self._settings, self._define = domain, settings, define
        selected = domain.with_tasks([domain.task(id) for id in settings.cases])
        gradable = [task for task in selected.tasks if can_fail(selected, task)] or selected.tasks
        self._tasks = _diverse_sample(gradable, max(settings.budget // _SUITE_SHARE, 1), settings.seed)

    def snapshot(self, into: Path) -> None:
        self._domain.snapshot(into)

    def first_round(self) -> Definition:
        return self._define(self._domain.with_tasks(self._tasks))

    def search(self, rounds: Rounds[Definition]) -> Probed[Definition]:
        player = TaskPlayer(self._domain, self._define, rounds, self._settings.budget)
        player.play(_SUITE, [(task, task) for task in self._tasks])
        first = [played for task in self._tasks for played in player.played[task.id]]
        passed = [played for played in first if played.trial.grade.outcome == "passed"]
        if not passed and not player.stopped:
            raise _nothing_to_probe(first)
        self._domain.load_code()
        probe = _Probe(self._domain, self._settings, player, passed, self.search_type)
        probe.spend_budget()
        result = probe.result(first)
        if not (player.stopped or player.spent[_SEARCH]):
            why = " ".join(result.coverage.out_of_reach) if player.left else "The budget allowed for none."
            hint = "Raise --budget, widen --vary, or select other tasks."
            raise EvalctlError(Code.NOTHING_TO_PROBE, f"No variation was tried. {why}", hint)
        cases = {each.trial.task.id: each for each in (*passed, *(found.played for found in probe.findings))}
        return Probed(
            result=result,
            suite=self._define(
                self._domain.with_tasks([each.trial.task for each in cases.values()] or self._tasks)
            ),
            evidence={id: played.folder for id, played in cases.items()},
        )


class _Probe:
    """The search that follows the first round."""

    def __init__(
        self,
        domain: Domain,
        settings: ProbeSettings,
        player: TaskPlayer,
        passed: Sequence[PlayedTrial],
        search_type: type[Search],
    ) -> None:
        self._settings, self._player, self._passed = settings, player, passed
        trials = [each.trial for each in passed]
        self._survey = DomainSurvey(domain, trials, is_scripted=player.is_scripted)
        self._oracle = Oracle(self._survey)
        self._shrinker = Shrinker(player, self._oracle, is_scripted=player.is_scripted)
        self._search = search_type(self._survey, settings.vary, settings.seed)
        self._tried: list[tuple[Lead, Variant]] = []
        self._excused = 0
        self.findings = self._shrinker.findings
        for trial in trials:
            self._search.begin_at(trial)

    def spend_budget(self) -> None:
        """A few trials are kept back, so that a failure in the last round can still be played again."""
        player = self._player
        kept_back = min(shrinking.RERUNS, self._settings.budget // 10)
        while (room := player.left - kept_back) > 0:
            size = max(_SMALLEST_ROUND, player.spent.total() // _ROUND_SHARE)
            if not (leads := list(islice(self._search.take(), min(size, room)))):
                return
            new = [variant for _, variant in leads if not player.played[variant.task.id]]
            player.play(_SEARCH, [(variant.task, variant.passed.task) for variant in new])
            known = len(self.findings)
            self._shrinker.take_up([suspect for each in leads if (suspect := self._judge(*each))])
            for finding in self.findings[known:]:
                self._search.found(finding.variant.causes)

    def _judge(self, lead: Lead, variant: Variant) -> Suspect | None:
        for played in self._player.played[variant.task.id][:1]:
            self._tried.append((lead, variant))
            if failures := self._oracle.failures(variant, played.trial):
                return Suspect(variant, played, failures)
            self._excused += played.trial.grade.outcome == "failed"
            if played.trial.grade.error is None:
                self._search.learn(lead, variant, played.trial)
        return None

    def result(self, first: Sequence[PlayedTrial]) -> ProbeResult:
        player, settings = self._player, self._settings
        findings = _by_id([self._finding(each) for each in self.findings])
        trials = (each.trial for played in player.played.values() for each in played)
        skipped = [trial.transcript for trial in trials if trial.grade.outcome == "skipped"]
        has_crash = any(each.check == AGENT_ERROR for each in findings)
        return ProbeResult(
            summary=ProbeSummary(
                trials=player.spent.total(),
                budget=settings.budget,
                seed=settings.seed,
                suite_trials=player.spent[_SUITE],
                search_trials=player.spent[_SEARCH],
                confirming_trials=player.spent[shrinking.PURPOSE],
                cases_selected=len(settings.cases),
                cases_played=len(first),
                cases_passed=len(self._passed),
                combined=sum(len(variant.variations) > 1 for _, variant in self._tried),
                excused=self._excused,
                ungraded=sum(not (has_crash and is_agents_error(each)) for each in skipped),
                findings=len(findings),
            ),
            findings=findings,
            coverage=coverage_of(self._search, self._tried, player, self._survey, settings.vary),
            failed_cases=tuple(each.trial.task.id for each in first if each.trial.grade.outcome != "passed"),
            stopped=player.stopped,
            tasks={
                each.variant.task.id: to_builtins(kept_task(each))
                for each in self.findings
                if each.variant.variations
            },
        )

    def _finding(self, suspect: Suspect) -> ProbeFinding:
        variant, (failures, trials) = suspect.variant, self._shrinker.tally(suspect)
        return ProbeFinding(
            id=variant.task.id,
            case=variant.passed.task.id,
            check=suspect.failure.check,
            words=suspect.failure.words,
            why=suspect.failure.why,
            variations=tuple(
                AppliedVariation(kind=each.kind, name=each.name, description=each.description)
                for each in variant.variations
            ),
            failures=failures,
            trials=trials,
            merged=suspect.merged,
            dropped_lines=variant.dropped,
            is_shrunk=suspect.is_shrunk,
        )


def _by_id(findings: Sequence[ProbeFinding]) -> tuple[ProbeFinding, ...]:
    """Two failures may shrink to one situation. The first stands for both."""
    return tuple({finding.id: finding for finding in reversed(findings)}.values())[::-1]


def _diverse_sample(tasks: Sequence[Task], most: int, seed: int) -> list[Task]:
    """Of too many tasks, one for each way through the tools comes before a second for any."""

    def way(task: Task) -> list[str]:
        return [call.tool for call in task.reference or ()] or sorted(task.tags)

    shuffled = random.Random(seed).sample(list(tasks), len(tasks))
    ranks = {
        task.id: rank
        for _, alike in groupby(sorted(shuffled, key=way), way)
        for rank, task in enumerate(alike)
    }
    chosen = {task.id for task in sorted(shuffled, key=lambda task: ranks[task.id])[:most]}
    return [task for task in tasks if task.id in chosen]


def _nothing_to_probe(first: Sequence[PlayedTrial]) -> EvalctlError:
    grade = first[0].trial.grade
    why = grade.error.message if grade.error else next(check.why for check in grade.checks if check.fails)
    return EvalctlError(
        Code.NOTHING_TO_PROBE,
        f"The agent passed none of {count(len(first), 'task')}, so there is nothing to vary. "
        f"In {first[0].trial.task.id}: {clip(why, 300)}",
        "Use `evalctl run` to see why it fails them.",
    )
