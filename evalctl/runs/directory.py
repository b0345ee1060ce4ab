"""Where runs are, and where things are in a run."""

import os
from contextlib import suppress
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import nearest, unknown
from evalctl.files.flag_paths import SAVE_IT, is_pipe
from evalctl.files.store import UNREADABLE, read_if_intact, read_json
from evalctl.runs import upstream
from evalctl.runs.names import case_folders, is_safe_id, upstream_folder
from evalctl.runs.record import FORMAT_VERSION, RunRecord

RUNS_ROOT = Path("evals/runs")
# Stands for the newest run, wherever a run is named.
LATEST = "latest"


class _Versioned(Struct):
    """The one field of a stored file that is read before its format is known."""

    format_version: int


class _Dated(Struct):
    """The one field of `run.json` that orders runs."""

    created_ts: datetime


class RunDir:
    """A run's directory: the path of each file in it, and its record.

    Give the `record` of a run that is not on disk yet. Otherwise it is read when first needed.
    """

    def __init__(self, path: Path, record: RunRecord | None = None) -> None:
        if record is not None:
            self.record = record
        self.path = path
        self.record_file = path / "run.json"
        self.snapshot = path / "suite-snapshot"
        self.cases = path / "cases"
        self.attempts = path / "attempts"
        self.journals = path / "journals"
        self.ledger = path / "usage.jsonl"
        self.results = path / "results.json"
        self.report = path / "report.md"
        self.html = path / "report.html"
        self.manifest = path / "manifest.json"
        self.reservation = path / ".reservation.json"
        self.lock = path / ".lock"
        self.cancel_request = path / ".cancel.json"
        self.answer = path / ".answer.json"
        self.log = path / "run.log"

    @property
    def id(self) -> str:
        return Path(os.path.normpath(self.path.absolute())).name

    @property
    def reference(self) -> str:
        """How a command names this run: its id where that finds it, else its path."""
        if self.path.parent == RUNS_ROOT and is_safe_id(self.id):
            return self.id
        return str(self.path) if self.path.is_absolute() else f"./{self.path}"

    @property
    def is_run(self) -> bool:
        """False for a folder of someone's own, even if it is empty or a file in it has one of our names."""
        if os.path.isdir(self.snapshot) or os.path.isfile(self.reservation):
            return True
        try:
            return bool(self.record.run_id)
        except (EvalctlError, OSError):
            return False

    @property
    def finished(self) -> bool:
        """The manifest is written last, and removed first when the run is reopened."""
        return self.manifest.is_file()

    @cached_property
    def record(self) -> RunRecord:
        stored = require_known_format(self.record_file)
        try:
            if stored is not None:
                return read_json(self.record_file, RunRecord)
            if self.finished and not self.record_file.exists() and not self.results.exists():
                return upstream.from_manifest(self.manifest)
            return upstream.from_run_file(self.record_file)
        except UNREADABLE as error:
            raise corrupt(self.record_file, error, "Restore the file, or use another run id.") from None

    @cached_property
    def _folders(self) -> dict[str, str]:
        if self.record.format_version == upstream.UPSTREAM_FORMAT:
            return {case.id: upstream_folder(case.id) for case in self.record.cases}
        return case_folders(case.id for case in self.record.cases)

    def defining_files(self) -> list[Path]:
        """Whatever changes a run replaces or removes at least one of these."""
        return [self.record_file, self.results, self.manifest]

    def trial_name(self, case: str, trial: int) -> str:
        return self._folders[case] + (f"@{trial}" if trial else "")

    def trial_folder(self, case: str, trial: int) -> Path:
        return _inside(self.cases, self.trial_name(case, trial))

    def earlier_attempts(self, case: str, trial: int) -> Path:
        """Holds one numbered folder for each attempt at a trial that was skipped or cut short."""
        return self.attempts / self.trial_name(case, trial)

    def journal(self, case: str, trial: int) -> str:
        """Every trial looks for one, and a `Path` would cost more than the look."""
        return f"{self.journals}/{self.trial_name(case, trial)}.jsonl"


@lru_cache(maxsize=1024)
def _inside(folder: Path, name: str) -> Path:
    """A trial's paths are asked for several times while it is in flight."""
    return folder / name


def corrupt(file: Path, cause: object, hint: str) -> EvalctlError:
    return EvalctlError(
        Code.RUN_CORRUPT, f"{file} cannot be used: {getattr(cause, 'strerror', cause)}.", hint
    )


def require_known_format(file: Path) -> int | None:
    """The version of our format that a file is in. None if it names none."""
    stored = read_if_intact(file, _Versioned)
    if stored is not None and stored.format_version > FORMAT_VERSION:
        cause = f"it is in format {stored.format_version}, and this evalctl reads up to {FORMAT_VERSION}"
        raise corrupt(file, cause, "Upgrade evalctl.")
    return None if stored is None else stored.format_version


def run_ids(root: Path = RUNS_ROOT) -> list[str]:
    try:
        with os.scandir(root) as entries:
            names = [entry.name for entry in entries if not entry.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(name for name in names if RunDir(root / name).is_run)


def newest_first(root: Path = RUNS_ROOT) -> list[RunDir]:
    """The runs in a folder, by when they began. A resume does not make a run newer."""
    return sorted((RunDir(root / id) for id in run_ids(root)), key=_begun, reverse=True)


def _begun(run: RunDir) -> tuple[float, float]:
    """The time on disk orders runs whose recorded times are equal, and places one with a damaged record."""
    on_disk, dated = 0.0, None
    with suppress(OSError):
        on_disk = (run.snapshot if run.snapshot.exists() else run.path).stat().st_mtime
        dated = read_if_intact(run.record_file, _Dated)
    return dated.created_ts.timestamp() if dated else on_disk, on_disk


def means_latest(reference: object, root: Path = RUNS_ROOT) -> bool:
    """A run or a path that is really named `latest` keeps its name."""
    return reference == LATEST and not any(os.path.lexists(at / LATEST) for at in (Path(), root, RUNS_ROOT))


def resolve_latest(reference: str, flag: str | None = None, root: Path = RUNS_ROOT) -> str:
    """The reference as it is, or for `latest` the newest run's own, finished or not."""
    if not means_latest(reference, root):
        return reference
    if runs := newest_first(root):
        return runs[0].reference
    message = f'{flag + ": " if flag else ""}"{LATEST}" names the newest run, and {root} has none.'
    raise EvalctlError(Code.RUN_NOT_FOUND, message, "Start one with `evalctl run SUITE`.", flag=flag)


def find_run(reference: str, flag: str | None = None) -> RunDir:
    """The run with this id, or at this path: its directory or its `results.json`. `latest` is the newest."""
    if flag != "--run-dir":
        reference = resolve_latest(reference, flag)
    is_id = is_safe_id(reference.replace("-sha256:", "-"))  # Upstream evalctl's replay ids hold a colon.
    if is_id and flag != "--run-dir" and (run := RunDir(RUNS_ROOT / reference)).is_run:
        return run
    path = Path(reference)
    run = RunDir(path.parent if path.name == "results.json" else path)
    if any(os.path.isfile(file) for file in (run.record_file, run.manifest)):
        return run
    lead = f"{flag}: " if flag else ""
    if is_pipe(reference):
        raise EvalctlError(
            Code.RUN_NOT_FOUND, f"{lead}{reference} is a pipe or a device.", SAVE_IT, flag=flag
        )
    message = f'{lead}No run has the id or the path "{reference}".'
    ids = run_ids()
    valid = [str(RUNS_ROOT / id) for id in ids] if flag == "--run-dir" else ids
    hint = "" if ids else f"There are no runs in {RUNS_ROOT}. Start one with `evalctl run SUITE`."
    if reference == LATEST:
        hint = "Here it is a path, and not the newest run. `evalctl jobs list` shows the ids."
    elif ids and flag != "--run-dir" and nearest(reference, [*ids, LATEST]) == LATEST:
        valid = [*ids, LATEST]
    raise unknown(Code.RUN_NOT_FOUND, message, reference, valid, hint, flag=flag)
