"""The verb `wait`."""

from typing import TYPE_CHECKING

from msgspec import structs

from evalctl.cli import flags
from evalctl.cli.long_runs.handler import DETACHED_DATA
from evalctl.cli.outcome import probe_answer, run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.cli.verbs import leaderboard, probe, replay, run
from evalctl.contract.codes import Code, Exit
from evalctl.contract.errors import EvalctlError
from evalctl.contract.param import flag
from evalctl.suites.option_values import seconds

if TYPE_CHECKING:
    from evalctl.runs.directory import RunDir

_WAITED_FOR = (run.VERB, replay.VERB, probe.VERB, leaderboard.VERB)
# These answers are of no run, so they are never stored.
_NOT_STORED = (DETACHED_DATA, ":NothingToReplay", "Plan")


def _handle(
    invocation: Invocation,
    watched: str | None = None,
    run_dir: str | None = None,
    timeout: float | None = None,
) -> Answer:
    from evalctl.cli.long_runs.ending import read_ending
    from evalctl.runs.reservation import is_live
    from evalctl.workflows.watching.finding import find_watched
    from evalctl.workflows.watching.waiting import wait_until_free

    found = find_watched(*flags.named_run(watched, run_dir))
    while True:
        wait_until_free(found, timeout)
        try:
            ending = read_ending(found)
            return _rebuilt(found, invocation) if ending is None else ending.given_again(found)
        except EvalctlError:
            if not is_live(found):  # Otherwise a resume took the run while it was being read.
                raise
            found = type(found)(found.path)


def _rebuilt(found: "RunDir", invocation: Invocation) -> Answer:
    """For a run that holds no answer: of the API or an earlier release, a copy, or one changed since."""
    from evalctl.runs.composite.board_directory import BoardDir
    from evalctl.workflows.watching.status import way_to_resume
    from evalctl.workflows.watching.waiting import stopped_error

    if isinstance(found, BoardDir) or not found.finished:
        resume = way_to_resume(found)
        error = stopped_error(found, resume.command).amend(hint=resume.rationale)
        changed = f'Board "{found.id}" has no answer for its rows as they are now.'
        raise error.amend(message=changed) if found.finished else error
    return _of_probe(found, invocation) if found.record.probe else _of_run(found)


def _of_run(found: "RunDir") -> Answer:
    from evalctl.payloads.running.outcome import RunData
    from evalctl.workflows.running.run import report_stored

    reported = report_stored(found)
    return run_answer(reported, RunData(**run_fields(reported)))


def _of_probe(found: "RunDir", invocation: Invocation) -> Answer:
    from evalctl.cli.long_runs.ending import StoredAnswer
    from evalctl.suites.options import RunOptions
    from evalctl.workflows.probing.answer import report_probe
    from evalctl.workflows.probing.probe import stored_probe

    ended = structs.replace(stored_probe(found), existing=False)
    as_probe = structs.replace(invocation, verb=probe.VERB, given={})
    answer = probe_answer(as_probe, report_probe(ended, RunOptions(no_html=not found.html.exists())))
    return StoredAnswer.of(answer, as_probe).restored(found)


VERB = Verb(
    name="wait",
    summary="Wait for a run, a probe or a leaderboard to end, and give its answer and its exit code.",
    details=(
        "Stopping `wait` leaves the run going. A run that outlasts --timeout is E_STILL_RUNNING, and one "
        "whose process died is E_RUN_STOPPED. Both exit 4."
    ),
    params=(
        flags.WATCHED,
        flags.RUN_DIR,
        flag(
            "--timeout",
            value="SECONDS",
            parse=seconds,
            help="Give up waiting after this long (default: never). With 0, just look.",
        ),
    ),
    handle=_handle,
    data=tuple(name for verb in _WAITED_FOR for name in verb.data if not name.endswith(_NOT_STORED)),
    codes=(
        *dict.fromkeys(code for verb in _WAITED_FOR for code in verb.codes),
        Code.STILL_RUNNING,
        Code.RUN_STOPPED,
    ),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
)
