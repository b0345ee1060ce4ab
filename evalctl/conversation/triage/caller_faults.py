"""Evidence that the simulated caller kept the agent from passing."""

import re
from functools import partial

from evalctl.conversation.callers.notes import open_question
from evalctl.conversation.triage.failed_trial import FailedTrial, mentions
from evalctl.domain.events import CallerMessage, ToolCall
from evalctl.domain.world.values import as_json, as_text, shown
from evalctl.suites.results.diagnosis import Diagnosis

_caller_fault = partial(Diagnosis, owner="simulated_user")

_SAY_WHEN_TO_STOP = "Say in the task's instructions when the caller may stop, or choose a stronger --user."
# Any other question may be for a go-ahead, which only the caller can give.
_ASKS_FOR_A_FACT = re.compile(r"\b(what|which|who|when|where|provide|tell me|give me)\b", re.IGNORECASE)
_WORDS_IN_A_FACT = 3


def left_its_role(trial: FailedTrial) -> Diagnosis | None:
    if (role_break := trial.earlier_role_break()) is None:
        return None
    event, note = role_break
    return _caller_fault(
        rule="left_its_role",
        subject=note.kind,
        cause="The caller stepped out of its role before the trial went wrong.",
        fix="Reword the task's instructions, or choose a stronger --user.",
        doubt="The agent might have failed with a flawless caller too.",
        event=event,
        why=note.text,
    )


def made_up_a_fact(trial: FailedTrial) -> Diagnosis | None:
    """An id or the like, which a model caller supplied and the agent's call then went wrong on."""
    for index, call in trial.calls.items() if trial.mistake else ():
        is_telling = not call.ok and call.fault is None if trial.left_undone else index == trial.went_wrong_at
        for value in call.args.values() if is_telling and isinstance(call.args, dict) else ():
            if (event := _invented_at(trial, value)) is not None and event < index:
                return _caller_fault(
                    rule="made_up_a_fact",
                    subject=trial.task.id,
                    cause="The caller gave a fact that is not in its instructions, and the agent used it.",
                    fix="Add the right value to the task's instructions.",
                    doubt="The instructions may give the same fact in another form.",
                    event=event,
                    why=f"Its instructions lack {shown(value)}, which led to {trial.quote(index)}.",
                )
    return None


def hung_up_on_a_question(trial: FailedTrial) -> Diagnosis | None:
    note = next((note for note in trial.grade.notes if note.kind == "stopped_early"), None)
    if note is None or not trial.left_undone:
        return None
    return _caller_fault(
        rule="hung_up",
        cause="The caller hung up while the agent was waiting for an answer.",
        fix=_SAY_WHEN_TO_STOP,
        doubt="The agent might have failed even with an answer.",
        event=trial.last_reply,
        why=note.text,
    )


def left_a_question_open(trial: FailedTrial) -> Diagnosis | None:
    """The caller had said its last line, and the agent answered that with a question."""
    stopped_short = trial.transcript.ended_by == "caller" and trial.left_undone
    question = open_question(trial.events) if stopped_short else None
    if question is None or (trial.is_scripted and trial.passed_once):  # The same lines were enough then.
        return None
    if _ASKS_FOR_A_FACT.search(question) and _had_every_fact(trial):
        return None
    return _caller_fault(
        rule="script_ran_out" if trial.is_scripted else "left_early",
        cause="The script ran out while the agent was still asking something."
        if trial.is_scripted
        else "The caller said its last line while the agent still had a question.",
        fix="Add the answer to the task's `user.answers` or script, or let a model play the caller."
        if trial.is_scripted
        else _SAY_WHEN_TO_STOP,
        doubt="The agent may be asking for what it was already told, or does not need.",
        event=trial.last_reply,
        why=(trial.mistake.check if trial.mistake else trial.failed[0]).why,
    )


def _had_every_fact(trial: FailedTrial) -> bool:
    """Whether the reference gets by on what the caller had said, the prompt and its own lookups."""
    facts = trial.facts
    if facts.reference_run is None or not facts.reference_passes:
        return False
    known = [facts.start.system, as_json(facts.choices)]
    known += [event.text for event in trial.events if isinstance(event, CallerMessage)]
    for call in facts.reference_run.episode.events:
        assert isinstance(call, ToolCall)
        # Longer text is the agent's own wording, such as a summary.
        needed = [value for value in call.args.values() if len(as_text(value).split()) <= _WORDS_IN_A_FACT]
        if not all(mentions("\n".join(known), value) for value in needed):
            return False
        known.append(as_json(call.result))
    return True


def _invented_at(trial: FailedTrial, value: object) -> int | None:
    """The caller's line that first held the value, unless someone had given it to the caller."""
    is_a_fact = isinstance(value, str) and any(map(str.isdigit, value)) and len(value.split()) == 1
    if trial.is_scripted or not is_a_fact or mentions(trial.request, value):
        return None
    for index, event in enumerate(trial.events):
        if mentions(as_json(event.result) if isinstance(event, ToolCall) else event.text, value):
            return index if isinstance(event, CallerMessage) else None
    return None
