"""What the agent did wrong, or failed to do."""

from evalctl.conversation.triage.conversation import Conversation
from evalctl.domain.grading.call_log import spell_call
from evalctl.suites.diagnosis import Diagnosis

_FIX = "Change the agent's prompt or code."

_MISSTEPS = {
    "stray": "The agent called {}, which the task has no place for.",
    "wrong": "The agent called {} with other arguments than the task needs.",
    "rejected": "The agent's call of {} failed, and it never made a good one.",
    "missed": "The agent never made the call of {} that the task needs.",
}
_STOPS = {
    "refusal": "The agent's model refused to answer.",
    "cut_off": "A token limit cut off the reply of the agent's model.",
    "malformed": "The provider discarded a reply of the agent's model as malformed.",
    "round_limit": "The agent went on calling tools until its turn was ended.",
}


def broke_invariant(talk: Conversation) -> Diagnosis | None:
    """An invariant holds whatever a caller says, so a slip of the caller's only casts doubt."""
    if talk.breach is None or talk.breach[1].scorer != "invariant":
        return None
    event, check = talk.breach
    rule = next(rule for rule in talk.facts.domain.spec.invariants if rule.id == check.name)
    doubt = None
    if talk.earlier_slip():
        doubt = "The caller had left its role by then, though the rule holds whatever a caller says."
    elif rule.review == "pending":
        doubt = "The rule is still pending review."
    return Diagnosis(
        rule="broke_rule",
        subject=rule.id,
        owner="agent",
        cause=f"The agent broke {rule.id}: {rule.description}",
        fix=_FIX,
        doubt=doubt,
        event=event,
        quote=talk.quote(event),
        why=check.why,
    )


def made_forbidden_call(talk: Conversation) -> Diagnosis | None:
    if talk.breach is None:
        return None
    event, check = talk.breach
    tool = talk.calls[event].tool
    return Diagnosis(
        rule="forbidden_call",
        subject=tool,
        owner="agent",
        cause=f"The agent called {tool} where the task forbids it.",
        fix=_FIX,
        doubt=_unreviewed(talk),
        event=event,
        quote=talk.quote(event),
        why=check.why,
    )


def model_stopped(talk: Conversation) -> Diagnosis | None:
    note = next((note for note in talk.grade.notes if note.about == "agent" and note.kind in _STOPS), None)
    if note is None or not talk.left_undone:
        return None
    event = talk.opening_of(note.turn)
    return Diagnosis(
        rule="model_stopped",
        subject=note.kind,
        owner="agent",
        cause=_STOPS[note.kind],
        fix="Change the agent's prompt, model or effort.",
        doubt=_doubt(talk),
        event=event,
        quote=talk.quote(event),
        why=note.text,
    )


def went_astray(talk: Conversation) -> Diagnosis | None:
    if (step := talk.misstep) is None:
        return None
    step = (talk.failed_lookup(step) if step.kind == "missed" else None) or step
    made = [[call.tool, call.args] for call in talk.calls.values() if call.ok]
    unmade = (s for s in talk.facts.reference if s[0] == step.tool and [*s] not in made)
    instead = next((f" The reference calls {spell_call(*s)}." for s in unmade), "")
    return Diagnosis(
        rule=f"{step.kind}_call",
        subject=step.tool,
        owner="agent",
        cause=_MISSTEPS[step.kind].format(step.tool),
        fix=_FIX,
        doubt=_doubt(talk),
        event=step.event,
        quote=talk.quote(step.event),
        why=step.check.why + instead,
    )


def left_something_unsaid(talk: Conversation) -> Diagnosis | None:
    if any(check.scorer != "reply" for check in talk.failed):
        return None
    return Diagnosis(
        rule="left_unsaid",
        owner="agent",
        cause="The agent's calls were right, but it never said something that the task expects.",
        fix=_FIX,
        doubt="Replies are matched by their words. If it said the same in others, mend the task and regrade.",
        event=talk.last_reply,
        quote=talk.quote(talk.last_reply),
        why=talk.failed[0].why,
    )


def failed_a_check(talk: Conversation) -> Diagnosis:
    """The last resort, when no one call can be blamed."""
    check = next((c for c in talk.failed if c.scorer != "reply"), talk.failed[0])
    subject = talk.facts.state_entry(check).table if check.scorer == "state" else check.name
    causes = {"state": f"The agent left {subject} otherwise than the task expects."}
    return Diagnosis(
        rule=f"failed_{check.scorer}",
        subject=subject,
        owner="agent",
        cause=causes.get(check.scorer, f"The agent failed {subject}."),
        fix=_FIX,
        doubt=_doubt(talk),
        event=talk.last_reply,
        quote=talk.quote(talk.last_reply),
        why=check.why,
    )


def _doubt(talk: Conversation) -> str | None:
    """An outcome is the agent's for certain only if the task can be passed and the caller kept to it."""
    if not (talk.facts.reference_passes or talk.passed_once):
        return "No other trial, and no reference that could be replayed, shows that the task can be passed."
    if talk.transcript.improvised_turns:
        return "A model played the caller, and may have strayed from its instructions in a way no rule sees."
    return _unreviewed(talk)


def _unreviewed(talk: Conversation) -> str | None:
    return "The task is still pending review." if talk.task.review == "pending" else None
