"""spoolctl's verbs on one run's database, and what a job's record says of its runner."""

import asyncio
import math
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip, printable
from evalctl.files.hashing import short_hash
from evalctl.runs.suite import Attempt
from evalctl.sandbox.launch import LaunchRequest, ProcessResult
from evalctl.workspace.integrations.external_tool import ask, object_at
from evalctl.workspace.integrations.spool.compatibility import incompatible
from evalctl.workspace.integrations.spool.records import JOB_FILE

QUEUE_NAME = "evalctl"

_CALL_SECONDS = 3
_TRIES = 3
_BUSY, _CONFLICT = 4, 5
_MAX_KEY, _MAX_TAG = 256, 1024
_ACTIVE = ("queued", "running")


class SpoolJob(Struct, frozen=True):
    """A job of the queue, as `spoolctl show` gives it.

    `last_attempt` is the record of its last attempt, and is empty if it had none.
    """

    id: str
    state: str
    last_attempt: dict[str, Any]

    @property
    def is_finished(self) -> bool:
        return self.state not in _ACTIVE

    def outcome(self) -> ProcessResult:
        reason, code = self.last_attempt.get("failure_reason"), self.last_attempt.get("exit_code")
        exited = type(code) is int and (reason == "process_exit" or (reason is None and code == 0))
        cause = self.last_attempt.get("error") or reason or "it never ran"
        failure = f"The queue's job {self.id} is {self.state}: {cause}"
        return ProcessResult(
            exit_code=code if exited else None,
            timed_out=reason == "timeout",
            spawn_error=None if exited or reason == "timeout" else failure,
            duration_ms=self._duration_ms(),
            files={JOB_FILE: {"job_id": self.id, "state": self.state}},
        )

    def _duration_ms(self) -> int:
        began, ended = self.last_attempt.get("started_at"), self.last_attempt.get("finished_at")
        if isinstance(began, int | float) and isinstance(ended, int | float):
            return max(0, round((ended - began) * 1000))
        return 0


class SpoolClient:
    """Calls spoolctl on one run's database, and tries again while that is busy."""

    def __init__(self, binary: str, database: Path) -> None:
        self._binary, self._database = binary, database
        # Each call starts an interpreter. Many at once would all miss their time limit.
        self._turns = asyncio.Semaphore(2)

    def command(self, verb: str, *words: str) -> list[str]:
        return [self._binary, verb, "--db", str(self._database), *words]

    async def prepare(self) -> None:
        """Withdraw what a stopped run left active, before any worker could take it up."""
        listed = await self._call("list", "--state", ",".join(_ACTIVE), "--limit", "0")
        if not isinstance(jobs := listed.get("jobs"), list):
            raise incompatible("`spoolctl list` gave no list of jobs.")
        for job in jobs:
            await self._call("cancel", "--running", "--yes", _job_id("list", job), accepted_exit=_CONFLICT)

    async def add(self, argv: list[str], launch: LaunchRequest, attempt: Attempt) -> str:
        added = await self._call(
            "add",
            *("--queue", QUEUE_NAME, f"--key={_key(attempt)}"),
            *("--tag", f"evalctl_run={printable(attempt.run_id)}"),
            *("--tag", f"evalctl_case={clip(printable(attempt.case.id), _MAX_TAG)}"),
            *("--cwd", launch.cwd, "--timeout", str(math.ceil(launch.timeout_seconds))),
            *("--max-retries", "0", "--max-crashes", "0", "--", *argv),
        )
        return _job_id("add", added)

    async def show(self, id: str) -> SpoolJob:
        shown = await self._call("show", id)
        attempts, state = shown.get("attempts"), object_at(shown, "job").get("state")
        if not isinstance(attempts, list) or not isinstance(state, str):
            raise incompatible(f"`spoolctl show` gave no state or no list of attempts for job {id}.")
        return SpoolJob(id, state, object_at(attempts[-1]) if attempts else {})

    async def _call(self, verb: str, *words: str, accepted_exit: int = 0) -> dict[str, Any]:
        for _ in range(_TRIES):
            async with self._turns:
                reply = await ask(self.command(verb, "--json", *words), _CALL_SECONDS)
            if reply.timeout_seconds or reply.exit_code == _BUSY:
                continue
            if reply.exit_code not in (0, accepted_exit) or reply.document() is None:
                raise incompatible(f"`spoolctl {verb}` {reply.describe_failure()}.")
            return reply.data()
        raise EvalctlError(
            Code.JOB_TRANSIENT,
            f"The queue at {self._database} is busy: `spoolctl {verb}` {reply.describe_failure()}.",
            "Resume the run in a moment. Finished trials are kept.",
            timeout_seconds=reply.timeout_seconds,
        )


def _key(attempt: Attempt) -> str:
    """The folder's name holds the case and the trial. spoolctl would merge two active jobs with one key."""
    key = printable(f"{attempt.run_id}:{attempt.folder.name}")
    key += f"#{attempt.number}" if attempt.number else ""
    return key if len(key) <= _MAX_KEY else f"{key[: _MAX_KEY - 13]}~{short_hash(key)}"


def _job_id(verb: str, job: Any) -> str:
    id = object_at(job).get("job_id", object_at(job).get("id"))
    if not isinstance(id, int | str):
        raise incompatible(f"`spoolctl {verb}` gave no job id.")
    return str(id)
