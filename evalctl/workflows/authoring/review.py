"""`review`: lists what is pending in a domain, or accepts one item."""

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.paging import Page, Paging
from evalctl.contract.suggest import unknown
from evalctl.domain.load import DOMAIN_FILES, Domain
from evalctl.domain.reviewables import Reviewable, reviewables
from evalctl.domain.spec.fields import Judged
from evalctl.domain.spec.tools import Tool
from evalctl.drafting.edit import Draft
from evalctl.payloads.drafting import AcceptData, ReviewData, ReviewItem
from evalctl.workflows.opening import locate, marker_of


def _find(items: list[Reviewable], name: str) -> Reviewable:
    """An id that two kinds share is refused even if one is accepted, or a repeat would accept the other."""
    found = [item for item in items if item.ref == name] or [item for item in items if item.id == name]
    if len(found) == 1:
        return found[0]
    if found:
        refs = tuple(item.ref for item in found)
        message, hint = f'--accept: {len(found)} items are named "{name}".', f"Write {' or '.join(refs)}."
        raise EvalctlError(Code.CASE_INVALID, message, hint, flag="--accept", given=name, valid_values=refs)
    is_many = name == "all" or any(mark in name for mark in ",* ")
    names = [item.ref if ":" in name else item.id for item in items if item.is_pending]
    message = f'--accept: no tool, invariant, task or criterion is named "{name}".'
    error = unknown(Code.CASE_INVALID, message, name, names, flag="--accept")
    if is_many:
        raise error.amend(hint="Items are accepted one at a time, each once it is read.", did_you_mean=None)
    raise error if names else error.amend(hint="Nothing is pending review.")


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


def list_pending(reference: str, paging: Paging) -> tuple[ReviewData, Page[Reviewable]]:
    draft = Draft.open(locate(reference))
    domain = draft.load()
    # The cursor's item stays in the list once it is accepted, so that paging goes on from there.
    listed = [item for item in reviewables(domain.spec) if item.is_pending or item.ref == paging.cursor]
    page = paging.page(listed, lambda item: item.ref)
    shown = tuple(_describe(draft, domain, item) for item in page.items)
    return ReviewData(suite=domain.name, pending=shown, pending_count=domain.review_count), page


def accept_item(reference: str, name: str) -> AcceptData:
    draft = Draft.open(locate(reference))
    domain = draft.load()
    item = _find(list(reviewables(domain.spec)), name)
    accepted = _describe(draft, domain, item)
    if item.is_pending:
        draft.accept(item.keys)
        draft.commit()
    left = domain.review_count - item.is_pending
    return AcceptData(suite=domain.name, accepted=accepted, changed=item.is_pending, pending_count=left)


def is_domain(reference: str) -> bool:
    return marker_of(locate(reference)) in DOMAIN_FILES
