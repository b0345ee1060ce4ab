"""From what the invoker asked for to the probe that it stands for. Writes nothing and runs no code."""

from collections.abc import Sequence
from itertools import count

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.runs.directory import RunDir, find_run
from evalctl.runs.execution.contact import identity_differences
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.record import ProbeSettings, RunRecord
from evalctl.scores.gates import GateRules
from evalctl.suites.definition import Definition, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.suites.probing import Prober
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.probing.rounds import round_of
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

    prober: Prober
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
    cases = tuple(case.id for case in select_cases(definition, options.tasks, options.tags))
    settings = ProbeSettings(**given, suite_hash=definition.hash, cases=cases)
    return _prepared(definition, options.suite, settings, options, None, will_run)


def _prepare_resume(
    options: RunOptions, run: RunDir, settings: ProbeSettings, will_run: bool
) -> PreparedProbe:
    definition = open_snapshot(run, run.probed_suite)
    if definition.hash != settings.suite_hash:
        raise snapshot_changed(run)
    if options.tasks or options.tags:
        cases = tuple(case.id for case in select_cases(definition, options.tasks, options.tags))
        settings = structs.replace(settings, cases=cases)
    inherited = resumed_options(options, run, will_run=will_run).updated(fail_on_fail=False)
    inherited = definition.inherit(inherited, run.record, will_run=will_run)
    return _prepared(definition, run.record.suite.source, settings, inherited, run, will_run)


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
    names = (f"{default.id}-probe{'' if n == 1 else f'-{n}'}" for n in count(1))
    return RunDir(next(path for path in map(default.path.with_name, names) if not path.exists()))


def _require_same_probe(run: RunDir, wanted: RunRecord, first_round: RunRecord) -> None:
    if not (stored := run.record.probe) or not wanted.probe:
        differences = ["being a probe"]
    else:
        words = {"suite_hash": "the suite's content", "cases": "the selected cases"}
        then, now = structs.asdict(stored), structs.asdict(wanted.probe)
        differences = [words.get(name, f"--{name}") for name in then if then[name] != now[name]]
        if not differences and is_taken(played := round_of(run, 1)):
            differences = identity_differences(played, first_round)
    if differences:
        raise EvalctlError(
            Code.RUN_CONFLICT,
            f'Run "{run.id}" stands for something else. What differs: {", ".join(differences)}.',
            "Start a new probe with another --run-id, or put back what changed.",
        )
