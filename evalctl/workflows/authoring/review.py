"""`review`: lists what is pending in a domain, or accepts the items that are named."""

from collections.abc import Iterable, Sequence

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, invalid
from evalctl.contract.paging import Page, Paging
from evalctl.domain.grading.idle import expects_too_little, idle_remedy
from evalctl.domain.load import Domain
from evalctl.domain.reviewables import Reviewable, reviewables
from evalctl.domain.spec.fields import Judged
from evalctl.domain.spec.tasks import Task
from evalctl.domain.spec.tools import Tool
from evalctl.drafting.edit import Draft
from evalctl.payloads.drafting import AcceptData, AcceptedItem, ReviewData, ReviewItem
from evalctl.workflows.authoring.accepting import accept_data, not_named, split_names
from evalctl.workflows.opening import locate


def _find(items: list[Reviewable], name: str) -> Reviewable:
    """An id that two kinds share is refused even if one is accepted, or a repeat would accept the other."""
    found = [item for item in items if item.ref == name] or [item for item in items if item.id == name]
    if len(found) == 1:
        return found[0]
    if found:
        refs = tuple(item.ref for item in found)
        message, hint = f'--accept: {len(found)} items are named "{name}".', f"Write {' or '.join(refs)}."
        raise EvalctlError(Code.CASE_INVALID, message, hint, flag="--accept", given=name, valid_values=refs)
    names = [item.ref if ":" in name else item.id for item in items if item.is_pending]
    raise not_named(name, "tool, invariant, task or criterion", names)


def _describe(draft: Draft, domain: Domain, item: Reviewable) -> ReviewItem:
    place = domain.source.problem(item.keys, "")
    source = None if isinstance(item.part, Tool) else item.part.source
    return ReviewItem(
        ref=item.ref,
        kind=item.kind,
        id=item.id,
        description=item.part.criterion if isinstance(item.part, Judged) else item.part.description or None,
        source=source.file if source else None,
        quote=source.quote if source else None,
        notes=tuple(draft.notes(item.keys)),
        file=place.file,
        line=place.line,
    )


def _require_a_test(domain: Domain, items: Iterable[Reviewable]) -> None:
    """A draft that doing nothing passes stays pending, so that scores which count it stay provisional."""
    tasks = (item.part for item in items if item.is_pending and isinstance(item.part, Task))
    problems = [
        domain.problem(task, ("expect",), f"An agent that does nothing passes {task.id}. {idle_remedy(task)}")
        for task in tasks
        if expects_too_little(domain, task)
    ]
    if problems:
        raise invalid(problems, Code.CASE_INVALID).amend(hint="Nothing was accepted. Edit the task first.")


def list_pending(reference: str, paging: Paging) -> tuple[ReviewData, Page[Reviewable]]:
    draft = Draft.open(locate(reference))
    domain = draft.load()
    # The cursor's item stays in the list once it is accepted, so that paging goes on from there.
    listed = [item for item in reviewables(domain.spec) if item.is_pending or item.ref == paging.cursor]
    page = paging.page(listed, lambda item: item.ref)
    shown = tuple(_describe(draft, domain, item) for item in page.items)
    return ReviewData(suite=domain.name, pending=shown, pending_count=domain.review_count), page


def accept_items(reference: str, given: Sequence[str]) -> AcceptData:
    """All of them, or none."""
    draft = Draft.open(locate(reference))
    domain = draft.load()
    items = list(reviewables(domain.spec))
    names = split_names(given, {name for item in items for name in (item.id, item.ref)})
    named = {item.keys: item for item in (_find(items, name) for name in names)}
    _require_a_test(domain, named.values())
    accepted = [AcceptedItem(_describe(draft, domain, item), item.is_pending) for item in named.values()]
    draft.accept(*(keys for keys, item in named.items() if item.is_pending))
    draft.commit()
    return accept_data(domain.name, accepted, domain.review_count)
