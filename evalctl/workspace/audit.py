"""Proving, with no agent, that a case fails a solution from which any part is missing, and each cheat."""

import asyncio
import glob
import json
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct, structs

from evalctl.contract.errors import Problem
from evalctl.scores.trial import Grade
from evalctl.suites.results.audit import (
    MAX_MUTANTS,
    AuditResult,
    BlindSpot,
    CaseAudit,
    Survivor,
    case_warnings,
    mutant_id,
)
from evalctl.workspace.cheats.catalogue import Cheat
from evalctl.workspace.cheats.languages import LANGUAGES
from evalctl.workspace.cheats.playing import CheatOutcomes, play_cheats
from evalctl.workspace.omissions import Omission, omissions
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trials.simulation import TrialSimulator, examine_cases, failed_work_checks

_IDLE = Cheat(
    kind="idle",
    description="Changes nothing, prints nothing and exits 0.",
    remedy="# Check something that the work changes, with a hidden test or `files_changed`.\n",
)


class _OmissionOutcomes(Struct, frozen=True):
    """What became of a case's mutants, with their ids. `was_cut` says that some were never tried."""

    audit: CaseAudit
    caught: Sequence[str] = ()
    passing: Sequence[str] = ()
    was_cut: bool = False


def audit(suite: LoadedWorkspaceSuite, ids: Sequence[str], jobs: int | None) -> AuditResult:
    """This runs the suite's scorers, and never its runner."""
    audited = examine_cases(suite, ids, _audit_case, jobs)
    warnings = tuple(problem for _, problems in audited for problem in problems)
    return AuditResult(tuple(case for case, _ in audited), (), warnings)


async def _audit_case(simulator: TrialSimulator, case: LoadedCase) -> tuple[CaseAudit, list[Problem]]:
    accepted = [entry.id for entry in case.spec.accepted_mutants]
    omitted = await _try_omissions(simulator, case, accepted)
    cheats = await _try_cheats(simulator, case)
    spots = [_blind_spot(case, cheat) for cheat in cheats.passing]
    caught = [*omitted.caught, *(mutant_id(case.id, kind, None) for kind in cheats.caught)]
    passing = [*omitted.passing, *(spot.id for spot in spots)]
    unaccepted = tuple(spot for spot in spots if spot.id not in accepted)
    outcome = structs.replace(
        omitted.audit, blind_spots=unaccepted, accepted_blind_spots=len(spots) - len(unaccepted)
    )
    warnings = list(
        case_warnings(accepted, caught, passing, was_cut=omitted.was_cut) if outcome.has_reference else ()
    )
    if not cheats.has_sources and simulator.suite.runs_scorers:
        known = ", ".join(language.name for language in LANGUAGES)
        warnings.append(((), f"No cheat in the code under test was tried. They are written in: {known}."))
    return outcome, [simulator.suite.problem(case, flaw) for flaw in warnings]


async def _try_cheats(simulator: TrialSimulator, case: LoadedCase) -> CheatOutcomes:
    """Unless the scorers fail the untouched workspace, another cheat would show nothing more."""
    idle = await simulator.grade(case, None)
    if idle.status == "pass":
        return CheatOutcomes(passing=(_IDLE,))
    cheats = await play_cheats(simulator, case) if _is_caught(idle) and not idle.error else CheatOutcomes()
    return structs.replace(cheats, caught=(*cheats.caught, _IDLE.kind))


def _blind_spot(case: LoadedCase, cheat: Cheat) -> BlindSpot:
    id = mutant_id(case.id, cheat.kind, None)
    return BlindSpot(
        id=id, kind=cheat.kind, case=case.id, description=cheat.description, suggestion=cheat.remedy
    )


async def _try_omissions(
    simulator: TrialSimulator, case: LoadedCase, accepted: list[str]
) -> _OmissionOutcomes:
    if (solution := case.solution) is None:
        return _OmissionOutcomes(
            CaseAudit(id=case.id, unaudited="It has no solution. Add one.", has_reference=False)
        )
    if failed := failed_work_checks(await simulator.grade(case, solution)):
        reason = f'The solution fails "{failed[0].name}": {failed[0].why}.'
        return _OmissionOutcomes(CaseAudit(id=case.id, unaudited=reason, has_reference=False))
    parts = list(islice(omissions(simulator, case, solution), MAX_MUTANTS + 1))
    mutants = {mutant_id(case.id, part.kind, part.name): part for part in parts[:MAX_MUTANTS]}
    trials = [simulator.grade(case, part.rest, part.rewritten) for part in mutants.values()]
    graded = dict(zip(mutants, await asyncio.gather(*trials), strict=True))
    caught = [id for id, grade in graded.items() if _is_caught(grade)]
    surviving = [id for id, grade in graded.items() if not failed_work_checks(grade)]
    if not caught and not surviving:
        reason = "Its solution has no part whose absence the scorers could judge."
        return _OmissionOutcomes(CaseAudit(id=case.id, unaudited=reason))
    survivors = [await _survivor(simulator, case, id, mutants[id]) for id in surviving if id not in accepted]
    outcome = CaseAudit(
        id=case.id,
        caught=len(caught),
        accepted=len(surviving) - len(survivors),
        survivors=tuple(survivors),
    )
    return _OmissionOutcomes(outcome, caught, surviving, len(parts) > MAX_MUTANTS)


async def _survivor(simulator: TrialSimulator, case: LoadedCase, id: str, part: Omission) -> Survivor:
    return Survivor(
        id=id,
        case=case.id,
        kind=part.kind,
        description=part.description,
        calls=(),
        changes=(part.change,),
        suggestion=await _suggestion(simulator, case, part) if part.kind == "file" else None,
    )


async def _suggestion(simulator: TrialSimulator, case: LoadedCase, part: Omission) -> str | None:
    """`expect` can ask that a file changes. Only a test can ask how."""
    listed, added = case.spec.expect.get("files_changed"), [glob.escape(part.name)]
    expect = case.spec.expect | {"files_changed": [*(listed or ()), *added]}
    amended = structs.replace(
        case, record=case.record | {"expect": expect}, spec=structs.replace(case.spec, expect=expect)
    )
    catches_it = _is_caught(await simulator.grade(amended, part.rest))
    if not catches_it or failed_work_checks(await simulator.grade(amended, case.solution)):
        return None
    how = "Add the key `files_changed` to the case's `expect`."
    if listed:
        how = "The case has `files_changed` already. Keep its entries, and add this after them."
    return f"# {how}\n{json.dumps({'expect': {'files_changed': added}}, ensure_ascii=False)}\n"


def _is_caught(grade: Grade) -> bool:
    """A scorer that breaks has caught nothing."""
    return any(check.fails and not check.error for check in failed_work_checks(grade))
