"""Evidence that the task, and not the agent, is wrong."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from evalctl.conversation.triage.failed_trial import FailedTrial, mentions
from evalctl.conversation.triage.task_facts import SPEECH
from evalctl.domain.events import ToolCall
from evalctl.domain.grading.findings import CallFinding
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.world.values import as_json, as_text, equal, shown
from evalctl.scores.trial import Check
from evalctl.suites.results.diagnosis import Diagnosis

_task_fault = partial(Diagnosis, owner="task_spec")

_MEND_CHECK_OR_REFERENCE = (
    "Settle from the policy whether the check or the reference is wrong, and correct it."
)
_MEND_THE_RECORDS = "Make the caller's words, the seed rows and given.rows agree."


def reference_fails_too(trial: FailedTrial) -> Diagnosis | None:
    theirs, reference_run = trial.facts.reference_failures, trial.facts.reference_run
    check = next((c for c in _first_wrongs(trial) if (c.scorer, c.name) in theirs), None)
    if check is None or reference_run is None or trial.passed_once:
        return None
    surprise = next(iter(reference_run.surprises.values()), None)
    return _task_fault(
        rule="reference_fails",
        subject=_subject(trial, check),
        cause=f"The task's own reference fails this check too: {check.title}.",
        fix="Correct the rows or the call that the reference trips on."
        if surprise
        else _MEND_CHECK_OR_REFERENCE,
        remedy="run" if surprise else "regrade",
        doubt=_also_failed([c for c in trial.failed if (c.scorer, c.name) not in theirs]),
        event=_event_of(check),
        why=surprise or f"For the reference: {theirs[check.scorer, check.name].why}",
    )


def followed_the_reference(trial: FailedTrial) -> Diagnosis | None:
    """For a reference that cannot be replayed here, the agent may have played it for us."""
    made = [[call.tool, call.args] for call in trial.calls.values()]
    wanted = [[tool, args] for tool, args in trial.facts.reference]
    if trial.task.reference is None or trial.grade.error or not equal(made, wanted):
        return None
    check = next((c for c in _first_wrongs(trial) if not _is_about_speech(trial, c)), None)
    if check is None:
        return None
    return _task_fault(
        rule="followed_reference",
        subject=_subject(trial, check),
        cause=f"The agent made exactly the reference's calls, and still failed this check: {check.title}.",
        fix=_MEND_CHECK_OR_REFERENCE,
        remedy="regrade",
        event=_event_of(check),
        why=check.why,
    )


def cannot_be_met(trial: FailedTrial) -> Diagnosis | None:
    for check in _first_wrongs(trial):
        if why := _impossibility(trial, check):
            return _task_fault(
                rule="cannot_be_met",
                subject=_subject(trial, check),
                cause=f"{check.title}. No agent could pass that: {why}.",
                fix="Correct the expectation. If rows or tools have to change instead, run the task again.",
                remedy="regrade",
                event=_event_of(check),
                why=check.why,
            )
    return None


def request_names_another_record(trial: FailedTrial) -> Diagnosis | None:
    for index, name, value in _requested_values(trial):
        for wanted in _expected_values(trial, name):
            if not equal(wanted, value) and trial.facts.is_key(wanted) and not _can_be_learned(trial, wanted):
                why = f"It gives {name} {shown(value)}, and never the expected {shown(wanted)}."
                return _contradiction(
                    trial, "another_record", "is for another record than it expects", index, why
                )
    return None


def world_lacks_the_record(trial: FailedTrial) -> Diagnosis | None:
    if trial.facts.reference_passes or not _stopped_short_of_a_write(trial):
        return None
    for index, name, value in _requested_values(trial):
        call = trial.calls[index]
        is_a_miss = not call.ok and call.fault is None and mentions(call.error or "", value)
        if is_a_miss and not trial.facts.is_key(value) and _is_used_as_key(trial, call, name):
            why = f"The request gives {name} {shown(value)}, and no table has that key."
            return _contradiction(trial, "record_missing", "names a record that the world lacks", index, why)
    return None


def world_forbids_the_request(trial: FailedTrial) -> Diagnosis | None:
    if trial.facts.reference_passes or trial.mistake is None or not _stopped_short_of_a_write(trial):
        return None
    for index, _, value in _requested_values(trial):
        for why in trial.facts.refusals(trial.mistake.tool, as_text(value)):
            return _contradiction(trial, "record_forbids", "is one that the records rule out", index, why)
    return None


def script_outlasts_the_turns(trial: FailedTrial) -> Diagnosis | None:
    start = trial.facts.start
    cut = trial.is_scripted and trial.transcript.ended_by == "max_turns"
    if not (cut and trial.left_undone) or trial.passed_once:
        return None
    return _task_fault(
        rule="script_cut_short",
        cause="max_turns ended the conversation before the script was over.",
        fix="Raise max_turns, or shorten the script.",
        doubt="The lines that were never said may not have mattered.",
        event=trial.last_reply,
        why=f"The script has {len(start.brief.script)} lines, and max_turns is {start.max_turns}.",
    )


def _first_wrongs(trial: FailedTrial) -> list[Check]:
    """Once a rule is broken, the other checks may fail only because of that."""
    return [trial.breach[1]] if trial.breach else trial.failed


def _subject(trial: FailedTrial, check: Check) -> str:
    """An invariant is mended once for every task, and an expectation in its own."""
    return check.name if check.scorer == "invariant" else f"{trial.task.id}:{check.name}"


def _also_failed(others: list[Check]) -> str | None:
    if not others:
        return None
    return f"Mending the task may not be enough, since the agent also failed this: {others[0].title}."


def _event_of(check: Check) -> int | None:
    return check.findings[0].get("event")


def _is_about_speech(trial: FailedTrial, check: Check) -> bool:
    """Or may be: an expression, a Python check, `confirm` and an alternative all read what was said."""
    event = _event_of(check)
    free_form = {
        each.id
        for each in trial.facts.domain.spec.invariants
        if each.assertion or each.python or each.confirm
    }
    if check.scorer in ("assert", "python", "any_of") or (
        check.scorer == "invariant" and check.id in free_form
    ):
        return True
    return check.scorer in SPEECH or (event is not None and event not in trial.calls)


def _impossibility(trial: FailedTrial, check: Check) -> str | None:
    if (table := trial.wrong_table(check)) and not trial.facts.domain.compiled.may_change(trial.task, table):
        return f"nothing writes {table}"
    tools = {found.tool for found in trial.findings(check, CallFinding)}
    expect = trial.task.expect
    for call, ban in product(map(as_call, expect.called), map(as_call, expect.not_called)):
        if call.tool in tools and ban.tool == call.tool and ban.args in ({}, call.args):
            return f"{call.tool} is both expected and forbidden"
    return None


def _stopped_short_of_a_write(trial: FailedTrial) -> bool:
    step = trial.mistake
    return step is not None and trial.left_undone and bool(trial.facts.tables_written(step.tool))


def _requested_values(trial: FailedTrial) -> Iterator[tuple[int, str, Any]]:
    """The arguments that the agent took from the request. A trial that passed clears the request."""
    for index, call in () if trial.passed_once or trial.mistake is None else trial.calls.items():
        for name, value in call.args.items() if isinstance(call.args, dict) else ():
            if type(value) in (str, int) and index <= trial.went_wrong_at and mentions(trial.request, value):
                yield index, name, value


def _expected_values(trial: FailedTrial, name: str) -> list[Any]:
    calls = [args for _, args in trial.facts.reference] + [as_call(c).args for c in trial.task.expect.called]
    return [args[name] for args in calls if type(args.get(name)) in (str, int)]


def _can_be_learned(trial: FailedTrial, value: Any) -> bool:
    """From the request, the prompt, or the answer to a call that does not itself need the value."""
    reference_run = trial.facts.reference_run
    calls = [*trial.calls.values(), *(reference_run.episode.events if reference_run else ())]
    answers = [
        as_json(call.result)
        for call in calls
        if isinstance(call, ToolCall) and not mentions(as_json(call.args), value)
    ]
    told = mentions("\n".join([trial.request, trial.facts.start.system, *answers]), value)
    # Where no reference was replayed, some lookup that nobody made may hold it.
    return told or (reference_run is None and not any(not call.ok for call in trial.calls.values()))


def _is_used_as_key(trial: FailedTrial, call: ToolCall, name: str) -> bool:
    tool = trial.facts.domain.compiled.tools.get(call.tool)
    keys = [*(check.key for check in tool.spec.checks), *(op.key for op in tool.spec.ops)] if tool else []
    return f"${name}" in keys or (tool is not None and tool.code is not None)


def _contradiction(trial: FailedTrial, rule: str, fault: str, event: int, why: str) -> Diagnosis:
    return _task_fault(
        rule=rule,
        subject=trial.task.id,
        cause=f"The task's request {fault}.",
        fix=_MEND_THE_RECORDS,
        doubt="The task may mean the agent to notice this, and to get round it.",
        event=event,
        why=why,
    )
