"""What one case's results over many runs say: that it is flaky, or that a change fixed or broke it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from evalctl.scores.comparison import PassCount

# In the order that a reader needs them.
Stability = Literal["broke", "flaky", "unexplained", "fixed", "was_flaky"]
# All that is known to decide a result, as pairs of a name and a version: the agent, the case, the caller.
Setting = frozenset[tuple[str, object]]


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
    since. `standing` and `before` each count every trial under one setting.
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
    totals = {setting: _total(group) for setting, group in alike.items()}
    for index, this in reversed(list(enumerate(sightings))):
        standing = totals[this.setting]
        if _is_mixed(standing):
            status = _why_mixed(alike[this.setting], is_latest=this.setting == sightings[-1].setting)
            return UnsteadyCase(id=id, status=status, run_id=this.run_id, standing=standing)
        earlier = sightings[max(index - 1, 0)]
        before = totals[earlier.setting]
        if not _is_mixed(before) and before.perfect != standing.perfect:
            return UnsteadyCase(
                id=id,
                status="fixed" if standing.perfect else "broke",
                run_id=this.run_id,
                standing=standing,
                before=before,
                changed=changes_between(earlier.setting, this.setting),
            )
    return None


def _why_mixed(group: Sequence[Sighting], *, is_latest: bool) -> Stability:
    if not any(each.is_certain or _is_mixed(each.standing) for each in group):
        return "unexplained"
    return "flaky" if is_latest else "was_flaky"


def _total(group: Sequence[Sighting]) -> PassCount:
    return PassCount(sum(each.standing.passes for each in group), sum(each.standing.graded for each in group))


def _is_mixed(standing: PassCount) -> bool:
    return 0 < standing.passes < standing.graded
