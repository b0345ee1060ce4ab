"""Finds the trials behind a reference, which may be the copy of `results.json` that `--out` made."""

import filecmp
import os
from pathlib import Path

from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RUNS_ROOT, RunDir, find_run
from evalctl.runs.names import is_safe_id
from evalctl.workflows.report import load_results


def run_with_trials(reference: str, flag: str | None = None) -> RunDir:
    """A copy leads only to a run with the very same results, since an id can have been used again."""
    try:
        return find_run(reference, flag)
    except EvalctlError as error:
        copy = next(filter(os.path.isfile, (Path(reference), Path(reference, "results.json"))), None)
        if copy is None:
            raise
        run_id = load_results(reference, flag).run_id
        run = RunDir(RUNS_ROOT / run_id)
        if (
            is_safe_id(run_id)
            and os.path.isfile(run.results)
            and filecmp.cmp(copy, run.results, shallow=False)
        ):
            return run
        raise error.amend(
            message=f'{copy} is a copy from run "{run_id}", and no run in {RUNS_ROOT} has these results.',
            hint="A results file alone holds no trials. Name the run by its id or its directory.",
        ) from None
