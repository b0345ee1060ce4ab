"""What a run's trials show of a suite's rules, and what they leave open, in terms that every kind shares."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from evalctl.contract.paging import DEFAULT_LIMIT

RuleStatus = Literal["broken", "broken_in_probe", "untested", "unbroken", "kept"]


class RuleSource(Struct, frozen=True):
    """The document that a rule was drawn from, and the words that it rests on."""

    file: str
    quote: str | None


class RuleEvidence(Struct, frozen=True, kw_only=True):
    """A rule in words, and what the trials of one run show of it.

    `tested` counts the trials in which it had something to decide, and `broken` those of them that broke it.
    A rule such as an outright ban is checked in every trial, and nothing shows which of them tempted the
    agent. Those that kept it count as `watched`, and its status is at best `unbroken`.
    `undecided` counts the trials on which it has no verdict. A rule that is `judged` is decided by a model,
    one that is `soft` fails no trial, and one that is `pending` is a draft that nobody has reviewed.
    The counts are the run's own, also where the status says that a probe broke the rule.
    """

    id: str
    description: str
    source: RuleSource | None
    soft: bool
    judged: bool
    pending: bool
    status: RuleStatus
    tested: int
    broken: int
    watched: int
    undecided: int


class RuleCounter:
    """The running totals of one rule."""

    def __init__(self, id: str, description: str, *, soft: bool) -> None:
        self._id, self._description, self._soft = id, description, soft
        self.kept = self.broken = self.watched = self.undecided = 0

    def evidence(
        self, source: RuleSource | None = None, *, judged: bool = False, pending: bool = False
    ) -> RuleEvidence:
        return RuleEvidence(
            id=self._id,
            description=self._description.strip() or self._id,
            source=source,
            soft=self._soft,
            judged=judged,
            pending=pending,
            status=self._status(),
            tested=self.kept + self.broken,
            broken=self.broken,
            watched=self.watched,
            undecided=self.undecided,
        )

    def _status(self) -> RuleStatus:
        if self.broken:
            return "broken"
        return "kept" if self.kept else "unbroken" if self.watched else "untested"


class Gap(Struct, frozen=True):
    """Something that a run does not cover, in a sentence. It names the first of `item_count` items."""

    kind: str
    text: str
    items: tuple[str, ...]
    item_count: int


def gap(kind: str, text: str, items: Sequence[str] = ()) -> Gap:
    return Gap(kind, text, tuple(items[:DEFAULT_LIMIT]), len(items))


class Evidence(Struct, frozen=True, kw_only=True):
    """All that only its kind can say of a run. `method` says, for a layman, how the agent was tested."""

    description: str = ""
    method: str = ""
    rules: tuple[RuleEvidence, ...] = ()
    gaps: tuple[Gap, ...] = ()
