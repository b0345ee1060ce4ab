"""From the flags and the models file to one prepared run for each row. Writes nothing and runs no code."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.hashing import short_hash
from evalctl.runs.composite.board_directory import BOARDS, BoardDir
from evalctl.runs.directory import RUNS_ROOT, RunDir, means_latest
from evalctl.runs.names import slug
from evalctl.scores.cases import Case
from evalctl.scores.gates import GateRules
from evalctl.suites.definition import Definition
from evalctl.suites.leaderboard import LeaderboardRules, RowValues
from evalctl.suites.option import declared
from evalctl.suites.options import BaselineOptions, GateOptions, RunOptions
from evalctl.workflows.kinds import kind_named, require_fit
from evalctl.workflows.leaderboard.baseline import latest_before_board
from evalctl.workflows.leaderboard.models_file import DO_NOTHING, CheckedModelsFile
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.running.prepare import PreparedRun, prepare_cases
from evalctl.workflows.selection import select_cases

BOARDS_ROOT = Path("evals/leaderboards")
# These bear on the agents alone.
_NOT_FOR_DOING_NOTHING = ("max_cost", *declared(GateOptions, BaselineOptions))


class PreparedRow(Struct, frozen=True, kw_only=True):
    """One row of a board, with its run.

    `key` is the label as a file's name. `prepared` is an error if the agent could not even be found.
    """

    label: str
    key: str
    does_nothing: bool
    run: RunDir
    prepared: PreparedRun | EvalctlError


class PreparedBoard(Struct, frozen=True, kw_only=True):
    """All the rows of a board, ready to be run.

    The do-nothing row comes first, so that a fault in the suite shows before anything is paid for.
    `latest_id` is the run that `--baseline latest` stood for, if that was given.
    """

    definition: Definition
    cases: tuple[Case, ...]
    k: int
    max_cost: float | None
    out: Path
    rows: tuple[PreparedRow, ...]
    latest_id: str | None

    @property
    def runs(self) -> list[PreparedRun]:
        return [each.prepared for each in self.rows if isinstance(each.prepared, PreparedRun)]

    @property
    def directory(self) -> BoardDir:
        """The same rows make the same board."""
        agents = short_hash([row.key for row in self.rows])[:8]
        return BoardDir(BOARDS / f"{_id_prefix(self.definition)}{agents}")

    @property
    def is_gated(self) -> bool:
        return any(each.record.gates != GateRules() for each in self.runs)


def prepare_board(suite: str, models: str, options: RunOptions) -> PreparedBoard:
    definition = open_suite(locate(suite))
    kind = kind_named(definition.kind)
    require_fit(options, kind)
    listed, rules = CheckedModelsFile(models, kind), kind.leaderboard_rules()
    cases = select_cases(definition, options.tasks, options.tags)
    latest = None
    if means_latest(options.baseline):
        latest = latest_before_board(definition, suite, cases, _id_prefix(definition))
        options = options.updated(baseline=latest)
    k = options.trials or listed.spec.k
    typed_user = options.values().get("user")
    shared = options.updated(suite=suite, trials=k, out=None, user=typed_user or listed.spec.user)
    shared = rules.shared_options(shared, listed.rows)
    rows: list[PreparedRow] = []
    for index, label, row in _rows_to_run(listed, rules):
        does_nothing = not rows
        own = shared.updated(**row, **dict.fromkeys(_NOT_FOR_DOING_NOTHING if does_nothing else ()))
        own = rules.row_options(own, does_nothing=does_nothing)
        try:
            rows.append(_prepared_row(definition, cases, own, label, does_nothing=does_nothing))
        except EvalctlError as error:
            is_typed = typed_user is not None and error.failure.flag == "--user"
            raise error if is_typed else listed.placed(error, index) from None
    out = Path(options.out) if options.out else BOARDS_ROOT / slug(definition.name)
    return PreparedBoard(
        definition=definition,
        cases=cases,
        k=k,
        max_cost=options.max_cost,
        out=out,
        rows=tuple(rows),
        latest_id=latest.run_id if latest else None,
    )


def _id_prefix(definition: Definition) -> str:
    return f"board-{slug(definition.name)}-"


def _rows_to_run(listed: CheckedModelsFile, rules: LeaderboardRules) -> list[tuple[int, str, RowValues]]:
    """Each with its place in the file and its label. The do-nothing row is added if the file has none."""
    rows = [(index, listed.spec.models[index].label, row) for index, row in enumerate(listed.rows)]
    added = (0, DO_NOTHING, {rules.agent_option: rules.idle_agent})
    idle = next((row for row in rows if rules.is_idle(row[2])), added)
    return [idle, *(row for row in rows if row is not idle)]


def _prepared_row(
    definition: Definition, cases: Sequence[Case], options: RunOptions, label: str, *, does_nothing: bool
) -> PreparedRow:
    key = "do-nothing" if does_nothing else _key(label)
    run_id = _id_prefix(definition) + key
    options = options.updated(run_id=run_id)
    prepared: PreparedRun | EvalctlError
    try:
        prepared = _owing_skips(
            prepare_cases(definition, options.suite or "", cases, options, will_run=False)
        )
    except EvalctlError as error:
        if error.code != Code.AGENT_UNAVAILABLE:
            raise
        prepared = error
    if does_nothing and isinstance(prepared, PreparedRun):
        # It is free, so other inputs get another run instead of a conflict.
        run_id = f"{run_id}-{short_hash(prepared.record.identity())[:8]}"
        record = structs.replace(prepared.record, run_id=run_id)
        prepared = structs.replace(prepared, record=record, run=RunDir(RUNS_ROOT / run_id))
    run = RunDir(RUNS_ROOT / run_id)
    return PreparedRow(label=label, key=key, does_nothing=does_nothing, run=run, prepared=prepared)


def _owing_skips(prepared: PreparedRun) -> PreparedRun:
    """A ranking needs every trial, also of a kind of suite that would let a skipped one stand."""
    conventions = structs.replace(prepared.record.conventions, tolerates_skips=False)
    return structs.replace(prepared, record=structs.replace(prepared.record, conventions=conventions))


def _key(label: str) -> str:
    """Labels that differ only in what a file's name cannot hold must not share a run."""
    plain = slug(label).lower()
    return plain if plain == label.lower() != "do-nothing" else f"{plain}-{short_hash(label)[:6]}"
