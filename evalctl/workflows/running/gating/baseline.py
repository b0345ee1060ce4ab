"""Baselines: reading one, and comparing two finished runs."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RUNS_ROOT, RunDir, means_latest
from evalctl.runs.record import RunRecord
from evalctl.runs.results import Results, Summary, apply_gates, baseline_snapshot, compare_with
from evalctl.scores.comparison import Baseline, BaselineOrigin, Comparison
from evalctl.scores.gates import GateRules
from evalctl.suites.options import RunOptions
from evalctl.workflows.reading.results import load_results, run_behind
from evalctl.workflows.running.gating.gates import gate_rules
from evalctl.workflows.running.gating.latest_baseline import latest_baseline


def read_baseline(
    given: Baseline | str, flag: str, later: RunRecord | Results, root: Path = RUNS_ROOT
) -> Baseline:
    """What the run `later` is compared with. `root` is where `latest` looks."""
    if isinstance(given, Baseline):
        baseline = given
    elif means_latest(given, root):
        baseline = baseline_snapshot(latest_baseline(later, root, flag))
    else:
        try:
            baseline = baseline_snapshot(load_results(given, flag))
        except EvalctlError as error:
            message = error.message if error.message.startswith(flag) else f"{flag}: {error.message}"
            raise error.amend(flag=flag, message=message) from None
        if (run := run_behind(given, flag)) is not None:
            baseline = structs.replace(baseline, origin=_origin(run))
    _require_usable(baseline, flag, later.suite.name, later.suite.kind)
    return baseline


def baseline_for(options: RunOptions, record: RunRecord, stored: Baseline | None) -> Baseline | None:
    """The one that the invoker names, or else the one that an earlier call stored."""
    root = Path(options.runs_dir or RUNS_ROOT)
    if options.baseline is None or (options.resume and stored and means_latest(options.baseline, root)):
        return stored
    flag = "baseline" if isinstance(options.baseline, Baseline) else "--baseline"
    return read_baseline(options.baseline, flag, record, root)


def compare_results(
    baseline: Results | Baseline | str, results: Results, *, compare_changed: bool
) -> Comparison:
    given = baseline_snapshot(baseline) if isinstance(baseline, Results) else baseline
    return compare_with(results, read_baseline(given, "baseline", results), compare_changed=compare_changed)


def compare_stored(runs: Sequence[str], options: RunOptions) -> tuple[Results, Comparison]:
    """The last of `runs`, against the one before it or else its own stored baseline, under these gates."""
    results = load_results(runs[-1], "NEW")
    old = read_baseline(runs[0], "OLD", results) if len(runs) > 1 else None
    if old and old.run_id == results.run_id and means_latest(runs[-1]):
        cause = f'"{runs[-1]}" is run "{old.run_id}" itself, so nothing could have changed.'
        raise bad_value("NEW", cause, "Make the later run first, or name it by its id.")
    rules = gate_rules(options, results.cases, has_baseline=True)
    results = _judged(results, rules, old, "--baseline" if options.baseline else "OLD")
    if results.baseline is None:
        raise bad_value(
            "OLD", f'Run "{results.run_id}" had no --baseline.', "Name two runs: the older first."
        )
    return results, results.baseline


def with_added_gates(results: Results, options: RunOptions) -> Results:
    """A finished run under the gates and the baseline of this call.

    Its own gates stand beside them, unless the call gives the same gate again. So a run that failed does not
    turn green for being read with other flags.
    """
    old = None if options.baseline is None else read_baseline(options.baseline, "--baseline", results)
    rules = gate_rules(options, results.cases, has_baseline=bool(old or results.baseline))
    if old is None and rules == GateRules():
        return results
    if old is None and results.baseline and results.baseline.compare_changed:
        rules = structs.replace(rules, compare_changed=True)
    judged = _judged(results, rules, old, "--baseline")
    gates = tuple({gate.name: gate for gate in (*results.gates, *judged.gates)}.values())
    has_failed = any(gate.verdict is False for gate in gates)
    if results.outcome == "incomplete" or (judged.outcome == "incomplete" and not results.stopped_early):
        reason = results.incomplete_reason or judged.incomplete_reason
        return structs.replace(judged, gates=gates, outcome="incomplete", incomplete_reason=reason)
    if has_failed:
        return structs.replace(judged, gates=gates, outcome="gate_failed", incomplete_reason=None)
    return structs.replace(judged, gates=gates)


def record_for_repeat(run: RunDir, wanted: RunRecord) -> RunRecord:
    """The record for a call that may find its run there already, and then store other gates in it.

    A gate against that same run is refused, and the run remembers a gate on its baseline that it failed.
    """
    if not (run.is_run and (wanted.baseline or run.record.baseline or run.record.gates.replace_failed)):
        return wanted
    if wanted.baseline and wanted.baseline.is_of(run.record.run_id, _origin(run)):
        _refuse_gate_on_itself(wanted.gates, run.record.run_id, "--baseline")
    if run.record.gates.replace_failed or _replaces_failed_gate(run, wanted):
        return structs.replace(wanted, gates=structs.replace(wanted.gates, replace_failed=True))
    return wanted


def _replaces_failed_gate(run: RunDir, wanted: RunRecord) -> bool:
    """Gates that are only added to, on the same baseline, will judge the run again by themselves."""
    was, now = run.record.gates, wanted.gates
    is_eased = (
        (was.fail_on_regression and not now.fail_on_regression)
        or (was.fail_on_significant_drop and not now.fail_on_significant_drop)
        or (now.allow_changed and not was.allow_changed)
        or (was.compare_changed and not now.compare_changed)
    )
    if not was.on_baseline or (wanted.baseline == run.record.baseline and not is_eased):
        return False
    summary = read_if_intact(run.results, Summary)
    return summary is not None and any(gate.on_baseline for gate in summary.failed_gates)


def _origin(run: RunDir) -> BaselineOrigin:
    return BaselineOrigin(run.record.nonce, str(run.path), run.record.created_ts)


def _judged(results: Results, rules: GateRules, old: Baseline | None, flag: str) -> Results:
    judged = apply_gates(results, rules, old)
    if judged.baseline and judged.baseline.same_run:
        _refuse_gate_on_itself(rules, results.run_id, flag)
    return judged


def _refuse_gate_on_itself(rules: GateRules, run_id: str, flag: str) -> None:
    """For a run that is its own baseline. It may be compared with itself, but no gate may rest on that."""
    if rules.on_baseline:
        cause = f'the baseline is run "{run_id}" itself, so the gate could not fail.'
        raise bad_value(flag, cause, "Name an earlier run as the baseline, or make the later run first.")


def _require_usable(baseline: Baseline, flag: str, suite: str, kind: str) -> None:
    if (baseline.suite, baseline.kind) != (suite, kind):
        theirs = f'the {baseline.kind} suite "{baseline.suite}"'
        message = f'{flag}: run "{baseline.run_id}" is of {theirs}, and not of "{suite}".'
        raise EvalctlError(Code.CASE_INVALID, message, "Name a run of the same suite.", flag=flag)
    if baseline.stopped_early:  # Its gates would pass over every case that it never reached.
        message = f'{flag}: --fail-fast stopped run "{baseline.run_id}" early, so it cannot be a baseline.'
        resume = command_line("run", "--resume", baseline.run_id)
        hint = f"Complete it with `{resume}`, or name a whole run."
        raise EvalctlError(Code.CASE_INVALID, message, hint, flag=flag)
