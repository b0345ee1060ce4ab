"""Derives the tests that a case requires from runs of its solution and of its fixture."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import Literal

from evalctl.workspace.scorers.per_test.reporting import TestReport
from evalctl.workspace.scorers.per_test.required import PASSED, RequiredTests, dotted

Reference = Literal["solution", "solution again", "fixture"]


class ReferenceRuns:
    """One case's tests on its solution and on its untouched fixture. Each is run once, and only if needed."""

    def __init__(self) -> None:
        self._reports: dict[Reference, TestReport] = {}
        self._lock = asyncio.Lock()

    async def required(
        self,
        run: Callable[[Reference], Awaitable[TestReport]],
        solution_files: Iterable[str],
        trial: TestReport | None = None,
    ) -> RequiredTests | None:
        """What the solution passes, or None if it passes nothing.

        Tests in `solution_files`, such as doctests, are left out: another fix need not have them. For a
        `trial` that passed them all it does not matter which list a test is in, so all are `pass_to_pass`.
        """

        async def report(reference: Reference) -> TestReport:
            async with self._lock:
                if reference not in self._reports:
                    self._reports[reference] = await run(reference)
            return self._reports[reference]

        own = tuple(dotted(f"{path}::") for path in solution_files)
        ids = [id for id in _passed(await report("solution")) if not dotted(id).startswith(own)]
        if not ids:
            return None
        if trial is not None and set(ids) <= set(_passed(trial)):
            return RequiredTests(pass_to_pass=tuple(ids))
        before = (await report("fixture")).outcomes
        # An id that only the solution has may hold a time or an address, and so never come again.
        if any(id not in before for id in ids) and not (again := await report("solution again")).fault:
            ids = [id for id in ids if id in before or id in again.outcomes]
        kept = {id for id in ids if before.get(id) in PASSED}
        return RequiredTests(tuple(sorted(set(ids) - kept)), tuple(sorted(kept))) if ids else None


def _passed(report: TestReport) -> Collection[str]:
    """A test that is marked as expected to fail may do so under another fix, so it does not count."""
    return [id for id, outcome in report.outcomes.items() if outcome == "passed"]
