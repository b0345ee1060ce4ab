"""Mutants, and how one is played to decide whether it is a mistake and whether it is caught."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from evalctl.domain.audit.allowed_ranges import within_range
from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.steps import Script, Step, script_for
from evalctl.domain.episode import Episode
from evalctl.domain.events import ToolCall
from evalctl.domain.grading.grader import grade
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import same
from evalctl.scores.trial import Check, Grade
from evalctl.suites.results.audit import PlannedCall

# A `right` variant is a correct agent. A `void` one is neither right nor wrong, so it proves nothing.
MutantOutcome = Literal["caught", "survived", "right", "void"]


class Variant(Struct, frozen=True):
    """One way to make a mutant's mistake: all the steps that the wrong agent takes.

    `wrong` is the step that must take effect, and `omitted` the reference's call that is not made.

    `may_fit` says that this call could be as right as the reference, if the task states a range for it.
    """

    description: str
    steps: tuple[Step, ...]
    wrong: PlannedCall | None = None
    omitted: PlannedCall | None = None
    may_fit: bool = False


class Mutant(Struct, frozen=True):
    """One mistake, such as a wrong amount. Its variants are ways to make it.

    It survives if any variant does, so one that trips over an unrelated rule hides no hole.
    `name` tells it from the task's others of its kind. It holds no value and no position in a file, which
    keeps ids stable. With `against`, it is a mistake only where it breaks one of those invariants.
    """

    kind: str
    name: str
    variants: Iterable[Variant]
    against: frozenset[str] | None = None


class RowGap(Struct, frozen=True):
    """A row that two agents leave differently. None stands for no row."""

    table: str
    key: str
    start: Row | None
    reference: Row | None
    mutant: Row | None


class MutantTrial(Struct, frozen=True):
    """A variant that has been played and graded.

    `broke` holds the ids of invariants, soft ones included. `failed` are the checks that fail it.
    """

    variant: Variant
    script: Script
    episode: Episode
    gaps: list[RowGap]
    broke: frozenset[str]
    failed: list[Check]
    outcome: MutantOutcome


def failures(graded: Grade) -> list[Check]:
    """Reply checks are left aside, since a wrong agent can say all that a right one would."""
    return [check for check in graded.checks if check.fails and check.scorer != "reply"]


def broken_rules(graded: Grade) -> frozenset[str]:
    return frozenset(check.name for check in graded.checks if check.scorer == "invariant" and not check.ok)


def play(audited: AuditedTask, mutant: Mutant, variant: Variant) -> MutantTrial:
    script = script_for(audited.reference, variant.steps, calls_only=True)
    episode = script.play(audited.compiled)
    took_effect = _took_effect(variant, script, episode)
    graded, gaps = grade(episode), row_gaps(audited, episode)
    failed = failures(graded)
    outcome: MutantOutcome
    if mutant.against is not None:
        outcome = (
            "caught" if any(c.scorer == "invariant" and c.id in mutant.against for c in failed) else "void"
        )
    elif any(check.scorer in ("invariant", "not_called") for check in failed):
        outcome = "caught"
    elif graded.error is not None or not gaps or not took_effect:
        outcome = "void" if graded.error or gaps or failed else "right"
    elif failed:
        outcome = "caught"
    else:
        outcome = "right" if variant.may_fit and _fits(variant, episode, audited.reference) else "survived"
    return MutantTrial(variant, script, episode, gaps, broken_rules(graded), failed, outcome)


def settles(audited: AuditedTask, mutant: Mutant, trial: MutantTrial) -> bool:
    """Whether what caught this variant would catch any other, so that they need not be played."""
    if trial.outcome != "caught":
        return False
    if mutant.against is not None or audited.task.expect.end_state is not None:
        return True
    if (wrong := trial.variant.wrong) is None:
        return False
    # Only a Python tool can write other tables when given other arguments.
    bans = ["may_change"] if audited.compiled.tools[wrong.tool].code is None else []
    return any(check.id in (f"not_called:{wrong.tool}", *bans) for check in trial.failed)


def _took_effect(variant: Variant, script: Script, episode: Episode) -> bool:
    """Whether the wrong call did. An agent whose call is refused may yet mend it."""
    return variant.wrong is None or any(
        step is variant.wrong and isinstance(event, ToolCall) and event.took_effect
        for step, event in zip(script.steps, episode.events, strict=False)
    )


def row_gaps(audited: AuditedTask, episode: Episode) -> list[RowGap]:
    """Rows that only events wrote are nobody's mistake."""
    worlds = (audited.records.world, audited.reference.world, episode.world)
    places = dict.fromkeys((c.table, c.key) for world in worlds for c in world.agent_changes())
    rows = (RowGap(table, key, *(world.table(table).get(key) for world in worlds)) for table, key in places)
    return [gap for gap in rows if not same(gap.reference, gap.mutant)]


def _fits(variant: Variant, episode: Episode, reference: Episode) -> bool:
    if variant.wrong is not None:
        return within_range(variant.wrong, episode, reference)
    return variant.omitted is not None and within_range(variant.omitted, reference, episode)
