"""A mutant is one mistake, such as a wrong amount. Its variants are ways to make it."""

from collections.abc import Iterable

from msgspec import Struct

from evalctl.suites.audit_result import PlannedCall

# A call to make, or something to say.
Step = PlannedCall | str


class Variant(Struct, frozen=True):
    """`wrong` is the step that must take effect, and `omitted` the reference's call that is not made.

    `may_fit` says that this call could be as right as the reference, if the task states a range for it.
    """

    description: str
    steps: tuple[Step, ...]
    wrong: PlannedCall | None = None
    omitted: PlannedCall | None = None
    may_fit: bool = False


class Mutant(Struct, frozen=True):
    """It survives if any variant does, so one that trips over an unrelated rule hides no hole.

    `name` tells it from the task's others of its kind. It holds no value and no position in a file, which
    keeps ids stable. With `against`, it is a mistake only where it breaks one of those invariants.
    """

    kind: str
    name: str
    variants: Iterable[Variant]
    against: frozenset[str] | None = None
