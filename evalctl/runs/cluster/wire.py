"""What the coordinator and a host say to each other. It is JSON, so their Pythons may differ."""

import struct
from typing import Literal

import msgspec
from msgspec import Struct

from evalctl.contract.errors import Failure
from evalctl.runs.suite import AttemptRequest, Graded
from evalctl.scores.usage import Spend

# One topic serves every run, because a scheduler never forgets a topic.
SPENDING_TOPIC = "evalctl-spending"
LENGTH = struct.Struct("!Q")


class HostRequest(Struct, frozen=True, kw_only=True):
    """What a host is asked to attempt, with what the trial's journal holds.

    If the run `has_cap`, the host asks the coordinator before each model call.
    """

    attempt: AttemptRequest
    journal: dict[str, str]
    journal_is_lost: bool
    has_cap: bool


class AttemptResponse(Struct, frozen=True, kw_only=True):
    """A host's answer to a request. `spends` repeats what it reported on the way."""

    spends: tuple[Spend, ...]
    graded: Graded | None = None
    failure: Failure | None = None


class Frame(Struct, frozen=True):
    """One message on the pipe between a worker and its host.

    `body` is a HostRequest for `open` and `attempt`, a Spend for `spent`, and an AttemptResponse for `done`.
    `may_call` and `keep` are the journal's methods, the second with its key and value. The host waits for the
    `answer` of the same number, which is true or false.

    `request_id` is never used twice. `number` counts a request's spends from 1, or a host's questions.
    """

    kind: Literal["open", "attempt", "spent", "may_call", "keep", "answer", "done"]
    request_id: str
    body: bytes
    files: bytes = b""
    number: int = 0


def encode_frame(frame: Frame) -> bytes:
    content = msgspec.msgpack.encode(frame)
    return LENGTH.pack(len(content)) + content


def decode_frame(content: bytes) -> Frame:
    return msgspec.msgpack.decode(content, type=Frame)
