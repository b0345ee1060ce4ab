"""The files from which a program learns its case, and the paths at which it finds them."""

from pathlib import Path

from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import store
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.spec.load import LoadedCase


def paths_in(folder: str | Path, case: LoadedCase) -> ProgramPaths:
    return ProgramPaths(
        case_file=f"{folder}/{files.INPUT}",
        workspace=f"{folder}/{files.WORKSPACE}",
        output_file=f"{folder}/{files.OUTPUT}",
        task_file=f"{folder}/{files.TASK}",
        diff_file="" if case.diff is None else f"{folder}/{files.DIFF}",
        suite_dir=f"{folder}/suite",
    )


def store_inputs(folder: str | Path, case: LoadedCase, record: dict[str, object]) -> bytes:
    """`record` is the case as the program may see it. Returns that as it was stored."""
    stored = store(folder, files.INPUT, record)
    store(folder, files.TASK, case.spec.task)
    if case.diff is not None:
        store(folder, files.DIFF, case.diff)
    return stored
