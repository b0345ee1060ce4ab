"""From the flags and the models file to one prepared run for each row. Writes nothing and runs no code."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.conversation import choice as casting
from evalctl.files.canon import short_hash
from evalctl.models.choice import ACCESS_FLAGS, Access, fields_used, require_all_used
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.names import slug
from evalctl.scores.cases import Case
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions, require_fit
from evalctl.workflows.leaderboard.models_file import DO_NOTHING, Entry, Roster
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.prepare import Prepared, assemble
from evalctl.workflows.selection import select_cases

BOARDS_ROOT = Path("evals/leaderboards")

_IDLE_RUNNER = Entry(label=DO_NOTHING, runner_argv="true")


class Entrant(Struct, frozen=True, kw_only=True):
    """`key` is the label as a file's name. `prepared` is an error if the agent could not even be found."""

    label: str
    key: str
    does_nothing: bool
    run: RunDir
    prepared: Prepared | EvalctlError


class Lineup(Struct, frozen=True, kw_only=True):
    """The do-nothing row comes first, so that a fault in the suite shows before anything is paid for."""

    definition: Definition
    cases: tuple[Case, ...]
    k: int
    max_cost: float | None
    out: Path
    entrants: tuple[Entrant, ...]

    @property
    def runs(self) -> list[Prepared]:
        return [each.prepared for each in self.entrants if isinstance(each.prepared, Prepared)]


def line_up(suite: str, models: str, options: RunOptions) -> Lineup:
    definition = open_suite(locate(suite))
    require_fit(options, definition.kind)
    roster = Roster(models, definition.kind)
    cases = select_cases(definition, options.tasks, options.tags)
    k = options.trials or roster.spec.k
    shared = structs.replace(options, suite=suite, trials=k, out=None)
    if definition.kind == "domain":
        shared = _with_caller(shared, roster)
    entrants: list[Entrant] = []
    for index, entry in _entries(roster, definition.kind):
        try:
            entrants.append(_entrant(definition, cases, shared, entry, does_nothing=not entrants))
        except EvalctlError as error:
            is_typed = options.user is not None and error.failure.flag == "--user"
            raise error if is_typed else roster.placed(error, index) from None
    out = Path(options.out) if options.out else BOARDS_ROOT / slug(definition.name)
    return Lineup(
        definition=definition, cases=cases, k=k, max_cost=options.max_cost, out=out, entrants=tuple(entrants)
    )


def _entries(roster: Roster, kind: str) -> list[tuple[int, Entry]]:
    """Each with its place in the file. A row there whose agent is `noop` is the do-nothing row."""
    listed = list(enumerate(roster.spec.models))
    added = Entry(label=DO_NOTHING, agent="noop") if kind == "domain" else _IDLE_RUNNER
    idle = next((row for row in listed if row[1].agent == "noop"), (0, added))
    return [idle, *(row for row in listed if row is not idle)]


def _with_caller(options: RunOptions, roster: Roster) -> RunOptions:
    """One caller for all, which is scripted by default only if it would be for every agent."""
    agents = [entry.agent for entry in roster.spec.models]
    defaults = set(map(casting.default_caller, agents))
    user = (
        options.user or roster.spec.user or (defaults.pop() if len(defaults) == 1 else casting.DEFAULT_MODEL)
    )
    require_all_used(Access(**{field: getattr(options, field) for field in ACCESS_FLAGS}), [*agents, user])
    if options.agent_headers and not any(map(casting.is_url, agents)):
        raise bad_value("--agent-header", "no row's agent is a URL.", "Remove --agent-header.")
    return structs.replace(options, user=user)


def _entrant(
    definition: Definition, cases: Sequence[Case], shared: RunOptions, entry: Entry, *, does_nothing: bool
) -> Entrant:
    key = "do-nothing" if does_nothing else _key(entry.label)
    run_id = f"board-{slug(definition.name)}-{key}"
    options = structs.replace(_own_options(shared, entry, does_nothing), run_id=run_id)
    prepared: Prepared | EvalctlError
    try:
        prepared = _owing_skips(assemble(definition, shared.suite or "", cases, options, will_run=False))
    except EvalctlError as error:
        if error.code != Code.AGENT_UNAVAILABLE:
            raise
        prepared = error
    if does_nothing and isinstance(prepared, Prepared):
        # It is free, so other inputs get another run instead of a conflict.
        run_id = f"{run_id}-{short_hash(prepared.record.identity())[:8]}"
        record = structs.replace(prepared.record, run_id=run_id)
        prepared = structs.replace(prepared, record=record, run=RunDir(RUNS_ROOT / run_id))
    run = RunDir(RUNS_ROOT / run_id)
    return Entrant(label=entry.label, key=key, does_nothing=does_nothing, run=run, prepared=prepared)


def _owing_skips(prepared: Prepared) -> Prepared:
    """A ranking needs every trial, also of a kind of suite that would let a skipped one stand."""
    conventions = structs.replace(prepared.record.conventions, tolerates_skips=False)
    return structs.replace(prepared, record=structs.replace(prepared.record, conventions=conventions))


def _own_options(shared: RunOptions, entry: Entry, does_nothing: bool) -> RunOptions:
    """A run refuses a flag that it has no use for, so each row gets just its own."""
    user = "silent" if does_nothing and shared.user else shared.user
    used = {field for spec in (entry.agent, user) for field in fields_used(spec, shared.provider)}
    return structs.replace(
        shared,
        agent=entry.agent,
        effort=entry.effort,
        runner_argv=entry.runner_argv,
        user=user,
        agent_headers=shared.agent_headers if casting.is_url(entry.agent) else (),
        max_cost=None if does_nothing else shared.max_cost,
        **{field: None for field in ACCESS_FLAGS if field not in used},
    )


def _key(label: str) -> str:
    """Labels that differ only in what a file's name cannot hold must not share a run."""
    plain = slug(label).lower()
    return plain if plain == label.lower() != "do-nothing" else f"{plain}-{short_hash(label)[:6]}"
