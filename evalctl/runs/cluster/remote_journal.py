"""A trial's journal as a host sees it. The file and the cap are the coordinator's, which it must ask."""

import asyncio
import errno
from collections.abc import Callable
from itertools import count
from typing import Literal

from evalctl.files.store import decode_json, encode_json
from evalctl.runs.cluster.wire import Frame, HostRequest
from evalctl.runs.journal import Journal


class Questions:
    """A host's questions to the coordinator, each waiting for its answer. All of it runs on one loop."""

    def __init__(self, send: Callable[[Frame], None]) -> None:
        self._send, self._numbers = send, count(1)
        self._waiting: dict[int, asyncio.Future[bool]] = {}

    async def ask(self, kind: Literal["may_call", "keep"], request_id: str, body: bytes = b"") -> bool:
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self._send(Frame(kind, request_id, body, number=number))
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def hear(self, frame: Frame) -> None:
        if (answer := self._waiting.get(frame.number)) is not None and not answer.done():
            answer.set_result(decode_json(frame.body, bool))


class RemoteJournal(Journal):
    """The journal of one attempt on a worker."""

    def __init__(self, request: HostRequest, request_id: str, questions: Questions) -> None:
        self.earlier, self.is_lost, self.has_cap = request.journal, request.journal_is_lost, request.has_cap
        self._request_id, self._questions = request_id, questions

    async def may_call(self) -> bool:
        return not self.has_cap or await self._questions.ask("may_call", self._request_id)

    async def keep(self, key: str, value: str) -> None:
        if not await self._questions.ask("keep", self._request_id, encode_json([key, value])):
            raise OSError(errno.EIO, "the coordinator did not store a model's reply")
