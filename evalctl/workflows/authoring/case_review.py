"""`review`, for a workspace suite: lists the cases that are pending, or accepts those that are named."""

from collections.abc import Sequence

from evalctl.contract.paging import Page, Paging
from evalctl.files.editing import exclusively
from evalctl.payloads.drafting import AcceptData, AcceptedItem, ReviewData, ReviewItem
from evalctl.workflows.authoring.accepting import accept_data, not_named, split_names
from evalctl.workflows.opening import locate
from evalctl.workspace.authoring.review import accept_cases, review_notes
from evalctl.workspace.spec.config import read_config
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite

_KIND = "case"


def list_pending(reference: str, paging: Paging) -> tuple[ReviewData, Page[LoadedCase]]:
    suite = LoadedWorkspaceSuite(read_config(locate(reference)))
    # The cursor's case stays in the list once it is accepted, so that paging goes on from there.
    listed = [case for case in suite.cases.values() if case.spec.review or _ref(case) == paging.cursor]
    page = paging.page(listed, _ref)
    shown = tuple(_describe(suite, case) for case in page.items)
    return ReviewData(suite=suite.name, pending=shown, pending_count=len(_pending(suite))), page


def accept_items(reference: str, given: Sequence[str]) -> AcceptData:
    """All of them, or none."""
    with exclusively(directory := locate(reference)):
        suite = LoadedWorkspaceSuite(read_config(directory))
        pending = _pending(suite)
        known = {_ref(case): case for case in suite.cases.values()} | suite.cases
        named = {}
        for name in split_names(given, known):
            if name not in known:
                raise not_named(name, _KIND, pending)
            named[known[name].id] = known[name]
        if changed := [case for case in named.values() if case.spec.review]:
            accept_cases(suite, changed)
    accepted = [AcceptedItem(_describe(suite, case), bool(case.spec.review)) for case in named.values()]
    return accept_data(suite.name, accepted, len(pending))


def _pending(suite: LoadedWorkspaceSuite) -> list[str]:
    return [case.id for case in suite.cases.values() if case.spec.review]


def _ref(case: LoadedCase) -> str:
    return f"{_KIND}:{case.id}"


def _describe(suite: LoadedWorkspaceSuite, case: LoadedCase) -> ReviewItem:
    return ReviewItem(
        ref=_ref(case),
        kind=_KIND,
        id=case.id,
        description=case.spec.task,
        source=None,
        quote=None,
        notes=tuple(review_notes(case)) if case.spec.review else (),
        file=suite.config.files.name(suite.config.spec.cases),
        line=case.number,
    )
