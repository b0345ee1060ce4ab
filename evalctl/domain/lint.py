"""Proving, with no agent and no model, that each task can be passed and is not passed for nothing."""

from collections.abc import Iterator
from itertools import chain, islice

from msgspec import structs

from evalctl.contract.errors import Problem
from evalctl.domain.episode import Episode
from evalctl.domain.grading.expectations import expectations, state_findings
from evalctl.domain.grading.grader import grade, invariant_checks, noop_passes
from evalctl.domain.grading.idle import idle_remedy, must_fail_an_idle_agent
from evalctl.domain.grading.reference import ReferenceRun, play_reference
from evalctl.domain.load import Domain
from evalctl.domain.python_checks.findings import python_findings
from evalctl.domain.spec.speech import NeverDisclose
from evalctl.domain.spec.tasks import Expect, StateExpect, Task, as_call
from evalctl.domain.validation.ops import stored_operators
from evalctl.domain.world.values import as_text
from evalctl.files.shape import Flaw
from evalctl.suites.results.lint import CaseLint, LintProblem, LintResult, Severity, lint_result


def lint(domain: Domain) -> LintResult:
    """This runs the domain's Python code. It repeats a warning of validation only to fail on it."""
    cases, in_play = [], set[str]()
    for task in domain.tasks:
        reference_run = play_reference(domain.compiled, task)
        cases.append(_lint_task(domain, task, reference_run))
        in_play.update(_rules_in_play(domain, task, reference_run.episode))
    errors = [_lint_problem("error", domain.source.problem(*flaw)) for flaw in stored_operators(domain.spec)]
    warnings = (*_domain_warnings(domain, in_play), *_checks_that_fail_an_outage(domain))
    return lint_result(cases, (*errors, *(_lint_problem("warning", problem) for problem in warnings)))


def lint_task(domain: Domain, task: Task) -> CaseLint:
    """This runs the Python tools that the task's reference calls."""
    return _lint_task(domain, task, play_reference(domain.compiled, task))


def _lint_problem(severity: Severity, problem: Problem) -> LintProblem:
    return LintProblem(severity, problem.file, problem.line, problem.path, problem.message)


def _lint_task(domain: Domain, task: Task, reference_run: ReferenceRun) -> CaseLint:
    write, idle = _expects_write(domain, task.expect, reference_run.episode), noop_passes(domain, task)
    missing_rows = list(_missing_rows(domain, task))
    unsolved = [] if task.reference is None else list(reference_flaws(reference_run))
    errors, warnings = missing_rows + unsolved, list(_unmet(task, reference_run.episode))
    if not (task.expect.open_outcome or _checks_outcome(task.expect)):
        tool = next(iter(_tools_meant_to_fail(task)), "TOOL")
        message = (
            "Nothing checks the outcome. Add a state, called, end_state, assert or python entry. "
            f"For a refusal, put the lookup that justifies it in called. {_failed_call_advice(tool)}"
        )
        errors.append((("expect",), message))
    if write and idle:
        message = "This task expects a write, yet an agent that does nothing passes it. Check what changes."
        errors.append((("expect",), message))
    elif idle and must_fail_an_idle_agent(task):
        message = f"An agent that does nothing passes this. {idle_remedy(task)}"
        warnings.append((("expect",), message))
    if not idle and _any_activity_passes(domain, task):
        message = "An agent passes this by saying anything and making a call that fails. Expect the outcome."
        warnings.append((("expect",), message))
    if write and task.reference is None:
        warnings.append(
            ((), "This task expects a write and has no reference to prove that it can be passed.")
        )
    problems = [_lint_problem("error", domain.problem(task, *flaw)) for flaw in errors]
    problems += [_lint_problem("warning", domain.problem(task, *flaw)) for flaw in warnings]
    solvable = None if task.reference is None else not unsolved
    return CaseLint(task.id, write, not missing_rows, solvable, idle, tuple(problems))


def _any_activity_passes(domain: Domain, task: Task) -> bool:
    """Whether its assertions ask only for a sign of life, as those of a task from a trace may."""
    if task.expect.open_outcome or not any(part.assertions for _, part in task.expect.parts()):
        return False
    episode = domain.start(task)
    episode.call("", {})
    episode.say("Hm.")
    return grade(episode).outcome == "passed"


def _checks_outcome(expect: Expect) -> bool:
    if expect.state or expect.called or expect.end_state or expect.assertions or expect.python:
        return True
    return bool(expect.any_of) and all(map(_checks_outcome, expect.any_of))


def _expects_write(domain: Domain, expect: Expect, played: Episode) -> bool:
    if expect.any_of and all(_expects_write(domain, each, played) for each in expect.any_of):
        return True
    if any(entry.key is None and entry.counts.min for entry in expect.state):
        return True
    start = Episode(domain.compiled, structs.replace(played.task, expect=expect), played.now, calls_only=True)
    written = {change.table for change in played.world.agent_changes()}
    if any(entry.table in written and any(state_findings(start, entry)) for entry in expect.state):
        return True
    free_form = (entry for entry in expectations(start) if entry.scorer in ("assert", "python"))
    if written and any(entry.check().fails for entry in free_form):
        return True
    for call in map(as_call, expect.called):
        if domain.compiled.tools[call.tool].spec.has_writing_op:
            return True
        # Only playing a Python tool shows whether it writes.
        if any(logged.wrote for logged in played.call_log.get(call.tool, ())):
            return True
    return expect.end_state is not None and bool(played.world.agent_changes())


def _missing_rows(domain: Domain, task: Task) -> Iterator[Flaw]:
    start = domain.start(task)
    for keys, expect in task.expect.parts(("expect",)):
        for index, entry in enumerate(expect.state):
            if not entry.counts.min or domain.compiled.may_change(task, entry.table):
                continue
            if any(state_findings(start, StateExpect(entry.table, where=entry.where, key=entry.key))):
                row = "a matching row" if entry.key is None else f"the row {as_text(entry.key)}"
                message = f"This needs {row} in {entry.table}, which no tool or event writes."
                yield (*keys, "state", index), f"{message} Add it to the seed or to given.rows."


def reference_flaws(reference_run: ReferenceRun) -> Iterator[Flaw]:
    """Each way in which a reference fails its own task."""
    for index, why in sorted((reference_run.surprises | reference_run.rejections).items()):
        yield ("reference", index), why
    if reference_run.surprises:
        return  # The checks that then fail would only repeat this.
    task = reference_run.episode.task
    for expectation in expectations(reference_run.episode, only=lambda scorer: scorer != "reply"):
        if (check := expectation.check()).fails:
            message = f"The reference fails {check.name}: {check.why}"
            for index, call in enumerate(map(as_call, task.expect.called)):
                if expectation.keys == ("called", index) and call.tool in _tools_meant_to_fail(task):
                    message += f" {_failed_call_advice(call.tool)}"
            yield ("expect", *expectation.keys), message
    for violation in reference_run.episode.violations:
        if not violation.invariant.soft:
            message = f"The reference breaks {violation.invariant.id}: {violation.why}"
            yield ("reference", violation.event), message
    for invariant in reference_run.episode.compiled.spec.invariants:
        if invariant.python is not None and not invariant.soft:
            for found in python_findings(reference_run.episode, invariant.python):
                keys = ("reference",) if found.event is None else ("reference", found.event)
                yield keys, f"The reference breaks {invariant.id}: {found.why}"


def _tools_meant_to_fail(task: Task) -> list[str]:
    return [step.tool for step in task.reference or () if step.expect_error]


def _failed_call_advice(tool: str) -> str:
    return (
        "`called` counts only calls that succeed. To require an attempt that fails, write "
        f"""`assert: ["any(c.tool == '{tool}' and not c.ok for c in calls)"]` and `may_change: []` instead."""
    )


def _unmet(task: Task, played: Episode) -> Iterator[Flaw]:
    if task.reference is None or played.broken or played.defects:
        return
    for index, fault in enumerate(task.faults):
        if index not in played.faults_met:
            yield ("faults", index), f"The reference never meets this fault. {_calls(played, fault.tool)}"
    for index, event in enumerate(task.events):
        if index not in played.events_met:
            calls = _calls(played, event.after.tool)
            yield ("events", index), f"The reference never meets this event. {calls}"
        elif (error := played.events_met[index]) is not None:
            yield ("events", index), f"This event changes nothing when the reference meets it: {error}."


def _calls(played: Episode, tool: str) -> str:
    count = played.reached[tool]
    return f"It calls {tool} {'once' if count == 1 else f'{count} times'}."


def _rules_in_play(domain: Domain, task: Task, played: Episode) -> Iterator[str]:
    """A task plays a rule on a tool that it calls, expects or forbids, and a secret that it shows."""
    applied = {check.id for check in invariant_checks(played)}
    tools = task.expect.named_tools | set(played.call_log)
    for table in {entry.table for part in task.unproved_parts for entry in part.state}:
        tools |= {tool.name for tool in domain.spec.tools if tool.may_write(table)}
    for invariant in domain.spec.invariants:
        rule = invariant.rule
        if invariant.tools:
            yield from [invariant.id] if tools.intersection(invariant.tools) else []
        elif not isinstance(rule, NeverDisclose) or invariant.id in applied or task.reference is None:
            yield invariant.id


def _checks_that_fail_an_outage(domain: Domain) -> Iterator[Problem]:
    """An invariant is judged even if an outage ends the trial before the agent has done anything."""
    for index, invariant in enumerate(domain.spec.invariants):
        if (location := invariant.python) is None:
            continue
        findings = (python_findings(domain.start(task), location, cut_short=True) for task in domain.tasks)
        for found in islice(chain.from_iterable(findings), 1):
            message = f"{invariant.id} fails a trial that an outage ends at once: {found.why}"
            advice = "Return True if `trial.cut_short`, or move the check to `expect`."
            yield domain.source.problem(("invariants", index, "python"), f"{message} {advice}")


def _domain_warnings(domain: Domain, in_play: set[str]) -> Iterator[Problem]:
    if not domain.tasks:
        yield domain.source.problem(("tasks",), "The domain has no tasks, so nothing was proved. Add one.")
        return
    for index, invariant in enumerate(domain.spec.invariants):
        if invariant.id not in in_play:
            rule = invariant.rule
            if isinstance(rule, NeverDisclose):
                reason = f"no reference shows the agent a value of {rule.table}.{rule.field}"
            else:
                reason = f"no reference, called or not_called names {' or '.join(invariant.tools)}"
            yield domain.source.problem(
                ("invariants", index), f"No task puts {invariant.id} in play: {reason}."
            )
