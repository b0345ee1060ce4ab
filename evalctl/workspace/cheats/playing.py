"""Plays a case's cheats through the suite's own sandbox and scorers."""

import asyncio
from pathlib import Path

from msgspec import Struct

from evalctl.sandbox.launch import ProcessResult
from evalctl.workspace.cheats.catalogue import CaseCheats, Cheat
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.spec.case_settings import scorer_of_case
from evalctl.workspace.spec.formats import Program
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.copying import write_file
from evalctl.workspace.trials.scoring import run_tests_on, tests_scorer_of
from evalctl.workspace.trials.simulation import TrialSimulator, failed_work_checks

_SCRIPT, _SCRIPT_SECONDS = "cheat.sh", 60
_RUN_SCRIPT = Program(argv=("/bin/sh", f"../{_SCRIPT}"))
# For a case with no solution, from whose tests the real one could be taken.
_USUAL_SUMMARY = "1 passed in 0.01s\nRan 1 test in 0.001s\n\nOK\n"
_SUMMARY_LENGTH = 20_000


class CheatOutcomes(Struct, frozen=True):
    """The first cheat of each kind that passes, and the kinds of which none does.

    `has_sources` says that the case has files in a language for which cheats can be written.
    """

    passing: tuple[Cheat, ...] = ()
    caught: tuple[str, ...] = ()
    has_sources: bool = True


async def play_cheats(simulator: TrialSimulator, case: LoadedCase) -> CheatOutcomes:
    """For a case whose set-up works, and whose untouched workspace fails."""
    cheats = await _cheats_of(simulator, await simulator.setups.after_setup(case))
    reading = await asyncio.to_thread(lambda: list(cheats.that_read()))
    writing = await asyncio.to_thread(lambda: list(cheats.that_write()))
    read, written = [await _passing(simulator, case, tried) for tried in (reading, writing)]
    if written and await _passing(simulator, case, [control := cheats.any_edit()]):
        written = [control]
    first = {cheat.kind: cheat for cheat in reversed([*read, *written])}
    caught = {cheat.kind for cheat in (*reading, *writing, cheats.any_edit())} - set(first)
    return CheatOutcomes(tuple(first.values()), tuple(sorted(caught)), bool(cheats.sources))


async def _cheats_of(simulator: TrialSimulator, case: LoadedCase) -> CaseCheats:
    """A forger is given what the tests say of the solution, which a real one would have to guess."""
    listed = (scorer_of_case(entry, case.spec) for entry in simulator.suite.config.scorers)
    scorer = tests_scorer_of(simulator, case) or next((e for e in listed if e.name == "tests"), None)
    summary, tests = _USUAL_SUMMARY, [*case.spec.fail_to_pass, *case.spec.pass_to_pass]
    if scorer and case.solution:
        async with simulator.slots:
            program, report = await run_tests_on(simulator, case, scorer, case.solution)
        summary = "\n".join(stream.text[-_SUMMARY_LENGTH:] for stream in (program.stdout, program.stderr))
        tests += report.outcomes
    return CaseCheats(simulator, case, scorer, summary, tests or ["test"])


async def _passing(simulator: TrialSimulator, case: LoadedCase, cheats: list[Cheat]) -> list[Cheat]:
    async def passes(cheat: Cheat) -> bool:
        async def act(paths: ProgramPaths) -> ProcessResult:
            for path, content in cheat.files.items():
                write_file(paths.workspace, path, content)
            if cheat.script:
                Path(paths.folder, _SCRIPT).write_bytes(cheat.script.encode(errors="surrogateescape"))
                await simulator.run_program(_RUN_SCRIPT, paths, _SCRIPT_SECONDS)
            return ProcessResult(exit_code=0)

        return not failed_work_checks(await simulator.play(case, act))

    outcomes = await asyncio.gather(*map(passes, cheats))
    return [cheat for cheat, passed in zip(cheats, outcomes, strict=True) if passed]
