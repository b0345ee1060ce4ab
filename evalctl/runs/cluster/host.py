"""The process in which one worker attempts one run's trials. It ends when its pipe closes."""

import asyncio
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Failure, storage_failed
from evalctl.files.removal import remove_if_possible
from evalctl.files.store import decode_json, encode_json
from evalctl.runs.cluster.packing import pack_trial, unpack
from evalctl.runs.cluster.remote_journal import Questions, RemoteJournal
from evalctl.runs.cluster.wire import LENGTH, AttemptResponse, Frame, HostRequest, decode_frame, encode_frame
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.loop_thread import LoopThread
from evalctl.runs.exit_guard import real_exit
from evalctl.runs.suite import Attempt, Graded, Suite
from evalctl.scores.usage import Spend

MAX_TRIAL_BYTES = 512 * 2**20

_CLOSE_SECONDS = 2
_LAST_SECONDS = 4


class TrialHost:
    """Reads requests from standard input, attempts each trial, and writes its folder back.

    `open_suite` is given the bundle's files. `home` is an empty folder, which the caller removes.
    """

    def __init__(self, open_suite: Callable[[RunDir], Suite], home: Path) -> None:
        self._open_suite, self._home = open_suite, home
        self._run = RunDir(home / "run")
        self._suite: Suite | None = None
        self._is_importing = False
        self._loop = LoopThread("evalctl-host")
        self._attempts: set[asyncio.Task[None]] = set()
        self._frames: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        self._sending = threading.RLock()
        self._questions = Questions(self._send)
        # An agent that reads its input or prints must not meet the frames.
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def serve(self) -> None:
        threading.Thread(target=self._listen, name="evalctl-pipe", daemon=True).start()
        while frame := self._frames.get():
            if frame.kind == "open":
                self._open(frame)
            elif frame.kind == "answer":
                self._loop.submit(self._questions.hear(frame))
            else:
                self._loop.submit(self._attempt(frame)).add_done_callback(self._require_answer)
        with suppress(TimeoutError):
            self._loop.run(self._close(), timeout=_CLOSE_SECONDS)

    def _listen(self) -> None:
        while len(head := self._input.read(LENGTH.size)) == LENGTH.size:
            (length,) = LENGTH.unpack(head)
            if len(content := self._input.read(length)) < length:
                break
            self._frames.put(decode_frame(content))
        self._frames.put(None)
        # An agent may hold the main thread for ever. While it is being imported there is nothing to close.
        time.sleep(0 if self._is_importing else _LAST_SECONDS)
        remove_if_possible(self._home)
        real_exit(1)

    def _open(self, frame: Frame) -> None:
        spends: list[Spend] = []
        failure = None
        try:
            unpack(frame.files, self._run.path)
            suite = self._suite = self._open_suite(self._run)
            self._is_importing = True
            try:
                suite.load()
            finally:
                self._is_importing = False
            self._loop.run(suite.check(self._as_attempt(frame, spends)))
        except Exception as error:  # noqa: BLE001 (the coordinator raises it)
            failure = _failure(error)
        response = AttemptResponse(spends=tuple(spends), failure=failure)
        self._send(Frame("done", frame.request_id, encode_json(response)))

    async def _attempt(self, frame: Frame) -> None:
        task = asyncio.current_task()
        assert self._suite is not None and task is not None
        self._attempts.add(task)
        task.add_done_callback(self._attempts.discard)
        spends: list[Spend] = []
        graded, failure, files = None, None, b""
        try:
            attempt = self._as_attempt(frame, spends)
            attempt.folder.mkdir()
            graded = await self._suite.attempt(attempt)
            files = await asyncio.to_thread(_pack_and_remove, attempt, graded)
        except Exception as error:  # noqa: BLE001 (the coordinator raises it)
            failure = _failure(error)
        response = AttemptResponse(spends=tuple(spends), graded=graded, failure=failure)
        self._send(Frame("done", frame.request_id, encode_json(response), files))

    def _require_answer(self, attempt: Future[None]) -> None:
        """If none was sent, as for want of memory, only this process's end frees the coordinator."""
        if attempt.cancelled() or attempt.exception() is not None:
            self._frames.put(None)
            if not attempt.cancelled():
                print(f"evalctl: a trial could not be sent back: {attempt.exception()!r}.", file=sys.stderr)

    async def _close(self) -> None:
        for task in self._attempts:
            task.cancel()
        await asyncio.gather(*self._attempts, return_exceptions=True)
        if self._suite is not None:
            await self._suite.close()

    def _as_attempt(self, frame: Frame, spends: list[Spend]) -> Attempt:
        request = decode_json(frame.body, HostRequest)
        return Attempt(
            **structs.asdict(request.attempt),
            folder=self._home / frame.request_id,
            run_dir=self._run.path,
            snapshot=self._run.snapshot,
            spend=partial(self._spend, frame.request_id, spends),
            journal=RemoteJournal(request, frame.request_id, self._questions),
        )

    def _spend(self, request_id: str, spends: list[Spend], spend: Spend) -> None:
        with self._sending:  # The list and the pipe must agree on the order.
            spends.append(spend)
            self._send(Frame("spent", request_id, encode_json(spend), number=len(spends)))

    def _send(self, frame: Frame) -> None:
        # A broken pipe means that the worker is gone, as `_listen` is about to find.
        with self._sending, suppress(BrokenPipeError):
            self._output.write(encode_frame(frame))
            self._output.flush()


def _pack_and_remove(attempt: Attempt, graded: Graded) -> bytes:
    try:
        return pack_trial(attempt.folder, graded.artifacts.values(), MAX_TRIAL_BYTES)
    finally:
        remove_if_possible(attempt.folder)


def _failure(error: Exception) -> Failure:
    if isinstance(error, EvalctlError):
        return error.failure
    if isinstance(error, OSError):
        return storage_failed(error).failure
    return EvalctlError(Code.INTERNAL, f"{error!r}.", "Run it without --queue dask, to see more.").failure
