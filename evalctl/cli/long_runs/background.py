"""The process that `--detach` starts. It reads one call from stdin, and answers once, on stdout."""

import os
import pickle
import sys
from collections.abc import Callable
from typing import TextIO

from evalctl.cli import signals
from evalctl.cli.failures import as_error
from evalctl.cli.long_runs.detaching import written_to
from evalctl.cli.long_runs.ending import Ending, StoredAnswer, store_ending
from evalctl.cli.long_runs.handler import LongHandler
from evalctl.cli.long_runs.keeper import AnswerKeeper
from evalctl.cli.main import run_process
from evalctl.cli.registry import load_verb
from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.codes import Exit
from evalctl.contract.commands import Command
from evalctl.contract.errors import Interrupted
from evalctl.contract.stderr import print_to_stderr
from evalctl.files.store import encode_line
from evalctl.payloads.running.state import DetachedData
from evalctl.runs.directory import RunDir
from evalctl.runs.reservation import Reservation
from evalctl.workflows import offers


class _DetachedKeeper(AnswerKeeper):
    """Tells the invoker which run to wait for, as soon as there is one."""

    def __init__(self, invocation: Invocation, reply: Callable[[Ending], None]) -> None:
        super().__init__()
        self._invocation, self._reply = invocation, reply

    def started(self, reservation: Reservation) -> None:
        run = reservation.run
        _log_to(reservation.anchored)
        data = DetachedData(
            detached=True, run_id=run.id, run_dir=str(run.path), state="running", log=str(run.log)
        )
        self._answer(data, run, offers.status_command, offers.cancel_command)

    def reused(self, run: RunDir, ending: Ending) -> None:
        """`wait` must still judge the run by this call's gates."""
        store_ending(run, ending)
        data = DetachedData(detached=True, run_id=run.id, run_dir=str(run.path), state="completed", log=None)
        self._answer(data, run)

    def _answer(self, data: DetachedData, run: RunDir, *others: Callable[[RunDir], Command]) -> None:
        commands = [offer(run) for offer in (offers.wait_command, *others)]
        answer = Answer(data=data, commands=commands, drawn_by="running.watching:show_detached")
        self._reply(Ending(StoredAnswer.of(answer, self._invocation)))


def _log_to(run: RunDir) -> None:
    """From here on, with what was printed so far."""
    sys.stdout.flush()
    with run.log.open("ab", buffering=0) as log:
        log.write(written_to(2))
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)


def _serve_call(out: TextIO) -> int:
    def reply(ending: Ending) -> None:
        try:
            with out:
                out.write(encode_line(ending).decode() + "\n")
        except BrokenPipeError:  # The invoker was killed, so nobody knows that the run would be paid for.
            raise Interrupted(Exit.SIGHUP) from None

    fields, values = pickle.load(sys.stdin.buffer)
    invocation = Invocation(**fields | {"verb": load_verb(fields["verb"])})
    handler = invocation.verb.handle
    assert isinstance(handler, LongHandler)
    try:
        signals.listen()
        answer = _DetachedKeeper(invocation, reply).carry_out(handler.work, invocation, values)
    except (Exception, Interrupted) as fault:  # noqa: BLE001 (the invoker or the log must hear of it)
        failure = as_error(fault).failure
        ending, exit, last_words = Ending(failure=failure), failure.exit_code, f"error: {failure.message}"
    else:
        ending, exit, last_words = Ending(StoredAnswer.of(answer, invocation)), answer.exit, ""
    if out.closed:
        print_to_stderr(*filter(None, (last_words, f"Ended with exit {exit:d}.")))
    else:  # A refusal, or an answer that is of no run.
        reply(ending)
    return exit


if __name__ == "__main__":
    run_process(_serve_call)
