"""`suite list` and `case list`: what there is to run. None of a suite's code runs."""

from collections.abc import Sequence
from pathlib import Path

from evalctl.contract.errors import EvalctlError
from evalctl.contract.paging import Page, Paging
from evalctl.contract.words import clip
from evalctl.examples import EXAMPLES
from evalctl.payloads.listing import CaseList, ListedCase, SuiteList, SuiteRow
from evalctl.scores.cases import Case
from evalctl.workflows.kinds import KINDS
from evalctl.workflows.opening import SUITES_ROOT, locate, marker_of, open_suite, suite_names
from evalctl.workflows.selection import filter_cases

_TEXT_LENGTH = 200
# What the kinds of suite call a case, among the parts that can await review.
_CASE_KINDS = ("task", "case")


def list_suites(paging: Paging) -> tuple[SuiteList, Page[Path]]:
    """Those in evals/suites, then the working directory and the folders right in it."""
    here = Path()
    folders = [
        *(SUITES_ROOT / name for name in suite_names()),
        *([here] if marker_of(here) else []),
        *map(Path, suite_names(here)),
    ]
    page = paging.page(folders, str)
    examples = tuple(f"examples/{name}" for name in EXAMPLES)
    return SuiteList(suites=tuple(map(_row, page.items)), total_count=len(folders), examples=examples), page


def _row(folder: Path) -> SuiteRow:
    """Never raises for a suite's faults: one bad suite must not hide the others."""
    try:
        definition = open_suite(folder)
    except (EvalctlError, OSError) as error:
        kind = next(kind.name for kind in KINDS if marker_of(folder) in kind.marker_files)
        problem = clip(str(error), _TEXT_LENGTH)
        return SuiteRow(suite_name=folder.absolute().name, suite_dir=str(folder), kind=kind, problem=problem)
    return SuiteRow(
        suite_name=definition.name,
        suite_dir=str(folder),
        kind=definition.kind,
        case_count=len(definition.cases),
        pending_count=len(definition.pending),
        runs_code=definition.runs_code,
    )


def list_cases(
    reference: str, tasks: Sequence[str], tags: Sequence[str], paging: Paging
) -> tuple[CaseList, Page[Case]]:
    definition = open_suite(folder := locate(reference))
    cases = filter_cases(definition.cases, tasks, tags)
    page = paging.page(cases, lambda case: case.id)
    pending = {item.id for item in definition.pending if item.kind in _CASE_KINDS}
    rows = (
        ListedCase(
            id=case.id,
            description=clip(case.description, _TEXT_LENGTH),
            tags=case.tags,
            critical=case.critical,
            pending=case.id in pending,
        )
        for case in page.items
    )
    data = CaseList(
        suite=definition.name,
        suite_dir=str(folder),
        kind=definition.kind,
        case_count=len(cases),
        total_count=len(definition.cases),
        cases=tuple(rows),
    )
    return data, page
