"""The one run behind a declaration's tests, however many processes those are spread over.

Whichever process first takes the lock plays the run, and leaves a note that the others read. If it dies, the
system frees its lock, and the next process resumes the run that the note names.
"""

from contextlib import chdir
from pathlib import Path

from filelock import FileLock
from msgspec import Struct, structs

from evalctl.contract.clock import recorded_now
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.files.store import read_if_intact, write_json
from evalctl.pytest_plugin.declaration import Declaration, error_text
from evalctl.pytest_plugin.selection import Selection
from evalctl.runs.directory import RUNS_ROOT, RunDir, find_run
from evalctl.runs.execution.engine import is_taken
from evalctl.runs.names import default_run_id
from evalctl.runs.record import new_nonce
from evalctl.suites.options import RunOptions
from evalctl.workflows.api import KNOWN_TO_THE_CALLER, run_in_this_process, typed_errors

_INTERRUPTED = "The run was interrupted."


class RunNote(Struct, frozen=True, kw_only=True):
    """What a session's processes know of a shared run.

    `run` is its directory, as seen from `directory`. It is None until that has been chosen.
    Once it `has_ended`, no test plays it again, and `error` says why it has no results to go by.
    """

    suite: str
    directory: str
    selected: int
    declared: int
    run: str | None = None
    has_ended: bool = False
    error: str | None = None
    page: str | None = None
    warnings: tuple[str, ...] = ()


def play_once(declaration: Declaration, selection: Selection, folder: Path) -> RunNote:
    folder.mkdir(mode=0o700, exist_ok=True)
    file = folder / f"{selection.key}.json"
    with FileLock(file.with_suffix(".lock")), chdir(declaration.directory):
        note = read_if_intact(file, RunNote) or RunNote(
            suite=declaration.name,
            directory=str(declaration.directory),
            selected=len(selection.cases),
            declared=len(declaration.cases),
        )
        return note if note.has_ended else _play(declaration.options_for(selection.cases), note, file)


def _play(options: RunOptions, note: RunNote, file: Path) -> RunNote:
    """An error ends the run for every test, since to start the agent again may cost money."""
    try:
        with typed_errors():
            run = RunDir(Path(note.run)) if note.run else _choose_run(options, note.suite)
            write_json(file, note := structs.replace(note, run=str(run.path)))
            named = {"resume": run.reference} if options.resume else {"run_id": run.id}
            reported = run_in_this_process(options.updated(**named))
    except EvalctlError as error:
        note = structs.replace(note, error=error_text(error))
    except BaseException:  # Ctrl-C, or a test's time limit, which would cut off each later attempt too.
        write_json(file, structs.replace(note, has_ended=True, error=_INTERRUPTED))
        raise
    else:
        notices = [each for each in reported.notices if each.code not in KNOWN_TO_THE_CALLER]
        note = structs.replace(
            note,
            page=str(reported.page) if reported.page else None,
            warnings=tuple(f"{each.code}: {each.message}" for each in notices),
        )
        if reported.reused and options.resume:
            note = structs.replace(note, run=None, error=error_text(_nothing_to_resume(run)))
    write_json(file, note := structs.replace(note, has_ended=True))
    return note


def _choose_run(options: RunOptions, suite: str) -> RunDir:
    """A new one, unless the declaration asks for a resume."""
    if options.resume is not None:
        return find_run(options.resume, "resume")
    id = options.run_id or f"{default_run_id(suite, recorded_now())}-{new_nonce()}"
    if is_taken(run := RunDir(Path(options.runs_dir or RUNS_ROOT, id))):
        hint = "Remove run_id, so that each session gets a run of its own, or give a new one."
        raise bad_value("run_id", f'"{id}" is an earlier run, whose results may be stale.', hint)
    return run


def _nothing_to_resume(run: RunDir) -> EvalctlError:
    message = f'resume: "{run.id}" finished earlier, so its results may be stale.'
    return EvalctlError(Code.CASE_INVALID, message, "Remove resume, so that the session gets a new run.")
