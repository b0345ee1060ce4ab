"""What `latest` means as a baseline: not any newest run, but the newest that is fit to compare with."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import LATEST, RunDir, newest_first
from evalctl.runs.record import RunRecord, SuiteRef
from evalctl.runs.results import Results
from evalctl.workflows.opening import locate
from evalctl.workflows.reading.results import finished_results


def latest_baseline(later: RunRecord | Results, root: Path, flag: str, but: Container[str] = ()) -> Results:
    """Of the fit runs that began before `later`, those that graded the most of its cases, and the newest.

    So a replay or a run of a few cases does not take the place of a whole run. A run that passed none of
    them counts as having graded none, since nothing could do worse. `but` are the ids of runs to pass over.
    """
    wanted, best, most = {case.id for case in later.cases}, None, -1
    for run in _earlier_runs(later.run_id, root):
        if run.id in but:
            continue
        with suppress(EvalctlError, OSError):  # A damaged run is no baseline.
            if not _is_alike(run.record, later) or sum(c.id in wanted for c in run.record.cases) <= most:
                continue
            results = finished_results(run)
            graded = [case for case in results.gated_cases if case.graded and case.id in wanted]
            covered = len(graded) if any(case.passes for case in graded) else 0
            if covered > most and _sets_a_standard(results, run.record):
                best, most = results, covered
        if most == len(wanted):
            break
    if best is None:
        raise EvalctlError(
            Code.RUN_NOT_FOUND,
            f'{flag}: "{LATEST}" finds no earlier run of "{later.suite.name}" in {root} to compare with.',
            "It takes a complete run of this suite that failed no gate on its own baseline. "
            "Make one first, or name a run by its id.",
            flag=flag,
        )
    return best


def _earlier_runs(run_id: str, root: Path) -> list[RunDir]:
    """All of them, unless the run with this id has begun already."""
    runs = newest_first(root)
    ids = [run.id for run in runs]
    return runs[ids.index(run_id) + 1 :] if run_id in ids else runs


def _is_alike(earlier: RunRecord, later: RunRecord | Results) -> bool:
    """A probe looks for failures, and `noop` does nothing, so hardly anything could do worse than they."""
    is_same_sort = earlier.origin.case_source == ("traces" if later.traces else "suite")
    return is_same_sort and not earlier.is_noop and _is_same(earlier.suite, later.suite)


def _is_same(one: SuiteRef, other: SuiteRef) -> bool:
    """Two suites can share a name, so they must also share their place or their content."""
    if (one.name, one.kind) != (other.name, other.kind):
        return False
    if one.source == other.source or one.hash == other.hash:
        return True
    return locate(one.source).samefile(locate(other.source))


def _sets_a_standard(results: Results, record: RunRecord) -> bool:
    """If a run that regressed were the next baseline, repeating a failed command would make it pass."""
    gates = [gate for gate in results.gates if gate.on_baseline]
    if results.is_partial or record.gates.replace_failed or not all(gate.ok for gate in gates):
        return False
    # A regrade keeps its source's baseline, but not the gates that the source may have failed.
    is_unchecked = record.regraded_from is not None and not gates
    return not (is_unchecked and results.baseline and any(case.regressed for case in results.baseline.cases))
