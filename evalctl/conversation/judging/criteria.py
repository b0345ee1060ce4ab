"""Which `judged` criteria apply to a task, and what follows from a gating one when no judge is at hand."""

from collections.abc import Iterable

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, Problem
from evalctl.contract.words import count
from evalctl.domain.load import Domain
from evalctl.domain.reviewables import reviewables
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tasks import Task
from evalctl.files.hashing import short_hash
from evalctl.scores.trial import Criterion


def criteria_of(spec: DomainSpec, task: Task) -> tuple[Criterion, ...]:
    """The domain's, and then the task's own. One of the task's replaces the domain's of the same id."""
    by_id = {each.id: each for each in (*spec.judged, *task.judged)}
    return tuple(Criterion(each.id, each.criterion.strip(), each.gate) for each in by_id.values())


def gating_criteria(spec: DomainSpec, task: Task) -> list[Criterion]:
    return sorted((each for each in criteria_of(spec, task) if each.gate), key=lambda each: each.id)


def criteria_hash(domain: Domain, case_ids: Iterable[str]) -> str | None:
    """The hash of what a judge is asked.

    Covers every criterion of these cases, in any order. None if the whole domain has none.
    """
    if not domain.judged_count:
        return None
    criteria = ((id, each) for id in case_ids for each in criteria_of(domain.spec, domain.task(id)))
    return short_hash(sorted((id, each.id, each.criterion, each.gate) for id, each in criteria))


def unjudged_notices(domain: Domain) -> list[Notice]:
    """The warning that criteria go ungraded, for a run that has no judge."""
    message = (
        f"The suite has {count(domain.judged_count, '`judged` item')}, and no judge is named. "
        "`evalctl judge RUN` grades them afterwards."
    )
    return [Notice(Code.JUDGED_NOT_GRADED, message)] if domain.judged_count else []


def unproved_gates(domain: Domain, unknown: str) -> tuple[Problem, ...]:
    """A warning at the first gating criterion, for a verb that proves the suite and calls no model."""
    places = [
        each.keys for each in reviewables(domain.spec) if each.kind == "criterion" and each.affects_scores
    ]
    others = f" (And {len(places) - 1:,} more.)" if len(places) > 1 else ""
    message = f"This criterion is a gate, and no judge is asked here, so nothing shows {unknown}.{others}"
    return tuple(domain.source.problem(keys, message) for keys in places[:1])
