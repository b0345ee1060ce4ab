"""Baselines: reading one, and comparing two finished runs."""

from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.runs.results import Results, apply_gates, baseline_snapshot, compare_with
from evalctl.scores.comparison import Baseline, Comparison
from evalctl.suites.options import RunOptions
from evalctl.workflows.reading.results import load_results
from evalctl.workflows.running.gates import gate_rules


def read_baseline(reference: str, flag: str, suite: str, kind: str) -> Baseline:
    try:
        baseline = baseline_snapshot(load_results(reference, flag))
    except EvalctlError as error:
        message = error.message if error.message.startswith(flag) else f"{flag}: {error.message}"
        raise error.amend(flag=flag, message=message) from None
    _require_usable(baseline, flag, suite, kind)
    return baseline


def baseline_for(options: RunOptions, suite: str, kind: str, stored: Baseline | None) -> Baseline | None:
    """The one that the invoker names, or else the one that an earlier call stored."""
    if isinstance(options.baseline, Baseline):
        _require_usable(options.baseline, "baseline", suite, kind)
        return options.baseline
    return stored if options.baseline is None else read_baseline(options.baseline, "--baseline", suite, kind)


def compare_results(baseline: Results | Baseline, results: Results, *, compare_changed: bool) -> Comparison:
    old = baseline_snapshot(baseline) if isinstance(baseline, Results) else baseline
    _require_usable(old, "baseline", results.suite.name, results.suite.kind)
    return compare_with(results, old, compare_changed=compare_changed)


def compare_stored(runs: Sequence[str], options: RunOptions) -> tuple[Results, Comparison]:
    """The last of `runs`, against the one before it or else its own stored baseline, under these gates."""
    results = load_results(runs[-1], "NEW")
    suite = results.suite
    old = read_baseline(runs[0], "OLD", suite.name, suite.kind) if len(runs) > 1 else None
    results = apply_gates(results, gate_rules(options, results.cases, has_baseline=True), old)
    if results.baseline is None:
        raise bad_value(
            "OLD", f'Run "{results.run_id}" had no --baseline.', "Name two runs: the older first."
        )
    return results, results.baseline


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
