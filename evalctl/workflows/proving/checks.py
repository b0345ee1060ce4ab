"""`validate` and `lint`."""

import sys
from contextlib import redirect_stdout

from msgspec import structs

from evalctl.contract.errors import Notice
from evalctl.contract.paging import Page, Paging
from evalctl.contract.words import count
from evalctl.payloads.proving import LintData, ValidateData
from evalctl.scores.gates import Gate
from evalctl.suites.definition import PendingItem, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.suites.results.lint import LintResult
from evalctl.workflows.kinds import kind_named, require_fit
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.proving.kept import once_for_all_pages
from evalctl.workflows.selection import filter_cases


def validate_suite(
    reference: str, strict: bool, paging: Paging
) -> tuple[ValidateData, Page[PendingItem], list[Notice]]:
    definition = open_suite(locate(reference))
    pending = definition.pending
    page = paging.page(pending, lambda item: f"{item.kind}:{item.id}")
    gate = Gate("strict", not pending, f"{count(len(pending), 'item')} pending review")
    data = ValidateData(
        suite=definition.name,
        kind=definition.kind,
        case_count=len(definition.cases),
        valid=True,
        provisional=bool(pending),
        pending=page.items,
        pending_count=len(pending),
        gates=(gate,) if strict else (),
    )
    return data, page, suite_notices(definition) + definition.advice()


def lint_suite(reference: str, options: RunOptions, paging: Paging) -> tuple[LintData, list[Notice]]:
    definition = open_suite(locate(reference)).confined(options)
    require_fit(options, kind_named(definition.kind))
    cases = filter_cases(definition.cases, options.tasks, options.tags)
    notices = suite_notices(definition) + require_acknowledgment(definition, options)
    with redirect_stdout(sys.stderr):
        found = once_for_all_pages(
            LintResult, definition, cases, paging, lambda: definition.lint(cases, options.jobs)
        )
    return LintData(**structs.asdict(found), suite=definition.name), notices
