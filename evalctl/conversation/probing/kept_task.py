"""A finding as a task of the suite."""

from msgspec import structs

from evalctl.conversation.probing.shrinking import Suspect
from evalctl.conversation.probing.variant import Variant
from evalctl.conversation.probing.variation import Holds
from evalctl.domain.episode import Episode
from evalctl.domain.grading.grader import grade, noop_passes
from evalctl.domain.grading.idle import SOME_CALL
from evalctl.domain.grading.reference import play_reference
from evalctl.domain.lint import reference_flaws
from evalctl.domain.spec.tasks import PROBE_TAG, CountRange, Expect, Task


def kept_task(finding: Suspect) -> Task:
    """It allows the handoffs that the oracle would have excused, so that it passes any right agent."""
    variant = finding.variant
    task, expect = variant.task, variant.task.expect
    if variant.holds in (Holds.STATE, Holds.ALL_OR_HANDOFF):
        used = {call.tool for call in variant.passed.calls if call.took_effect}
        if handoffs := [Expect(called=(tool,)) for tool in sorted(variant.survey.handoffs - used)]:
            once = tuple(variant.edit.unrepeatable.values())
            own = structs.replace(
                expect, assertions=expect.assertions[: len(expect.assertions) - len(once)], open_outcome=False
            )
            alternatives = (own, *handoffs) if own != Expect() else ()
            expect = Expect(assertions=once, open_outcome=expect.open_outcome, any_of=alternatives)
    elif variant.holds < Holds.STATE and variant.leaves_work_due:
        expect = _with_work_due(variant)
    kept = structs.replace(task, expect=expect, tags=(PROBE_TAG,), source=None, review="pending")
    if variant.needs_a_call and noop_passes(variant.survey.domain, kept):
        expect = structs.replace(expect, assertions=(*expect.assertions, SOME_CALL), open_outcome=False)
    return structs.replace(kept, expect=expect)


def _with_work_due(variant: Variant) -> Expect:
    """Adds what the original task says must be done, without its limits on doing more."""
    task, original = variant.task, variant.passed.task.expect
    compiled, now = variant.survey.compiled, variant.passed.transcript.now

    def is_due(part: Expect) -> bool:
        """Whether the reference meets it, and an agent that does nothing fails it."""
        alone = structs.replace(task, expect=part)
        is_met = not any(reference_flaws(play_reference(compiled, alone, now)))
        return is_met and grade(Episode(compiled, alone, now)).outcome == "failed"

    rows = (
        structs.replace(entry, count=CountRange(min=entry.counts.min)) if entry.key is None else entry
        for entry in original.state
    )
    state = tuple(entry for entry in rows if is_due(Expect(state=(entry,))))
    called = tuple(entry for entry in original.called if is_due(Expect(called=(entry,))))
    return structs.replace(task.expect, state=state, called=called, open_outcome=not (state or called))
