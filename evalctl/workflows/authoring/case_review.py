"""`review`, for a workspace suite: lists the cases that are pending, or accepts one."""

from evalctl.contract.codes import Code
from evalctl.contract.paging import Page, Paging
from evalctl.contract.suggest import unknown
from evalctl.files.editing import exclusively
from evalctl.payloads.drafting import AcceptData, ReviewData, ReviewItem
from evalctl.workflows.opening import locate
from evalctl.workspace.authoring.review import accept_case, review_notes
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


def accept_item(reference: str, name: str) -> AcceptData:
    with exclusively(directory := locate(reference)):
        suite = LoadedWorkspaceSuite(read_config(directory))
        pending = _pending(suite)
        if (case := suite.cases.get(name) or suite.cases.get(name.removeprefix(f"{_KIND}:"))) is None:
            message = f'--accept: no case is named "{name}". Cases are accepted one at a time.'
            raise unknown(Code.CASE_INVALID, message, name, pending, flag="--accept")
        if changed := case.id in pending:
            accept_case(suite, case)
    left = len(pending) - changed
    return AcceptData(suite=suite.name, accepted=_describe(suite, case), changed=changed, pending_count=left)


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
