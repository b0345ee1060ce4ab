"""What one case's results over many runs say: that it is flaky, or that a change fixed or broke it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import comb
from typing import Literal

from msgspec import Struct

from evalctl.scores.comparison import PassCount

# In the order that a reader needs them.
Stability = Literal["broke", "flaky", "unexplained", "fixed", "was_flaky"]
# All that is known to decide a result, as pairs of a name and a version: the agent, the case, the caller.
Setting = frozenset[tuple[str, object]]

# Of a hundred cases that are merely flaky, about one will be taken for broken.
_SELDOM = 0.01


class Sighting(Struct, frozen=True):
    """A case's graded trials in one run. Unless the setting `is_certain`, it may have changed unseen."""

    run_id: str
    standing: PassCount
    setting: Setting
    is_certain: bool


class UnsteadyCase(Struct, frozen=True, kw_only=True):
    """A case whose results differ, and the latest thing that happened to it, in run `run_id`.

    It is `flaky` if it both passed and failed under its latest setting, and `was_flaky` if under an earlier
    one. It is `unexplained` if runs disagree that look alike, and the agent may have changed between them.
    It `broke` or was `fixed` if all of its trials went one way `before` what `changed`, and all the other way
    since. It also `broke` if it fell further than chance explains, and then perhaps nothing `changed`.
    """

    id: str
    status: Stability
    run_id: str
    standing: PassCount
    before: PassCount | None = None
    changed: tuple[str, ...] = ()


def changes_between(old: Setting, new: Setting) -> tuple[str, ...]:
    return tuple(sorted({name for name, _ in old ^ new}))


def unsteadiness(id: str, sightings: Sequence[Sighting]) -> UnsteadyCase | None:
    """`sightings` has the oldest first. None for a case that always passed, or always failed."""
    alike = defaultdict(list)
    for each in sightings:
        alike[each.setting].append(each)
    stretches = [list(group) for _, group in groupby(sightings, key=lambda each: each.setting)]
    is_failing = not _total(alike[sightings[-1].setting]).perfect
    for index, stretch in reversed(list(enumerate(stretches))):
        setting, earlier = stretch[0].setting, stretches[max(index - 1, 0)][0].setting
        standing, before = _total(alike[setting]), _total(alike[earlier])
        is_reversed = not (_is_mixed(before) or _is_mixed(standing)) and before.perfect != standing.perfect
        if is_reversed or (is_failing and _fell(before, standing)):
            return UnsteadyCase(
                id=id,
                status="fixed" if standing.perfect else "broke",
                run_id=stretch[0].run_id,
                standing=standing,
                before=before,
                changed=changes_between(earlier, setting),
            )
        if _is_mixed(standing):
            status = _why_mixed(alike[setting], is_latest=setting == sightings[-1].setting)
            mixed = UnsteadyCase(id=id, status=status, run_id=stretch[-1].run_id, standing=standing)
            return (_broke_unseen(id, alike[setting]) if is_failing else None) or mixed
    return None


def _broke_unseen(id: str, group: Sequence[Sighting]) -> UnsteadyCase | None:
    """Under one setting, a case that has stopped passing altogether was broken by something unrecorded."""
    start = 1 + max(place for place, each in enumerate(group) if each.standing.passes)
    before, since = _total(group[:start]), _total(group[start:])
    if not _fell(before, since):
        return None
    return UnsteadyCase(id=id, status="broke", run_id=group[start].run_id, standing=since, before=before)


def _fell(before: PassCount, after: PassCount) -> bool:
    """Whether chance would seldom leave so few of all the passes to `after`, by Fisher's exact test."""
    if not after.graded or after.rate >= before.rate:
        return False
    passes, graded = before.passes + after.passes, before.graded + after.graded
    ways = sum(comb(passes, n) * comb(graded - passes, after.graded - n) for n in range(after.passes + 1))
    return ways / comb(graded, after.graded) < _SELDOM


def _why_mixed(group: Sequence[Sighting], *, is_latest: bool) -> Stability:
    if not any(each.is_certain or _is_mixed(each.standing) for each in group):
        return "unexplained"
    return "flaky" if is_latest else "was_flaky"


def _total(group: Sequence[Sighting]) -> PassCount:
    return PassCount(sum(each.standing.passes for each in group), sum(each.standing.graded for each in group))


def _is_mixed(standing: PassCount) -> bool:
    return 0 < standing.passes < standing.graded
