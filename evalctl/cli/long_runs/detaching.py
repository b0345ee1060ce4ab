"""The invoker's side of `--detach`: starts the background process, and gives its first answer."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any

from msgspec import structs

from evalctl.cli.long_runs.ending import Ending
from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.store import UNREADABLE, decode_json

# -P keeps the project's directory, which may hold anything, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "evalctl.cli.long_runs.background")


def start_in_background(invocation: Invocation, values: dict[str, Any]) -> Answer:
    """The process makes every check itself. It gets its flags by a pipe, since one may hold a secret."""
    call = structs.asdict(invocation) | {"verb": invocation.verb.name}, values
    with tempfile.TemporaryFile() as early_output:
        process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=early_output,
            start_new_session=True,
        )
        try:
            reply = _exchange(process, pickle.dumps(call))
        except BaseException:
            process.terminate()  # Its invoker was stopped, and will never learn of the run.
            raise
        finally:
            threading.Thread(target=process.wait, name="evalctl-reaper", daemon=True).start()
            _relay(early_output)
    try:
        ending = decode_json(reply, Ending)
    except UNREADABLE:
        message = f"The background process ended with status {process.wait()} before the run began."
        hint = "The agent may have crashed it while it was loaded. Run the command without --detach."
        raise EvalctlError(Code.AGENT_UNAVAILABLE, message, hint) from None
    return ending.given_again()


def _exchange(process: "subprocess.Popen[bytes]", call: bytes) -> bytes:
    assert process.stdin is not None and process.stdout is not None
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(call)
    with process.stdout:
        return process.stdout.readline()


def _relay(output: IO[bytes]) -> None:
    """What was printed during the checks, such as the plan and its cost."""
    with suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(written_to(output.fileno()).decode(errors="replace"))


def written_to(descriptor: int) -> bytes:
    """All of a file, without moving the position that its writers share."""
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0)
