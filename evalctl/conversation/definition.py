"""A domain, as the workflows see any suite."""

from collections.abc import Iterable, Sequence
from typing import IO, TYPE_CHECKING, Self

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, bad_value
from evalctl.conversation.callers.prompt import wording_hash
from evalctl.conversation.judging.criteria import criteria_hash, gating_criteria, unproved_gates
from evalctl.conversation.options import DomainOptions
from evalctl.conversation.suite_hash import suite_hash
from evalctl.domain.lint import lint
from evalctl.domain.load import Domain
from evalctl.domain.prompt import system_prompt
from evalctl.domain.spec.tasks import Task
from evalctl.files.hashing import short_hash
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.runs.directory import RunDir
from evalctl.runs.record import JUDGE, RunRecord, TraceImport
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition, PreparedJudge, PreparedSuite, RecordedTraces
from evalctl.suites.options import RunOptions
from evalctl.suites.results.diagnosis import Diagnoser
from evalctl.suites.results.lint import LintProblem, LintResult, lint_result

if TYPE_CHECKING:
    from evalctl.runs.execution.regrade import Regrader
    from evalctl.suites.probing import Prober
    from evalctl.suites.recorded import RecordedTrials
    from evalctl.suites.results.audit import AuditResult
    from evalctl.suites.results.evidence import Evidence
    from evalctl.suites.results.trial_view import TrialView
    from evalctl.suites.served import ServeRequest, SessionService


class DomainDefinition(Definition):
    """A domain that has been read and validated."""

    kind = "domain"
    default_timeout = 120
    can_be_served = True
    _code_may_run = False

    def __init__(self, domain: Domain) -> None:
        self.domain, self.directory = domain, domain.files.directory
        self.name, self.runs_code = domain.name, domain.runs_code
        wording = wording_hash()
        self.cases = tuple(_case(domain, task, wording) for task in domain.tasks)
        self.prompts = short_hash([system_prompt(domain.spec.policy, None, None), wording])
        self.hash = suite_hash(self.cases)
        self.pending = domain.pending
        self.notices = tuple(Notice(Code.SUITE_SUSPECT, str(problem), problem) for problem in domain.warnings)

    def inherit(self, options: RunOptions, stored: RunRecord, *, will_run: bool) -> RunOptions:
        from evalctl.conversation.inherit import inherit_sides

        return inherit_sides(options, stored, will_run=will_run, has_criteria=bool(self.domain.judged_count))

    def prepare(self, options: RunOptions, cases: Sequence[Case], timeout: float) -> PreparedSuite:
        from evalctl.conversation.prepare import prepare_domain

        given = options.group(DomainOptions)
        if given.serve is not None and options.queue == "dask":
            cause = "each Dask worker serves its own trials' worlds, so they cannot share one address."
            raise bad_value("--serve", cause, "Remove --serve or --queue dask.")
        return prepare_domain(self.domain, given, cases, timeout)

    def criteria_hash(self, case_ids: Iterable[str]) -> str | None:
        return criteria_hash(self.domain, case_ids)

    def judge(
        self, options: RunOptions, stored: RunRecord, cases: Sequence[Case], *, will_run: bool
    ) -> PreparedJudge:
        from evalctl.conversation.judging.choice import prepare_later_judge

        tasks = [self.domain.task(case.id) for case in cases]
        return prepare_later_judge(self.domain, tasks, options, stored, will_run=will_run)

    def regrader(self, then: Self, stored: RunRecord) -> "Regrader":
        from evalctl.conversation.regrade import ConversationRegrader

        judge, same_wording = stored.participants.get(JUDGE), then.hash == stored.suite.hash
        is_scripted = stored.participants["caller"].spec == "scripted"
        return ConversationRegrader(
            self.domain, then.domain, judge, same_wording=same_wording, is_scripted=is_scripted
        )

    def allow_code(self) -> bool:
        self.domain.load_code()
        self._code_may_run = True
        return self.runs_code

    def diagnoser(self, run: RunDir) -> Diagnoser:
        from evalctl.conversation.triage.rules import diagnoser

        return diagnoser(run, self.domain, self.cases, self._code_may_run)

    def lint(self, cases: Sequence[Case], jobs: int | None = None) -> LintResult:
        self.domain.load_code()
        found, unproved = lint(self.domain), unproved_gates(self.domain, "that it can be met")
        warnings = (LintProblem("warning", *structs.astuple(problem)) for problem in unproved)
        ids = {case.id for case in cases}
        return lint_result([case for case in found.cases if case.id in ids], (*found.problems, *warnings))

    def audit(self, cases: Sequence[Case], jobs: int | None = None) -> "AuditResult":
        from evalctl.domain.audit.examine import audit

        self.domain.load_code()
        found = audit(self.domain, {case.id for case in cases})
        unproved = unproved_gates(self.domain, "what it catches")
        return structs.replace(found, warnings=(*unproved, *found.warnings))

    def evidence(self, run: RunDir, trials: Iterable["TrialView"]) -> "Evidence":
        from evalctl.conversation.evidence import domain_evidence

        return domain_evidence(self.domain, run, trials)

    def recorded_trials(self, file: str, cases: Sequence[Case]) -> "RecordedTrials":
        from evalctl.conversation.recorded.replay import read_recorded_trials

        return read_recorded_trials(self.domain, file, cases)

    def prober(self, settings: ProbeSettings) -> "Prober[Definition]":
        from evalctl.conversation.probing.prober import DomainProber

        return DomainProber(self.domain, settings, DomainDefinition)

    def recorded_traces(self, origin: TraceImport, spool: IO[bytes]) -> RecordedTraces:
        from evalctl.conversation.traces.definition import TraceDefinition
        from evalctl.conversation.traces.domain import TraceDomain
        from evalctl.conversation.traces.trials import ImportedTraces

        domain = TraceDomain(self.domain)
        traces = ImportedTraces(domain, origin, spool)
        return RecordedTraces(TraceDefinition(self, domain, traces.cases, origin), traces, traces.digest)

    def for_run(self, stored: RunRecord) -> Definition:
        if not stored.traces:
            return self
        from evalctl.conversation.traces.definition import TraceDefinition
        from evalctl.conversation.traces.domain import TraceDomain

        return TraceDefinition(self, TraceDomain(self.domain), stored.cases, stored.traces)

    def serve(self, request: "ServeRequest") -> "SessionService":
        from evalctl.conversation.serving.sessions.service import DomainSessions

        return DomainSessions(self.domain, request)


def _case(domain: Domain, task: Task, callers_wording: str) -> Case:
    inputs, grading = domain.hashes(task)
    if gates := gating_criteria(domain.spec, task):
        grading = short_hash([grading, gates])
    return Case(
        id=task.id,
        description=task.description or "",
        tags=tuple(task.tags),
        critical=task.critical,
        inputs=short_hash([inputs, callers_wording]),
        grading=grading,
    )
