"""`review`: lists what is pending in a domain, or accepts one item."""

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.paging import Page, Paging
from evalctl.contract.suggest import unknown
from evalctl.domain.load import DOMAIN_FILES, Domain
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import Task
from evalctl.domain.spec.tools import Tool
from evalctl.drafting.edit import Draft
from evalctl.payloads.drafting import AcceptData, ReviewData, ReviewItem
from evalctl.workflows.opening import locate, marker_of


class Reviewable:
    """A tool, an invariant or a task. `keys` lead to it in the domain, and `ref` names it for --accept."""

    def __init__(self, kind: str, index: int, part: Tool | Invariant | Task) -> None:
        self.kind, self.part = kind, part
        self.id = part.name if isinstance(part, Tool) else part.id
        self.ref = f"{kind}:{self.id}"
        self.keys = (f"{kind}s", index)
        self.is_pending = part.review == "pending"


def _reviewables(domain: Domain) -> list[Reviewable]:
    spec = domain.spec
    return [
        *(Reviewable("tool", index, tool) for index, tool in enumerate(spec.tools)),
        *(Reviewable("invariant", index, rule) for index, rule in enumerate(spec.invariants)),
        *(Reviewable("task", index, task) for index, task in enumerate(spec.tasks)),
    ]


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
    message = f'--accept: no tool, invariant or task is named "{name}".'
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
        description=item.part.description or None,
        source=source.file if source else None,
        quote=source.quote if source else None,
        notes=tuple(draft.notes(item.keys)),
        file=place.file,
        line=place.line,
    )


def list_pending(reference: str, paging: Paging) -> tuple[ReviewData, Page[Reviewable]]:
    draft = _open(reference)
    domain = draft.load()
    # The cursor's item stays in the list once it is accepted, so that paging goes on from there.
    listed = [item for item in _reviewables(domain) if item.is_pending or item.ref == paging.cursor]
    page = paging.page(listed, lambda item: item.ref)
    shown = tuple(_describe(draft, domain, item) for item in page.items)
    return ReviewData(suite=domain.name, pending=shown, pending_count=len(domain.pending)), page


def accept_item(reference: str, name: str) -> AcceptData:
    draft = _open(reference)
    domain = draft.load()
    item = _find(_reviewables(domain), name)
    accepted = _describe(draft, domain, item)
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
