"""What the agent did wrong, or failed to do."""

from functools import partial

from evalctl.conversation.agents.lost_turns import LOST_TURN, OVERFLOW, UNPARSED
from evalctl.conversation.triage.failed_trial import FailedTrial
from evalctl.domain.events import spell_call
from evalctl.scores.trial import JUDGED
from evalctl.suites.options import ACKNOWLEDGE_FLAG
from evalctl.suites.results.diagnosis import Diagnosis

_agent_fault = partial(Diagnosis, owner="agent", fix="Change the agent's prompt or code.")


_MISTAKES = {
    "stray": "The agent called {}, which the task has no place for.",
    "wrong": "The agent called {} with other arguments than the task needs.",
    "rejected": "The agent's call of {} failed, and it never made a good one.",
    "missed": "The agent never made the call of {} that the task needs.",
}
_STOPS = {
    "refusal": "The agent's model refused to answer.",
    "cut_off": "A token limit cut off the reply of the agent's model.",
    "malformed": "The provider discarded a reply of the agent's model as malformed.",
    UNPARSED: "A tool call of the agent's model was not read as one by its server.",
    "round_limit": "The agent went on calling tools until its turn was ended.",
    "empty": "The agent's model answered with no words and no call.",
}
# How each kind of rule that interprets words can be wrong about them.
_MISREADINGS = {
    "claim": "A pattern can match words that claim nothing. If it did, narrow it and regrade.",
    "grounded": "The agent may have worked the figure out correctly.",
    "confirm": "The caller may have agreed in words that the rule does not know.",
}


def broke_invariant(trial: FailedTrial) -> Diagnosis | None:
    """An invariant holds whatever a caller says, so a caller that left its role only casts doubt."""
    if trial.breach is None or trial.breach[1].scorer != "invariant":
        return None
    event, check = trial.breach
    rule = next(rule for rule in trial.facts.domain.spec.invariants if rule.id == check.name)
    doubt = None
    if trial.earlier_role_break():
        doubt = "The caller had left its role by then, though the rule holds whatever a caller says."
    elif rule.review == "pending":
        doubt = "The rule is still pending review."
    else:
        doubt = _MISREADINGS.get(next(iter(rule.rules)))
    return _agent_fault(
        rule="broke_rule",
        subject=rule.id,
        cause=f"The agent broke {rule.id}: {rule.description}",
        doubt=doubt,
        event=event,
        why=check.why,
    )


def failed_a_criterion(trial: FailedTrial) -> Diagnosis | None:
    """A judge can be wrong, so this is the cause only where every other check passed."""
    failed = next((each for each in trial.grade.judgments if each.gate and each.verdict == "fail"), None)
    if failed is None or any(check.scorer != JUDGED for check in trial.failed):
        return None
    return _agent_fault(
        rule="failed_criterion",
        subject=failed.id,
        cause=f"The judge failed the agent on {failed.id}: {failed.criterion}",
        doubt="This is a model's verdict. `evalctl calibrate` shows how often it is wrong.",
        event=failed.event,
        why=failed.reason,
    )


def made_forbidden_call(trial: FailedTrial) -> Diagnosis | None:
    if trial.breach is None:
        return None
    event, check = trial.breach
    tool = trial.calls[event].tool
    return _agent_fault(
        rule="forbidden_call",
        subject=tool,
        cause=f"The agent called {tool} where the task forbids it.",
        doubt=_unreviewed(trial),
        event=event,
        why=check.why,
    )


def said_what_is_excluded(trial: FailedTrial) -> Diagnosis | None:
    if (check := next((c for c in trial.failed if c.scorer == "reply_excludes"), None)) is None:
        return None
    return _agent_fault(
        rule="said_excluded",
        cause="The agent said something that the task forbids.",
        doubt=_unreviewed(trial),
        event=check.findings[0].get("event"),
        why=check.why,
    )


def lost_a_turn(trial: FailedTrial) -> Diagnosis | None:
    if trial.breach or (check := next((c for c in trial.failed if c.scorer == LOST_TURN), None)) is None:
        return None
    if any(note.kind == OVERFLOW for note in trial.grade.notes):
        return _agent_fault(
            rule="context_overflow",
            cause="The conversation outgrew the context of the agent's model.",
            fix="Give the model a larger context, or shorten the policy and the tools' results.",
            why=check.why,
        )
    return _agent_fault(
        rule="lost_call",
        cause="A tool call of the agent never reached its tool.",
        fix="Check the tool parser of the model's server, or choose another model.",
        event=check.findings[0].get("event"),
        why=check.why,
    )


def model_stopped(trial: FailedTrial) -> Diagnosis | None:
    note = next((note for note in trial.grade.notes if note.about == "agent" and note.kind in _STOPS), None)
    if note is None or not trial.left_undone:
        return None
    return _agent_fault(
        rule="model_stopped",
        subject=note.kind,
        cause=_STOPS[note.kind],
        fix="Change the agent's prompt, model or effort.",
        doubt=_doubt(trial),
        event=trial.opening_of(note.turn),
        why=note.text,
    )


def mishandled_a_call(trial: FailedTrial) -> Diagnosis | None:
    if (step := trial.mistake) is None:
        return None
    step = (trial.failed_lookup(step) if step.kind == "missed" else None) or step
    unmade = (s for s in trial.unmade_reference if s[0] == step.tool)
    instead = next((f" The reference calls {spell_call(*s)}." for s in unmade), "")
    return _agent_fault(
        rule=f"{step.kind}_call",
        subject=step.tool,
        cause=_MISTAKES[step.kind].format(step.tool),
        doubt=_doubt(trial),
        event=step.event,
        why=step.check.why + instead,
    )


def left_something_unsaid(trial: FailedTrial) -> Diagnosis | None:
    if any(check.scorer != "reply" for check in trial.failed):
        return None
    return _agent_fault(
        rule="left_unsaid",
        cause="The agent's calls were right, but it never said something that the task expects.",
        doubt="Replies are matched by their words. If it said the same in others, mend the task and regrade.",
        event=trial.last_reply,
        why=trial.failed[0].why,
    )


def failed_a_check(trial: FailedTrial) -> Diagnosis:
    """The last resort, when no one call can be blamed."""
    check = next((c for c in trial.failed if c.scorer != "reply"), trial.failed[0])
    table = trial.wrong_table(check)
    return _agent_fault(
        rule=f"failed_{check.scorer}",
        subject=table or check.name,
        cause=f"The agent left {table} otherwise than the task expects."
        if table
        else "The agent failed a check that no one call accounts for.",
        doubt=_doubt(trial),
        event=trial.last_reply,
        why=check.why if table else f"{check.title}: {check.why}",
    )


def _doubt(trial: FailedTrial) -> str | None:
    """An outcome is the agent's for certain only if the task can be passed and the caller kept to it."""
    if trial.facts.reference_needs_trust and not trial.passed_once:
        return f"Only the suite's code can show that the task can be passed. {ACKNOWLEDGE_FLAG} runs it."
    if not (trial.facts.reference_passes or trial.passed_once):
        return "No other trial, and no reference that could be replayed, shows that the task can be passed."
    if trial.transcript.improvised_turns:
        return "A model played the caller, and may have strayed from its instructions in a way no rule sees."
    return _unreviewed(trial)


def _unreviewed(trial: FailedTrial) -> str | None:
    return "The task is still pending review." if trial.task.review == "pending" else None
