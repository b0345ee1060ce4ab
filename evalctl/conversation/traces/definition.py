"""A domain with recorded conversations in place of its tasks, as the workflows see any suite."""

from collections.abc import Iterable, Sequence
from typing import NoReturn, Self

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.conversation.judging.criteria import criteria_hash
from evalctl.conversation.traces.domain import TraceDomain
from evalctl.conversation.traces.episode import NO_TASK
from evalctl.conversation.traces.trials import TraceRegrader
from evalctl.files.hashing import hash_value
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.regrade import Regrader
from evalctl.runs.record import JUDGE, RunRecord, TraceImport
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition, PreparedJudge
from evalctl.suites.options import RunOptions
from evalctl.suites.results.diagnosis import Diagnoser
from evalctl.suites.results.evidence import Evidence
from evalctl.suites.results.trial_view import TrialView

_NO_RULES = (
    "The domain has no invariant or gating criterion that could fail a conversation, so none can pass."
)


class TraceDefinition(Definition):
    """A domain whose cases are traces. They can be graded, judged and diagnosed, and never attempted."""

    kind = "domain"

    def __init__(
        self, suite: Definition, domain: TraceDomain, cases: Iterable[Case], origin: TraceImport
    ) -> None:
        self._domain = domain
        self.name, self.directory, self.default_timeout = suite.name, suite.directory, suite.default_timeout
        self.runs_code, self.pending = domain.runs_code, domain.pending
        self.cases = tuple(
            case if case.grading == domain.grading else structs.replace(case, grading=domain.grading)
            for case in cases
        )
        self.hash = hash_value(domain.grading)
        self.traces = structs.replace(origin, rules={each.id: each.soft for each in domain.spec.invariants})
        self.notices = suite.notices + (() if domain.can_fail else (Notice(Code.SUITE_SUSPECT, _NO_RULES),))

    def criteria_hash(self, case_ids: Iterable[str]) -> str | None:
        return criteria_hash(self._domain, [NO_TASK.id])

    def judge(
        self, options: RunOptions, stored: RunRecord, cases: Sequence[Case], *, will_run: bool
    ) -> PreparedJudge:
        from evalctl.conversation.judging.choice import prepare_later_judge

        return prepare_later_judge(self._domain, [NO_TASK], options, stored, will_run=will_run)

    def regrader(self, then: Self, stored: RunRecord) -> Regrader:
        return TraceRegrader(self._domain, stored.participants.get(JUDGE))

    def diagnoser(self, run: RunDir) -> Diagnoser:
        from evalctl.conversation.traces.triage import trace_diagnoser

        return trace_diagnoser(run, self._domain)

    def evidence(self, run: RunDir, trials: Iterable[TrialView]) -> Evidence:
        from evalctl.conversation.evidence import domain_evidence

        return domain_evidence(self._domain, run, trials)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise EvalctlError(
            Code.CASE_INVALID,
            "The run holds traces, which have no task for an agent to attempt.",
            "Make a task of one with `evalctl case add SUITE --from-trace RUN --conversation ID`.",
        )

    prepare = lint = audit = _refuse
