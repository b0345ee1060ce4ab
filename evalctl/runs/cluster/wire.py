"""What the coordinator and a host say to each other. It is JSON, so their Pythons may differ."""

import struct
from typing import Literal

import msgspec
from msgspec import Struct

from evalctl.contract.errors import Failure
from evalctl.runs.suite import Graded
from evalctl.scores.usage import Spend

# One topic serves every run, because a scheduler never forgets a topic.
SPENDING_TOPIC = "evalctl-spending"
LENGTH = struct.Struct("!Q")


class AttemptResponse(Struct, frozen=True, kw_only=True):
    """A host's answer to a request. `spends` repeats what it reported on the way."""

    spends: tuple[Spend, ...]
    graded: Graded | None = None
    failure: Failure | None = None


class Frame(Struct, frozen=True):
    """One message on the pipe between a worker and its host.

    `body` is an AttemptRequest for `open` and `attempt`, a Spend for `spent`, and an AttemptResponse for
    `done`.

    `request_id` is never used twice. `number` counts a request's spends from 1.
    """

    kind: Literal["open", "attempt", "spent", "done"]
    request_id: str
    body: bytes
    files: bytes = b""
    number: int = 0


def encode_frame(frame: Frame) -> bytes:
    content = msgspec.msgpack.encode(frame)
    return LENGTH.pack(len(content)) + content


def decode_frame(content: bytes) -> Frame:
    return msgspec.msgpack.decode(content, type=Frame)
