"""`review`: lists what is pending in a domain, or accepts one item."""

from evalctl.contract.errors import bad_value
from evalctl.contract.paging import Page, Paging
from evalctl.domain.load import DOMAIN_FILES
from evalctl.drafting.edit import Draft
from evalctl.drafting.review import Reviewable, describe, find, reviewables
from evalctl.payloads.drafting import AcceptData, ReviewData
from evalctl.workflows.opening import locate, marker_of


def list_pending(reference: str, paging: Paging) -> tuple[ReviewData, Page[Reviewable]]:
    draft = _open(reference)
    domain = draft.load()
    # The cursor's item stays in the list once it is accepted, so that paging goes on from there.
    listed = [item for item in reviewables(domain) if item.is_pending or item.ref == paging.cursor]
    page = paging.page(listed, lambda item: item.ref)
    shown = tuple(describe(draft, domain, item) for item in page.items)
    return ReviewData(suite=domain.name, pending=shown, pending_count=len(domain.pending)), page


def accept_item(reference: str, name: str) -> AcceptData:
    draft = _open(reference)
    domain = draft.load()
    item = find(reviewables(domain), name)
    accepted = describe(draft, domain, item)
    if item.is_pending:
        draft.accept(item.keys)
        draft.commit()
    left = len(domain.pending) - item.is_pending
    return AcceptData(suite=domain.name, accepted=accepted, changed=item.is_pending, pending_count=left)


def _open(reference: str) -> Draft:
    directory = locate(reference)
    if marker_of(directory) not in DOMAIN_FILES:
        raise bad_value("SUITE", f"{reference} is a workspace suite, which has no drafts.", "Name a domain.")
    return Draft.open(directory)
