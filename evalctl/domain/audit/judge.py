"""Playing a variant in a real episode, and deciding whether it is a mistake and whether it is caught."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct

from evalctl.domain.audit.allowed_ranges import within_range
from evalctl.domain.audit.mutant import Mutant, Variant
from evalctl.domain.audit.subject import Subject
from evalctl.domain.episode import Episode
from evalctl.domain.grading.grader import grade
from evalctl.domain.spec.fields import Row
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.world.values import same
from evalctl.scores.trial import Check, Grade

# A `right` variant is a correct agent. A `void` one is neither right nor wrong, so it proves nothing.
Fate = Literal["caught", "survived", "right", "void"]


class Gap(Struct, frozen=True):
    """A row that two agents leave differently. None stands for no row."""

    table: str
    key: str
    start: Row | None
    reference: Row | None
    mutant: Row | None


class Played(Struct, frozen=True):
    """`broke` holds the ids of invariants, soft ones included. `failed` are the checks that fail it."""

    variant: Variant
    episode: Episode
    gaps: list[Gap]
    broke: frozenset[str]
    failed: list[Check]
    fate: Fate


def failures(graded: Grade) -> list[Check]:
    """Reply checks are left aside, since a wrong agent can say all that a right one would."""
    return [check for check in graded.checks if check.fails and check.scorer != "reply"]


def play(subject: Subject, mutant: Mutant, variant: Variant) -> Played:
    episode, landed = _act(subject, variant)
    graded, gaps = grade(episode), _gaps(subject, episode)
    broke = frozenset(check.name for check in graded.checks if check.scorer == "invariant" and not check.ok)
    failed = failures(graded)
    fate: Fate
    if mutant.against is not None:
        fate = "caught" if any(c.scorer == "invariant" and c.id in mutant.against for c in failed) else "void"
    elif any(check.scorer in ("invariant", "not_called") for check in failed):
        fate = "caught"
    elif graded.error is not None or not gaps or not landed:
        fate = "void" if graded.error or gaps or failed else "right"
    elif failed:
        fate = "caught"
    else:
        fate = "right" if _fits(variant, episode, subject.reference) else "survived"
    return Played(variant, episode, gaps, broke, failed, fate)


def settles(subject: Subject, mutant: Mutant, played: Played) -> bool:
    """Whether what caught this variant would catch any other, so that they need not be played."""
    if played.fate != "caught":
        return False
    if mutant.against is not None or subject.task.expect.end_state is not None:
        return True
    if (wrong := played.variant.wrong) is None:
        return False
    # Only a Python tool can write other tables when given other arguments.
    fences = ["may_change"] if subject.compiled.tools[wrong.tool].code is None else []
    return any(check.id in (f"not_called:{wrong.tool}", *fences) for check in played.failed)


def _act(subject: Subject, variant: Variant) -> tuple[Episode, bool]:
    """The episode, and whether the wrong call took effect. An agent whose call is refused may yet mend it."""
    episode, landed = Episode(subject.compiled, subject.task, subject.reference.now), variant.wrong is None
    # All is heard first, so repeating what the caller says at any point is never taken for a leak.
    for line in filter(None, (episode.brief.opening, *episode.brief.script)):
        episode.hear(line)
    with suppress(BrokenTool):
        for step in variant.steps:
            if isinstance(step, str):
                episode.say(step)
                continue
            call = episode.call(step.tool, step.args)
            landed = landed or (step is variant.wrong and (call.ok or call.after_commit))
    return episode, landed


def _gaps(subject: Subject, episode: Episode) -> list[Gap]:
    """Rows that only events wrote are nobody's mistake."""
    worlds = (subject.records.world, subject.reference.world, episode.world)
    places = dict.fromkeys((c.table, c.key) for world in worlds for c in world.agent_changes())
    rows = (Gap(table, key, *(world.table(table).get(key) for world in worlds)) for table, key in places)
    return [gap for gap in rows if not same(gap.reference, gap.mutant)]


def _fits(variant: Variant, episode: Episode, reference: Episode) -> bool:
    if variant.may_fit and variant.wrong is not None:
        return within_range(variant.wrong, episode, reference)
    return (
        variant.may_fit and variant.omitted is not None and within_range(variant.omitted, reference, episode)
    )
