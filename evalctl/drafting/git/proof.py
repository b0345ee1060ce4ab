"""Proves, through the suite's own scorer, that a commit's tests fail before it and pass after it."""

from collections.abc import Callable

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.scores.trial import Grade
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trials.simulation import TrialSimulator, examine_cases

_QUOTED_LENGTH = 300


class Proof(Struct, frozen=True):
    """What running a case's tests showed. With no `reason` against it, the case is kept."""

    reason: str = ""
    detail: str = ""


def prove(
    suite: LoadedWorkspaceSuite, on_proof: Callable[[Proof], None], jobs: int | None
) -> dict[str, Proof]:
    async def examine(simulator: TrialSimulator, case: LoadedCase) -> Proof:
        on_proof(proof := await _prove_case(simulator, case))
        return proof

    return dict(zip(suite.cases, examine_cases(suite, suite.cases, examine, jobs), strict=True))


async def _prove_case(simulator: TrialSimulator, case: LoadedCase) -> Proof:
    after = await simulator.grade(case, case.solution)
    if after.error is not None:
        return Proof("cannot_run", _why(after))
    if after.status != "pass":
        return Proof("fails_after", f"Its tests fail with its own code: {_why(after)}")
    before = await simulator.grade(case, None)
    if before.error is not None:
        return Proof("cannot_run", _why(before))
    if before.status == "pass":
        return Proof("passes_before", "Its tests pass without its code, or they import an installed copy.")
    return Proof()


def _why(grade: Grade) -> str:
    cause = grade.error.message if grade.error else next(check.why for check in grade.checks if check.fails)
    printed = " ".join(" ".join(note.text for note in grade.notes).split())
    printed = printed if len(printed) <= _QUOTED_LENGTH else f"…{printed[-_QUOTED_LENGTH:]}"
    return f"{clip(cause.rstrip('.'), 2 * _QUOTED_LENGTH)}. {printed}".strip()
