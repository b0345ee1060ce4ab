"""A workspace suite, as the workflows see any suite."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.words import count
from evalctl.files.hashing import hash_value
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.record import RunRecord, SuiteIdentity
from evalctl.runs.suite import Graded
from evalctl.runs.upstream import UPSTREAM_CONVENTIONS
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition, PendingItem, PreparedSuite
from evalctl.suites.options import RunOptions, default_jobs
from evalctl.suites.results.diagnosis import Diagnoser
from evalctl.workspace.options import SPOOLCTL, WorkspaceOptions
from evalctl.workspace.runners.agent import CodingAgent, inherited_agent
from evalctl.workspace.runners.choice import FLAG, code_files, unresolved
from evalctl.workspace.runners.unreplaced import OF_RUNNERS, unreplaced
from evalctl.workspace.spec.config import read_config, read_scorers
from evalctl.workspace.spec.formats import SUITE_FILE
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite

if TYPE_CHECKING:
    from evalctl.runs.execution.regrade import Regrader
    from evalctl.suites.results.audit import AuditResult
    from evalctl.suites.results.evidence import Evidence
    from evalctl.suites.results.lint import LintResult
    from evalctl.suites.results.trial_view import TrialView

_MAX_WARNINGS = 20
_STRAY = (
    "Its {} points to a repository elsewhere, which trials would change, so they do not get that file. "
    "If they need git, make the fixture a repository of its own."
)


class WorkspaceDefinition(Definition):
    """A workspace suite that has been read and validated."""

    kind = "workspace"
    runs_code = True
    conventions = UPSTREAM_CONVENTIONS

    def __init__(self, directory: Path, *, is_snapshot: bool) -> None:
        suite = LoadedWorkspaceSuite(read_config(directory, is_snapshot=is_snapshot))
        self.suite, self.directory, self.name = suite, directory, suite.name
        self.default_timeout = suite.config.spec.runner.timeout_seconds
        self.cases = tuple(_case(suite, case) for case in suite.cases.values())
        cases = sorted((c.id, c.inputs, c.grading, suite.cases[c.id].record_hash) for c in self.cases)
        self.hash = hash_value([suite.config.written, suite.scripts.digest, cases])
        self.notices = _warnings(suite)
        file = suite.config.files.name(suite.config.spec.cases)
        self.pending = tuple(
            PendingItem("case", c.id, file, c.number) for c in suite.cases.values() if c.spec.review
        )
        self.sandbox = None if (kind := suite.config.spec.sandbox.kind) == "none" else kind

    def confined(self, options: RunOptions) -> Self:
        if (kind := options.group(WorkspaceOptions).sandbox) is None:
            return self
        confined, config = copy(self), self.suite.config
        spec = structs.replace(config.spec, sandbox=structs.replace(config.spec.sandbox, kind=kind))
        confined.sandbox, confined.suite = kind, copy(self.suite)
        confined.suite.config = structs.replace(config, spec=spec)
        return confined

    def beyond_sandbox(self, options: RunOptions, *, starts_agent: bool) -> list[str]:
        from evalctl.workspace.trials.confinement import requests

        given = options.group(WorkspaceOptions)
        unchosen = [] if given.sandbox else [f"to choose it, unless you add --sandbox {self.sandbox}"]
        return [*unchosen, *requests(self.suite, starts_runner=starts_agent, is_named=given.names_runner)]

    def identity(self, cases: Sequence[Case]) -> SuiteIdentity:
        hashes = sorted((case.id, self.suite.cases[case.id].record_hash) for case in cases)
        return SuiteIdentity(self.name, hash_value(self.suite.config.written), tuple(hashes))

    def advice(self) -> list[Notice]:
        notices = [Notice(Code.RUNNER_UNRESOLVED, message) for message in unresolved(self.suite)]
        if not self.cases:
            notices.append(
                Notice(Code.SUITE_SUSPECT, "The suite has no cases, so `run` refuses it. Add one.")
            )
        return notices

    def inherit(self, options: RunOptions, stored: RunRecord, *, will_run: bool) -> RunOptions:
        if stored.sandbox and options.group(WorkspaceOptions).sandbox is None:
            options = options.updated(sandbox=stored.sandbox)
        if (runner := stored.participants.get("runner")) is None:
            return options
        # In a sandbox, a runner that the invoker names has the network unasked.
        is_confined = self.confined(options).sandbox not in (None, "none")
        return inherited_agent(options, runner, will_run=will_run, needs_trust=is_confined)

    def prepare(self, options: RunOptions, cases: Sequence[Case], timeout: float) -> PreparedSuite:
        from evalctl.workspace.integrations.inferctl.capture import Inferctl
        from evalctl.workspace.suite import WorkspaceSuite

        given = options.group(WorkspaceOptions)
        agent = CodingAgent(self.suite, given, timeout)
        launcher, queue, slots, refusal = None, None, None, None
        if options.queue == SPOOLCTL:
            from evalctl.workspace.integrations.spool.launcher import SpoolLauncher
            from evalctl.workspace.integrations.spool.records import DATABASE

            slots = given.slots or options.jobs or default_jobs()
            try:
                launcher, queue = SpoolLauncher(slots), {"backend": SPOOLCTL, "db": DATABASE, "jobs": {}}
            except EvalctlError as error:
                queue, refusal = {"backend": SPOOLCTL}, error
        elif given.slots is not None:
            raise bad_value("--slots", "this is for spoolctl.", "Add --queue spoolctl, or use --jobs.")
        inferctl = Inferctl(given.inferctl_task)
        runner = agent.runner
        override = {"argv": runner.argv or None, "command": runner.command or None, "shell": runner.shell}
        literal = unreplaced(runner.argv if given.runner_argv else (), OF_RUNNERS)

        def plan_fields(case: Case) -> dict[str, Any]:
            return {
                "runner": self.suite.config.written["runner"] | (override if agent.is_named else {}),
                "workspace": {"source": self.suite.cases[case.id].record["workspace"]},
                "scorers": tuple(self.suite.config.written.get("scorers") or ()),
                "provenance": inferctl.plan_provenance,
            }

        return PreparedSuite(
            runnable=WorkspaceSuite(self.suite, cases, agent, launcher, inferctl),
            participants={"runner": agent.participant},
            notices=[
                *inferctl.notices,
                *(agent.overlay.notices if agent.overlay else ()),
                *(Notice(Code.SUITE_SUSPECT, f"{FLAG}: {why}") for _, why in literal),
            ],
            priced=agent.prices.priced,
            has_cost_bound=False,
            queue=queue,
            slots=slots,
            provenance=inferctl.provenance,
            meta=inferctl.meta,
            refusal=refusal,
            code_files=partial(code_files, runner),
            plan_fields=plan_fields,
        )

    def regrader(self, then: Self, stored: RunRecord) -> "Regrader":
        from evalctl.workspace.regrade import WorkspaceRegrader

        return WorkspaceRegrader(self.suite)

    def diagnoser(self, run: RunDir) -> Diagnoser:
        from evalctl.workspace.triage.rules import diagnose

        return partial(diagnose, run, self.suite)

    def lint(self, cases: Sequence[Case], jobs: int | None = None) -> "LintResult":
        from evalctl.workspace.lint import lint

        return lint(self.suite, [case.id for case in cases], jobs)

    def audit(self, cases: Sequence[Case], jobs: int | None = None) -> "AuditResult":
        from evalctl.workspace.audit import audit

        return audit(self.suite, [case.id for case in cases], jobs)

    def evidence(self, run: RunDir, trials: Iterable["TrialView"]) -> "Evidence":
        from evalctl.workspace.scorer_evidence import scorer_evidence

        return scorer_evidence(self.suite, trials)


def open_grader(snapshot: Path) -> Callable[[Case, Path], Graded | None]:
    from evalctl.workspace.grading import grade_folder

    try:
        scorers = read_scorers(snapshot)
    except EvalctlError as error:
        raise corrupt(snapshot / SUITE_FILE, error.message.rstrip("."), "Restore the file.") from None
    return lambda _, folder: grade_folder(scorers, folder)


def _case(suite: LoadedWorkspaceSuite, case: LoadedCase) -> Case:
    inputs, grading = suite.hashes(case)
    spec = case.spec
    description = spec.description if isinstance(spec.description, str) else ""
    return Case(
        id=case.id,
        description=description,
        tags=spec.tags,
        critical=spec.critical,
        inputs=inputs,
        grading=grading,
    )


def _warnings(suite: LoadedWorkspaceSuite) -> tuple[Notice, ...]:
    flaws = [(case, flaw) for case in suite.cases.values() for flaw in case.warnings]
    strays = {case.fixture.reference: case for case in suite.cases.values() if case.fixture.stray}
    flaws += [(case, (("workspace",), _STRAY.format(case.fixture.stray[0].path))) for case in strays.values()]
    problems = [*suite.config.warnings, *(suite.problem(*each) for each in flaws[:_MAX_WARNINGS])]
    notices = [Notice(Code.SUITE_SUSPECT, str(problem), problem) for problem in problems]
    if len(flaws) > _MAX_WARNINGS:
        notices.append(
            Notice(Code.SUITE_SUSPECT, f"And {count(len(flaws) - _MAX_WARNINGS, 'more warning')}.")
        )
    return tuple(notices)
