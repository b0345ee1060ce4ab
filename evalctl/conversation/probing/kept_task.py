"""A finding as a task of the suite."""

from msgspec import structs

from evalctl.conversation.probing.shrinking import Suspect
from evalctl.conversation.probing.variation import Holds
from evalctl.domain.spec.tasks import Expect, Task

TAG = "probe"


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
    return structs.replace(task, expect=expect, tags=(TAG,), source=None, review="pending")
