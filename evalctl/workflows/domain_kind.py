"""A domain, as the workflows see any suite."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.credentials import MASK, mask_url
from evalctl.contract.errors import EvalctlError, Notice, Problem, bad_value, invalid
from evalctl.contract.words import count
from evalctl.domain.grading import can_fail
from evalctl.domain.lint import lint
from evalctl.domain.lint_result import LintResult
from evalctl.domain.load import Domain, load_domain
from evalctl.domain.spec import Task
from evalctl.files.canon import hash_value
from evalctl.payloads.authoring import PendingItem
from evalctl.runs.record import Conventions, Participant, RunRecord, SuiteIdentity
from evalctl.scores.cases import Case
from evalctl.workflows.options import ACKNOWLEDGE_FLAG, RunOptions, is_acknowledged
from evalctl.workflows.suites import Cast


class DomainDefinition:
    kind = "domain"
    default_timeout: float = 120
    conventions = Conventions()

    def __init__(self, domain: Domain, directory: Path) -> None:
        self.domain, self.directory = domain, directory
        self.name, self.runs_code = domain.name, domain.runs_code
        self.cases = tuple(_case(domain, task) for task in domain.tasks)
        self.hash = hash_value(
            sorted((c.id, c.inputs, c.grading, sorted(c.tags), c.critical) for c in self.cases)
        )
        self.pending = tuple(PendingItem(item.kind, item.id, item.file, item.line) for item in domain.pending)
        self.notices = tuple(_suspect(problem) for problem in domain.warnings)

    def identity(self, cases: Sequence[Case]) -> SuiteIdentity:
        return SuiteIdentity(
            self.name, self.hash, tuple((c.id, hash_value([c.inputs, c.grading])) for c in cases)
        )

    def advice(self) -> list[Notice]:
        return []

    def inherit(self, options: RunOptions, stored: RunRecord, *, will_run: bool) -> RunOptions:
        from evalctl.conversation.casting import is_built_in

        agent, caller = stored.participants["agent"], stored.participants["caller"]
        trusted = not will_run or is_acknowledged(options.acknowledge)
        if options.agent is None and will_run:
            if MASK in agent.spec:
                raise bad_value(
                    "--agent", f"The credentials in {agent.spec} were not stored.", "Give the URL again."
                )
            if not trusted and not is_built_in(agent.spec):
                raise _untrusted("--agent", agent.spec)
        return structs.replace(
            options,
            agent=agent.spec if options.agent is None else options.agent,
            user=options.user or caller.spec,
            agent_headers=options.agent_headers + _stored_headers(options, agent, trusted, will_run),
        )

    def cast(self, options: RunOptions, cases: Sequence[Case], timeout: float) -> Cast:
        from evalctl.conversation import casting
        from evalctl.conversation.suite import ConversationSuite

        agent = casting.DEFAULT_MODEL if options.agent is None else options.agent
        agents = casting.choose_agents(agent, options.agent_headers)
        callers = casting.choose_callers(options.user or casting.default_caller(agent))
        tasks = [self.domain.task(case.id) for case in cases]
        self._require_runnable(tasks, scripted=callers.participant.spec == "scripted")
        notices = []
        if self.domain.judged_count:
            message = (
                f"The suite has {count(self.domain.judged_count, '`judged` item')}. Nothing grades them."
            )
            notices.append(Notice(Code.JUDGED_NOT_GRADED, message))
        participants = {
            "agent": _named("--agent", agents.participant),
            "caller": _named("--user", callers.participant),
        }
        return Cast(
            suite=ConversationSuite(self.domain, cases, agents, callers, timeout),
            participants=participants,
            notices=notices,
        )

    def lint(self) -> LintResult:
        self.domain.load_code()
        return lint(self.domain)

    def _require_runnable(self, tasks: Sequence[Task], *, scripted: bool) -> None:
        problems = []
        for task in tasks:
            if not can_fail(self.domain, task):
                cause = f'Nothing could fail "{task.id}", so its pass would mean nothing. Add an expectation.'
                problems.append(self.domain.problem(task, ("expect",), cause))
            if scripted and not (task.user.script or task.user.opening):
                cause = f'The scripted caller has nothing to say in "{task.id}". Add `script` or `opening`.'
                problems.append(self.domain.problem(task, ("user",), cause))
        if problems:
            raise invalid(problems, Code.CASE_INVALID)


def open_suite(directory: Path, is_snapshot: bool) -> DomainDefinition:
    return DomainDefinition(load_domain(directory, is_snapshot=is_snapshot), directory)


def _case(domain: Domain, task: Task) -> Case:
    inputs, grading = domain.hashes(task)
    return Case(
        id=task.id,
        description=task.description or "",
        tags=tuple(task.tags),
        critical=task.critical,
        inputs=inputs,
        grading=grading,
    )


def _named(flag: str, who: Participant) -> Participant:
    return structs.replace(who, flags=((flag, who.spec), *who.flags))


def _suspect(problem: Problem) -> Notice:
    return Notice(Code.SUITE_SUSPECT, str(problem), problem)


def _stored_headers(
    options: RunOptions, agent: Participant, trusted: bool, will_run: bool
) -> tuple[str, ...]:
    """The stored headers that were not given again. They never follow the run to another agent."""
    if options.agent is not None and mask_url(str(options.agent)) != agent.spec:
        return ()
    given = {_header_name(header) for header in options.agent_headers}
    missing = tuple(
        header
        for flag, header in agent.flags
        if flag == "--agent-header" and _header_name(header) not in given
    )
    for header in missing if will_run else ():
        if header.endswith(MASK):
            name = header.partition(":")[0]
            hint = f"Give it again: --agent-header '{name}: VALUE', or '{name}: env:VARIABLE'."
            raise bad_value(
                "--agent-header", f"The run sent a header {name}, whose value was not stored.", hint
            )
        if not trusted:
            raise _untrusted("--agent-header", header)
    return tuple(header for header in missing if not header.endswith(MASK))


def _header_name(header: str) -> str:
    return header.partition(":")[0].strip().lower()


def _untrusted(flag: str, value: str) -> EvalctlError:
    return EvalctlError(
        Code.UNACKNOWLEDGED,
        f'The stored run names "{value}", and anyone could have written that run.',
        f"If it is what you mean, give it again with {flag}, or add {ACKNOWLEDGE_FLAG}.",
        flag=flag,
    )
