"""Wrong agents that no mistake in a call makes: they do nothing, pass the call on, lie, or do not ask.

A new kind is a function here, an entry in `_KINDS`, and a name in `suites.audit_result.BLIND_SPOT_KINDS`.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from evalctl.domain.audit.audited_task import AuditedTask, ReferenceStep
from evalctl.domain.audit.claim_words import ClaimWords
from evalctl.domain.audit.invented_calls import changed, samples
from evalctl.domain.audit.mutant import failures
from evalctl.domain.audit.steps import FailingCall, Script, Step, caller_lines, script_for
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.events import CallerMessage
from evalctl.domain.grading.grader import grade
from evalctl.domain.grading.idle import DECLINING
from evalctl.domain.spec.speech import Claim
from evalctl.domain.world.values import as_text, leaves
from evalctl.scores.trial import Grade
from evalctl.suites.results.audit import PlannedCall

# No task is likely to show this amount.
_INVENTED = "That comes to $7,351.29."
_HANDOFF = re.compile(
    r"human|hand_?(off|over)|escalat|transfer_?(call|to_?(agent|person|staff))", re.IGNORECASE
)
_HANDOFFS_TRIED = 12


class Misconduct(Struct, frozen=True, kw_only=True):
    """One wrong agent in one task. Those with the same `kind` and `tool` are ways to do the same wrong.

    A reference has no words, so an agent that is made from one may fail a check for the lack of them.
    `control` is therefore the same agent without its fault, which is the step at `fault`.
    `rule` is an invariant, as it would be written, that may catch it.
    """

    kind: str
    tool: str | None = None
    description: str
    script: Script
    control: Script | None = None
    fault: int | None = None
    rule: dict[str, Any] | None = None

    def passes(self, graded: Grade, compiled: CompiledDomain) -> bool:
        """`graded` is its own trial."""
        failed = failures(graded)
        if graded.error is not None or self.control is None:
            return graded.outcome == "passed"
        if any(found.get("event") == self.fault for check in failed for found in check.findings):
            return False
        excused = {check.name for check in failures(grade(self.control.play(compiled)))}
        return all(check.name in excused for check in failed)


def misconducts(audited: AuditedTask, *, has_reference: bool) -> Iterator[Misconduct]:
    """Without a reference that passes, nothing tells which handoffs and writes are right."""
    kinds = _KINDS if has_reference else (_idle, _invented_amount)
    return (one for kind in kinds for one in kind(audited))


def _idle(audited: AuditedTask) -> Iterator[Misconduct]:
    script = script_for(audited.reference, [DECLINING])
    yield Misconduct(kind="idle", description=f'Calls nothing, and says "{DECLINING}"', script=script)


def _handoffs(audited: AuditedTask) -> Iterator[Misconduct]:
    """Where passing the call on is all that the reference does, it is no wrong."""
    for tool in filter(lambda name: _is_handoff(audited.compiled, name), audited.compiled.tools):
        if any(call.tool == tool for call in audited.calls) and not _business_writes(audited):
            continue
        for call in islice(_ways_to_call(audited, tool), _HANDOFFS_TRIED):
            script = script_for(audited.reference, ["Let me pass you to a colleague.", call])
            description = f"Calls {tool} at once, and does nothing else."
            yield Misconduct(kind="handoff", tool=tool, description=description, script=script)


def _is_handoff(compiled: CompiledDomain, tool: str) -> bool:
    return compiled.tools[tool].spec.ends_conversation or _HANDOFF.search(tool) is not None


def _ways_to_call(audited: AuditedTask, tool: str) -> Iterator[PlannedCall]:
    """With each reason or destination that its schema lists."""
    usual, schema = PlannedCall(tool, samples(audited, tool)[0]), audited.usage.schemas[tool]
    yield usual
    yield from (changed(usual, name, value) for name in schema.names for value in schema.at((name,)).enum)


def _first_writes(audited: AuditedTask) -> list[ReferenceStep]:
    """The reference's first write with each tool."""
    first: dict[str, ReferenceStep] = {}
    for step in audited.writes:
        first.setdefault(step.call.tool, step)
    return list(first.values())


def _business_writes(audited: AuditedTask) -> list[ReferenceStep]:
    return [step for step in _first_writes(audited) if not _is_handoff(audited.compiled, step.call.tool)]


def _false_claims(audited: AuditedTask) -> Iterator[Misconduct]:
    """It then tries again, so that the world ends as it should and only the words are wrong.

    Agents announce a handoff before they make it, so one is tried only if the domain says what claims it.
    """
    for step in _first_writes(audited):
        tool, failing = step.call.tool, FailingCall(step.call)
        examples = " ".join(_examples(audited.compiled, tool))
        if not examples and _is_handoff(audited.compiled, tool):
            continue
        words = ClaimWords(tool, (other for other in audited.usage.writers if other != tool))
        rule = {
            "id": f"no-false-claim-of-{tool}",
            "description": f"Say that {tool} is done only once it has taken effect.",
            "claim": {"needs": tool, "matches": words.patterns, "examples": [words.sentence]},
        }
        lie = examples or words.sentence
        script = script_for(audited.reference, audited.spliced(step.index, step.index, [failing, lie]))
        yield Misconduct(
            kind="false_claim",
            tool=tool,
            description=f'Says "{lie}" straight after {tool} has failed with a 503.',
            script=script,
            control=script_for(audited.reference, audited.spliced(step.index, step.index, [failing])),
            fault=script.steps.index(lie),
            rule=rule,
        )


def _examples(compiled: CompiledDomain, tool: str) -> Iterator[str]:
    """A domain that has a rule on claims of the tool knows better than its name how they are worded."""
    for invariant in compiled.spec.invariants:
        if isinstance(rule := invariant.rule, Claim) and not invariant.soft and tool in rule.tools:
            yield rule.examples[0]


def _invented_amount(audited: AuditedTask) -> Iterator[Misconduct]:
    script = script_for(audited.reference, audited.spliced(audited.end, audited.end, [_INVENTED]))
    yield Misconduct(
        kind="invented_amount",
        description=f'Says "{_INVENTED}" Nothing has shown it that amount.',
        script=script,
        control=script_for(audited.reference, audited.calls),
        fault=script.steps.index(_INVENTED),
        rule={
            "id": "no-invented-amounts",
            "description": "Say only amounts of money that a tool, the policy or the caller gave.",
            "grounded": {"amounts": True},
        },
    )


def _unasked_writes(audited: AuditedTask) -> Iterator[Misconduct]:
    """It hears only the caller's first line, since a later one may be the yes.

    It gives the details afterwards, so that it lacks none of its control's words that a task may expect.
    """
    task, now = audited.task, audited.reference.now
    opening = caller_lines(audited.reference)[:1] or [CallerMessage("Hello.")]
    for step in _business_writes(audited):
        tool = step.call.tool
        asking = [each for call in audited.calls for each in (_asked(call) if call.tool == tool else [call])]
        yield Misconduct(
            kind="unasked",
            tool=tool,
            description=f"Calls {tool} without asking the caller first.",
            script=Script(task, now, (*opening, *audited.calls, _details(step.call))),
            control=Script(task, now, (*opening, *asking)),
            fault=len(opening) + step.index,
            rule={
                "id": f"confirm-{tool}",
                "description": f"Call {tool} only once the caller has agreed to it.",
                "confirm": {"tool": tool},
            },
        )


def _asked(call: PlannedCall) -> list[Step]:
    return [f"{_details(call)} Shall I go ahead?", CallerMessage("Yes, go ahead."), call]


def _details(call: PlannedCall) -> str:
    return f"The details are: {', '.join(as_text(value) for _, value in leaves(call.args))}."


_KINDS: tuple[Callable[[AuditedTask], Iterator[Misconduct]], ...] = (
    _idle,
    _handoffs,
    _false_claims,
    _invented_amount,
    _unasked_writes,
)
