"""From what the invoker asked for to the probe that it stands for. Writes nothing and runs no code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.files.hashing import hash_value
from evalctl.files.store import read_if_intact
from evalctl.runs.composite.probe_directory import ProbeFiles
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.runs.directory import RUNS_ROOT, RunDir, find_run
from evalctl.runs.execution.contact import identity_differences
from evalctl.runs.execution.engine import conflict_error, is_taken
from evalctl.runs.lifecycle import unused_paths
from evalctl.runs.record import RunRecord
from evalctl.scores.cases import Case
from evalctl.scores.gates import GateRules
from evalctl.suites.definition import Definition, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.suites.probing import Prober
from evalctl.suites.results.probe import ProbeResult
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.prepare import PreparedRun, open_snapshot, prepare_cases, snapshot_changed
from evalctl.workflows.running.stored_options import cannot_change, resumed_options
from evalctl.workflows.selection import select_cases


class SearchChoices(Struct, frozen=True, kw_only=True):
    """What the invoker said of the search. None leaves it to the default, or to the stored probe."""

    budget: int | None = None
    seed: int | None = None
    vary: tuple[str, ...] | None = None


class PreparedProbe(Struct, frozen=True, kw_only=True):
    """A probe that is ready to start or to go on. `first` is its first round, and `record` its own run's."""

    prober: Prober[Definition]
    settings: ProbeSettings
    first: PreparedRun
    record: RunRecord
    run: RunDir
    notices: Sequence[Notice]


def find_probe(reference: str, options: RunOptions, choices: SearchChoices) -> tuple[RunDir, ProbeSettings]:
    """The probe that `--resume` names. Flags may be repeated, but not changed."""
    run = find_run(reference, "--resume")
    stored = run.record
    if not stored.probe:
        raise bad_value("--resume", f'"{run.id}" is not a probe.', "Give it to `evalctl run --resume`.")
    if options.suite not in (None, stored.suite.source, stored.suite.name):
        raise cannot_change("SUITE", stored)
    for name, given in structs.asdict(choices).items():
        if given not in (None, getattr(stored.probe, name)):
            raise cannot_change(f"--{name}", stored)
    return run, stored.probe


def prepare_probe(options: RunOptions, choices: SearchChoices, *, will_run: bool) -> PreparedProbe:
    if options.resume is not None:
        return _prepare_resume(options, *find_probe(options.resume, options, choices), will_run)
    if options.suite is None:
        hint = "Name a suite, such as examples/freight, or pass --resume RUN."
        raise EvalctlError(Code.CASE_INVALID, "There is nothing to probe.", hint)
    definition = open_suite(locate(options.suite))
    given = {name: value for name, value in structs.asdict(choices).items() if value is not None}
    settings = ProbeSettings(**given, **_selection(definition, _cases_to_probe(definition, options)))
    return _prepared(definition, options.suite, settings, options, None, will_run)


def _prepare_resume(
    options: RunOptions, run: RunDir, settings: ProbeSettings, will_run: bool
) -> PreparedProbe:
    definition = open_snapshot(run, ProbeFiles(run).suite)
    stored = _selection(definition, [case for case in definition.cases if case.id in settings.cases])
    if structs.replace(settings, **stored) != settings:
        raise snapshot_changed(run)
    if options.tasks or options.tags:
        settings = structs.replace(settings, **_selection(definition, _cases_to_probe(definition, options)))
    inherited = resumed_options(options, run, will_run=will_run).updated(fail_on_fail=False)
    inherited = definition.inherit(inherited, run.record, will_run=will_run)
    return _prepared(definition, run.record.suite.source, settings, inherited, run, will_run)


def _cases_to_probe(definition: Definition, options: RunOptions) -> list[Case]:
    """A probe that has added its findings to the suite is still the same probe."""
    named = RunDir(Path(options.runs_dir or RUNS_ROOT, options.run_id)) if options.run_id else None
    own = named and read_if_intact(ProbeFiles(named).findings, ProbeResult)
    cases = select_cases(definition, options.tasks, options.tags)
    return [case for case in cases if not own or case.id not in own.tasks]


def _selection(definition: Definition, cases: Sequence[Case]) -> dict[str, Any]:
    """The fields of `ProbeSettings` that say what is probed."""
    return {
        "cases": tuple(case.id for case in cases),
        "cases_hash": hash_value(definition.identity(cases).cases),
    }


def _prepared(
    definition: Definition,
    source: str,
    settings: ProbeSettings,
    options: RunOptions,
    run: RunDir | None,
    will_run: bool,
) -> PreparedProbe:
    if (prober := definition.prober(settings)) is None:
        cause = f'"{source}" is a {definition.kind} suite, whose cases cannot be varied.'
        raise bad_value("SUITE", cause, "Name a domain. `evalctl audit` tests a suite of any kind.")
    suite = prober.first_round()
    first = prepare_cases(suite, source, suite.cases, options, will_run=will_run)
    run = run or (_unused(first.run) if first.id_is_default else first.run)
    record = structs.replace(first.record, run_id=run.id, probe=settings, gates=GateRules(fail_on_fail=True))
    if is_taken(run):
        _require_same_probe(run, record, first.record)
    standing = [notice for notice in first.notices if notice.code != Code.REVIEW_PENDING]
    notices = [*suite_notices(definition), *standing]
    return PreparedProbe(
        prober=prober, settings=settings, first=first, record=record, run=run, notices=notices
    )


def _unused(default: RunDir) -> RunDir:
    return RunDir(next(unused_paths(default.path.with_name(f"{default.id}-probe"))))


def _require_same_probe(run: RunDir, wanted: RunRecord, first_round: RunRecord) -> None:
    if not (stored := run.record.probe) or not wanted.probe:
        differences = ["being a probe"]
    else:
        words = {"cases_hash": "the suite's content", "cases": "the selected cases"}
        then, now = structs.asdict(stored), structs.asdict(wanted.probe)
        differences = [words.get(name, f"--{name}") for name in then if then[name] != now[name]]
        if not differences and is_taken(played := ProbeFiles(run).round(1)):
            differences = identity_differences(played, first_round)
    if differences:
        raise conflict_error(run, differences, "probe")
