"""What the conversations of a run show of a domain's invariants, criteria and tools. No code runs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath

from evalctl.contract.words import count
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.events import ToolCall, calls_in
from evalctl.domain.grading.occasions import had_occasion, is_always_checked
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Judged, Source
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.templates import Scope
from evalctl.runs.directory import RunDir
from evalctl.runs.record import JUDGE, RunRecord
from evalctl.scores.trial import JUDGED
from evalctl.suites.results.evidence import Evidence, Gap, RuleCounter, RuleEvidence, RuleSource, gap
from evalctl.suites.results.trial_view import TrialView, read_artifact

_SIMULATED = (
    "Each trial is one conversation between the agent and a caller. The agent's tools worked on a mock of "
    "the business's systems. A part of the policy that no rule or case states was not checked."
)
_RECORDED = (
    "Each case is one recorded conversation, which was held to the rules afterwards. Whether the caller got "
    "what they wanted was not checked, nor was a part of the policy that no rule states."
)


def domain_evidence(domain: Domain, run: RunDir, trials: Iterable[TrialView]) -> Evidence:
    tally = _Tally(domain, run.record)
    for trial in trials:
        transcript = read_artifact(run.trial_folder(trial.case, trial.trial) / TRANSCRIPT, Transcript)
        if transcript is not None:
            tally.add(trial, transcript)
    return Evidence(
        description=domain.description,
        method=_RECORDED if run.record.traces else _SIMULATED,
        rules=tuple(tally.rules()),
        gaps=tuple(tally.gaps()),
    )


class _Tally:
    """The running totals of a run's conversations."""

    def __init__(self, domain: Domain, record: RunRecord) -> None:
        self._spec, self._record = domain.spec, record
        self._invariants = [
            (each, RuleCounter(each.id, each.description, soft=each.soft)) for each in domain.spec.invariants
        ]
        self._criteria = _criteria(domain)
        self._called: set[str] = set()

    def add(self, trial: TrialView, transcript: Transcript) -> None:
        calls = calls_in(transcript.events)
        if trial.outcome != "skipped" or trial.checks:
            self._called.update(call.tool for call in calls)
        self._add_invariants(trial, calls, Scope(parse_time(transcript.now) if transcript.now else None))
        for judgment in trial.judgments:
            _, counter = self._criteria.get((judgment.id, judgment.criterion), (None, None))
            if counter is not None:  # A criterion that fails no trial can be reworded under one hash.
                counter.kept += judgment.verdict == "pass"
                counter.broken += judgment.verdict == "fail"
                counter.undecided += not judgment.is_decided

    def _add_invariants(self, trial: TrialView, calls: list[ToolCall], scope: Scope) -> None:
        held = {check.name: check.ok for check in trial.checks if check.scorer == "invariant"}
        undecided = {each.id for each in trial.undecided}
        for invariant, counter in self._invariants:
            if invariant.id not in held:
                counter.undecided += invariant.id in undecided
            elif not held[invariant.id]:
                counter.broken += 1
            elif is_always_checked(invariant):
                counter.watched += 1
            else:
                counter.kept += had_occasion(invariant, calls, scope)

    def rules(self) -> Iterator[RuleEvidence]:
        rules: list[tuple[Invariant | Judged, RuleCounter]] = [*self._invariants, *self._criteria.values()]
        for each, counter in rules:
            yield counter.evidence(
                _source(each.source), judged=isinstance(each, Judged), pending=each.review == "pending"
            )

    def gaps(self) -> Iterator[Gap]:
        participants, tools = self._record.participants, self._spec.tools
        if uncalled := [tool.name for tool in tools if tool.name not in self._called]:
            text = f"The agent never used {len(uncalled):,} of its {count(len(tools), 'tool')}."
            yield gap("tools_uncalled", text, uncalled)
        if self._criteria and JUDGE not in participants:
            rules = count(len(self._criteria), "rule")
            yield gap("no_judge", f"No judge was asked, and only a judge can decide {rules}.")
        if participants["caller"].spec in ("scripted", "silent"):
            text = (
                "The caller followed a fixed script. Real callers use other words, and argue in other ways."
            )
            yield gap("scripted_caller", text)


def _criteria(domain: Domain) -> dict[tuple[str, str], tuple[Judged, RuleCounter]]:
    """By id and wording. Where tasks give one id other words, each wording is a rule, and gets a number."""
    written = (*domain.spec.judged, *(each for task in domain.tasks for each in task.judged))
    distinct = {(each.id, each.criterion.strip()): each for each in written}
    wordings, numbers = Counter(id for id, _ in distinct), Counter[str]()
    criteria = {}
    for (id, words), each in distinct.items():
        numbers[id] += 1
        name = f"{JUDGED}:{id}" if wordings[id] == 1 else f"{JUDGED}:{id}#{numbers[id]}"
        criteria[id, words] = each, RuleCounter(name, words, soft=not each.gate)
    return criteria


def _source(source: Source | None) -> RuleSource | None:
    """A document is named without its folder, which may be one of the author's machine."""
    return None if source is None else RuleSource(PureWindowsPath(source.file).name, source.quote)
