"""Evidence that the task, and not the agent, is wrong."""

from collections.abc import Iterator
from typing import Any

from evalctl.conversation.triage.conversation import Conversation, mentions
from evalctl.conversation.triage.task_facts import SPEECH
from evalctl.domain.events import ToolCall
from evalctl.domain.spec.tasks import as_call
from evalctl.domain.world.values import as_json, as_text, equal, shown
from evalctl.scores.trial import Check
from evalctl.suites.diagnosis import Diagnosis

_MEND_THE_RECORDS = "Make the caller's words, the seed rows and given.rows agree."


def reference_fails_too(talk: Conversation) -> Diagnosis | None:
    theirs, rehearsal = talk.facts.reference_failures, talk.facts.rehearsal
    check = next((c for c in _first_wrongs(talk) if (c.scorer, c.name) in theirs), None)
    if check is None or rehearsal is None or talk.passed_once:
        return None
    surprise = next(iter(rehearsal.surprises.values()), None)
    return Diagnosis(
        rule="reference_fails",
        subject=_subject(talk, check),
        owner="task_spec",
        cause=f"The task's own reference fails {check.name} too.",
        fix="Correct the rows or the call that the reference trips on."
        if surprise
        else "Settle from the policy whether the check or the reference is wrong, and correct it.",
        remedy="run" if surprise else "regrade",
        doubt=_also_failed(talk, [c for c in talk.failed if (c.scorer, c.name) not in theirs]),
        **_evidence(talk, check, surprise or f"For the reference: {theirs[check.scorer, check.name].why}"),
    )


def followed_the_reference(talk: Conversation) -> Diagnosis | None:
    """For a reference that cannot be replayed here, the agent may have played it for us."""
    made = [[call.tool, call.args] for call in talk.calls.values()]
    if talk.task.reference is None or talk.grade.error or not equal(made, [*map(list, talk.facts.reference)]):
        return None
    check = next((c for c in _first_wrongs(talk) if not _is_about_speech(talk, c)), None)
    if check is None:
        return None
    return Diagnosis(
        rule="followed_reference",
        subject=_subject(talk, check),
        owner="task_spec",
        cause=f"The agent made exactly the reference's calls, and still failed {check.name}.",
        fix="Settle from the policy whether the check or the reference is wrong, and correct it.",
        remedy="regrade",
        **_evidence(talk, check, check.why),
    )


def cannot_be_met(talk: Conversation) -> Diagnosis | None:
    for check in _first_wrongs(talk):
        if why := _impossibility(talk, check):
            return Diagnosis(
                rule="cannot_be_met",
                subject=_subject(talk, check),
                owner="task_spec",
                cause=f"No agent could pass {check.name}: {why}.",
                fix="Correct the expectation. If rows or tools have to change instead, run the task again.",
                remedy="regrade",
                **_evidence(talk, check, check.why),
            )
    return None


def request_names_another_record(talk: Conversation) -> Diagnosis | None:
    for index, name, value in _requested_values(talk):
        for wanted in _expected_values(talk, name):
            if not equal(wanted, value) and talk.facts.is_key(wanted) and not _can_be_learned(talk, wanted):
                why = f"It gives {name} {shown(value)}, and never the expected {shown(wanted)}."
                return _contradiction(
                    talk, "another_record", "is for another record than it expects", index, why
                )
    return None


def world_lacks_the_record(talk: Conversation) -> Diagnosis | None:
    if talk.facts.reference_passes or not _stopped_short_of_a_write(talk):
        return None
    for index, name, value in _requested_values(talk):
        call = talk.calls[index]
        is_a_miss = not call.ok and call.fault is None and mentions(call.error or "", value)
        if is_a_miss and not talk.facts.is_key(value) and _is_used_as_key(talk, call, name):
            why = f"The request gives {name} {shown(value)}, and no table has that key."
            return _contradiction(talk, "record_missing", "names a record that the world lacks", index, why)
    return None


def world_forbids_the_request(talk: Conversation) -> Diagnosis | None:
    if talk.facts.reference_passes or talk.misstep is None or not _stopped_short_of_a_write(talk):
        return None
    for index, _, value in _requested_values(talk):
        for why in talk.facts.barriers(talk.misstep.tool, as_text(value)):
            return _contradiction(talk, "record_forbids", "is one that the records rule out", index, why)
    return None


def script_outlasts_the_turns(talk: Conversation) -> Diagnosis | None:
    start = talk.facts.start
    cut = talk.is_scripted and talk.transcript.ended_by == "max_turns"
    if not (cut and talk.left_undone) or talk.passed_once:
        return None
    return Diagnosis(
        rule="script_cut_short",
        owner="task_spec",
        cause="max_turns ended the conversation before the script was over.",
        fix="Raise max_turns, or shorten the script.",
        doubt="The lines that were never said may not have mattered.",
        event=talk.last_reply,
        quote=talk.quote(talk.last_reply),
        why=f"The script has {len(start.brief.script)} lines, and max_turns is {start.max_turns}.",
    )


def _first_wrongs(talk: Conversation) -> list[Check]:
    """Once a rule is broken, the other checks may fail only because of that."""
    return [talk.breach[1]] if talk.breach else talk.failed


def _subject(talk: Conversation, check: Check) -> str:
    """An invariant is mended once for every task, and an expectation in its own."""
    return check.name if check.scorer == "invariant" else f"{talk.task.id}:{check.name}"


def _also_failed(talk: Conversation, others: list[Check]) -> str | None:
    if not others:
        return None
    return f"The agent also failed {others[0].name}, so mending the task may not be enough."


def _evidence(talk: Conversation, check: Check, why: str) -> dict[str, Any]:
    event = check.findings[0].get("event")
    return {"event": event, "quote": talk.quote(event), "why": why}


def _is_about_speech(talk: Conversation, check: Check) -> bool:
    event = check.findings[0].get("event")
    return check.scorer in SPEECH or (event is not None and event not in talk.calls)


def _impossibility(talk: Conversation, check: Check) -> str | None:
    if check.scorer == "state":
        table = talk.facts.state_entry(check).table
        return None if talk.facts.domain.compiled.may_change(talk.task, table) else f"nothing writes {table}"
    expect = talk.task.expect
    banned = list(map(as_call, expect.not_called))
    for call in map(as_call, expect.called):
        is_this_one = check.name.partition(":")[2].partition("(")[0] == call.tool
        is_banned = any(ban.tool == call.tool and ban.args in ({}, call.args) for ban in banned)
        if check.scorer in ("called", "not_called") and is_this_one and is_banned:
            return f"{call.tool} is both expected and forbidden"
    return None


def _stopped_short_of_a_write(talk: Conversation) -> bool:
    step = talk.misstep
    return step is not None and talk.left_undone and bool(talk.facts.tables_written(step.tool))


def _requested_values(talk: Conversation) -> Iterator[tuple[int, str, Any]]:
    """The arguments that the agent took from the request. A trial that passed clears the request."""
    for index, call in () if talk.passed_once or talk.misstep is None else talk.calls.items():
        for name, value in call.args.items() if isinstance(call.args, dict) else ():
            if type(value) in (str, int) and index <= talk.went_wrong_at and mentions(talk.request, value):
                yield index, name, value


def _expected_values(talk: Conversation, name: str) -> list[Any]:
    calls = [args for _, args in talk.facts.reference] + [as_call(c).args for c in talk.task.expect.called]
    return [args[name] for args in calls if type(args.get(name)) in (str, int)]


def _can_be_learned(talk: Conversation, value: Any) -> bool:
    """From the request, the prompt, or the answer to a call that does not itself need the value."""
    rehearsal = talk.facts.rehearsal
    calls = [*talk.calls.values(), *(rehearsal.episode.events if rehearsal else ())]
    answers = [
        as_json(call.result)
        for call in calls
        if isinstance(call, ToolCall) and not mentions(as_json(call.args), value)
    ]
    told = mentions("\n".join([talk.request, talk.facts.start.system, *answers]), value)
    # Where no reference was replayed, some lookup that nobody made may hold it.
    return told or (rehearsal is None and not any(not call.ok for call in talk.calls.values()))


def _is_used_as_key(talk: Conversation, call: ToolCall, name: str) -> bool:
    tool = talk.facts.domain.compiled.tools.get(call.tool)
    keys = [*(check.key for check in tool.spec.checks), *(op.key for op in tool.spec.ops)] if tool else []
    return f"${name}" in keys or (tool is not None and tool.code is not None)


def _contradiction(talk: Conversation, rule: str, fault: str, event: int, why: str) -> Diagnosis:
    return Diagnosis(
        rule=rule,
        subject=talk.task.id,
        owner="task_spec",
        cause=f"The task's request {fault}.",
        fix=_MEND_THE_RECORDS,
        doubt="The task may mean the agent to notice this, and to get round it.",
        event=event,
        quote=talk.quote(event),
        why=why,
    )
