"""Proving, with no agent, that a case fails a solution from which any part is missing."""

import asyncio
import glob
import json
from collections.abc import Sequence
from functools import partial
from itertools import islice

from msgspec import structs

from evalctl.contract.errors import Problem
from evalctl.scores.trial import Grade
from evalctl.suites.audit_result import (
    MAX_MUTANTS,
    AuditResult,
    CaseAudit,
    Survivor,
    case_warnings,
    mutant_id,
)
from evalctl.workspace.lint import failed_work_checks, outside_a_run, simulate_trial
from evalctl.workspace.omissions import Omission, omissions
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trees.suite_trees import SuiteTree
from evalctl.workspace.trials.resources import RunResources

_Audited = tuple[CaseAudit, list[Problem]]


def audit(suite: LoadedWorkspaceSuite, ids: Sequence[str], jobs: int) -> AuditResult:
    """This runs the suite's scorers, and never its runner."""
    audited = outside_a_run(suite, partial(_audit_all, ids=ids, jobs=jobs))
    return AuditResult(
        tuple(case for case, _ in audited), (), tuple(p for _, found in audited for p in found)
    )


async def _audit_all(resources: RunResources, ids: Sequence[str], jobs: int) -> list[_Audited]:
    auditor = _Auditor(resources, asyncio.Semaphore(jobs))
    return await asyncio.gather(*(auditor.audit(resources.suite.cases[id]) for id in ids))


class _Auditor:
    def __init__(self, resources: RunResources, slots: asyncio.Semaphore) -> None:
        self._resources, self._slots = resources, slots

    async def audit(self, case: LoadedCase) -> _Audited:
        if (solution := case.solution) is None:
            return CaseAudit(id=case.id, unaudited="It has no solution. Add one."), []
        if failed := failed_work_checks(await self._grade(case, solution)):
            reason = f'The solution fails "{failed[0].name}": {failed[0].why}.'
            return CaseAudit(id=case.id, unaudited=reason), []
        parts = list(islice(omissions(self._resources, case, solution), MAX_MUTANTS + 1))
        mutants = {mutant_id(case.id, part.kind, part.name): part for part in parts[:MAX_MUTANTS]}
        grades = await asyncio.gather(*(self._grade(case, solution, part) for part in mutants.values()))
        graded = dict(zip(mutants, grades, strict=True))
        caught = [id for id, grade in graded.items() if _is_caught(grade)]
        surviving = [id for id, grade in graded.items() if not failed_work_checks(grade)]
        if not caught and not surviving:
            reason = "Its solution has no part whose absence the scorers could judge."
            return CaseAudit(id=case.id, unaudited=reason), []
        accepted = [entry.id for entry in case.spec.accepted_mutants]
        survivors = [
            await self._survivor(case, solution, id, mutants[id]) for id in surviving if id not in accepted
        ]
        doubts = case_warnings(accepted, caught, surviving, was_cut=len(parts) > MAX_MUTANTS)
        outcome = CaseAudit(
            id=case.id,
            caught=len(caught),
            accepted=len(surviving) - len(survivors),
            survivors=tuple(survivors),
        )
        return outcome, [self._resources.suite.problem(case, flaw) for flaw in doubts]

    async def _grade(self, case: LoadedCase, solution: SuiteTree, without: Omission | None = None) -> Grade:
        rewritten = {}
        if without is not None and without.content is not None:
            rewritten[without.path] = without.content
        elif without is not None:
            kept = tuple(entry for entry in solution.entries if entry.path != without.path)
            solution = SuiteTree(solution.reference, solution.origin, kept)
        async with self._slots:
            return await simulate_trial(self._resources, case, solution, rewritten)

    async def _survivor(self, case: LoadedCase, solution: SuiteTree, id: str, part: Omission) -> Survivor:
        return Survivor(
            id=id,
            case=case.id,
            kind=part.kind,
            description=part.description,
            calls=(),
            changes=(part.change,),
            suggestion=await self._suggestion(case, solution, part) if part.kind == "file" else None,
        )

    async def _suggestion(self, case: LoadedCase, solution: SuiteTree, part: Omission) -> str | None:
        """`expect` can ask that a file changes. Only a test can ask how."""
        listed, added = case.spec.expect.get("files_changed"), [glob.escape(part.path)]
        expect = case.spec.expect | {"files_changed": [*(listed or ()), *added]}
        amended = structs.replace(
            case, record=case.record | {"expect": expect}, spec=structs.replace(case.spec, expect=expect)
        )
        if not _is_caught(await self._grade(amended, solution, part)) or failed_work_checks(
            await self._grade(amended, solution)
        ):
            return None
        how = "Add the key `files_changed` to the case's `expect`."
        if listed:
            how = "The case has `files_changed` already. Keep its entries, and add this after them."
        return f"# {how}\n{json.dumps({'expect': {'files_changed': added}}, ensure_ascii=False)}\n"


def _is_caught(grade: Grade) -> bool:
    """A scorer that breaks has caught nothing."""
    return any(check.fails and not check.error for check in failed_work_checks(grade))
