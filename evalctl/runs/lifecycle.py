"""Making and deleting a run directory, each in one step that no crash can leave half done."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.removal import remove_if_possible, remove_tree
from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.record import RunRecord
from evalctl.runs.reservation import Reservation, lock_run

_SCRATCH = ".scratch-"
_ABANDONED_AFTER_SECONDS = 3600


def unused_paths(first: Path) -> Iterator[Path]:
    """The places for a run with a default id: that id, and then with a number added."""
    paths = (first if n == 1 else first.with_name(f"{first.name}-{n}") for n in count(1))
    return (path for path in paths if not path.exists())


def id_conflict(run: RunDir, message: str, hint: str) -> EvalctlError:
    """For a --run-id that is taken. It suggests one that is free."""
    free = next(path for path in unused_paths(run.path) if path != run.path).name
    return EvalctlError(Code.RUN_CONFLICT, message, hint, flag="--run-id", given=run.id, did_you_mean=free)


def create_run(root: Path, record: RunRecord, fill: Callable[[RunDir], None], ttl: int) -> Reservation | None:
    """A new run, already reserved, with what `fill` put in it. None if another process took the id first."""
    root.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(root)
    new_run, run = RunDir(_scratch(root), record), RunDir(root / record.run_id)
    reservation = None
    try:
        new_run.cases.mkdir(parents=True)
        new_run.snapshot.mkdir()
        fill(new_run)
        write_json(new_run.record_file, record, durable=True)
        reservation = Reservation(new_run, record.run_id, ttl)
        new_run.path.rename(run.path)
    except BaseException as error:
        if reservation is not None:
            reservation.release()
        remove_if_possible(new_run.path)
        if isinstance(error, OSError) and error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            return None
        raise
    reservation.follow(run)
    return reservation


def delete_run(run: RunDir, *, only_if: Callable[[RunDir], bool] = lambda _: True) -> bool:
    """Raises E_RUN_BUSY for a run that is in use. `only_if` is asked once nobody else can write the run."""
    if run.path.exists() and not run.is_run:
        raise EvalctlError(
            Code.RUN_CONFLICT, f"{run.path} is not a run, so it is not deleted.", "Use another run id."
        )
    trash = _scratch(run.path.parent)
    with lock_run(run):
        if not only_if(run):
            return False
        run.path.rename(trash)
    remove_tree(trash)
    return True


def _scratch(root: Path) -> Path:
    return root / f"{_SCRATCH}{os.urandom(6).hex()}"


def _remove_abandoned(root: Path) -> None:
    """Remove what a crash left of a run that was being made or deleted. It holds no trial worth keeping."""
    for leftover in root.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            if time.time() - leftover.lstat().st_ctime > _ABANDONED_AFTER_SECONDS:
                remove_tree(leftover)
