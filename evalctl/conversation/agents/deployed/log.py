"""What an agent's process prints."""

import asyncio
import io
import os
import re
from collections.abc import Callable

from evalctl.contract.words import clip

LOG_FILE = "agent.log"
MAX_LOG_BYTES = 2**20

_READ_BYTES = 2**16
_QUOTED_LINES, _QUOTED_LINE_LENGTH = 3, 200
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_STACK_FRAME = re.compile(r"\s|Traceback \(most recent call last\)")
_LEFT_OUT = "[evalctl: earlier output was left out]\n"


class ProcessLog:
    """A pipe that keeps the end of what is written to `inlet`. Nothing leaves it unless `mask` has seen it.

    It deals in whole lines, since a credential that was cut in two would not be recognised.
    """

    def __init__(self, mask: Callable[[str], str]) -> None:
        outlet, inlet = os.pipe()
        os.set_blocking(outlet, False)
        self._outlet, self.inlet = io.FileIO(outlet), io.FileIO(inlet, "w")
        self._mask, self._content, self._is_cut = mask, bytearray(), False
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(outlet, self._read)

    def ending(self) -> str:
        """A sentence that quotes the last lines, without the frames of a stack trace."""
        self._drain()
        lines = [line for line in self._text(self._content).splitlines() if any(map(str.isalnum, line))]
        told = [line for line in lines if not _STACK_FRAME.match(line)] or lines
        quoted = " | ".join(clip(line.strip(), _QUOTED_LINE_LENGTH) for line in told[-_QUOTED_LINES:])
        return f"Its log ends: {quoted}" if quoted else "It printed nothing."

    def take(self) -> str:
        """What was printed since the last time."""
        self._drain()
        end = len(self._content) if self._outlet.closed else self._content.rfind(b"\n") + 1
        text = _LEFT_OUT * self._is_cut + self._text(self._content[:end])
        del self._content[:end]
        self._is_cut = False
        return text

    def close(self) -> None:
        self._drain()
        self._close_outlet()
        self.inlet.close()

    def _text(self, content: bytearray) -> str:
        kept = content.partition(b"\n")[2] if self._is_cut else content
        return self._mask(_COLOUR.sub("", kept.decode(errors="replace")))

    def _drain(self) -> None:
        """A process that prints without end must not hold this up."""
        for _ in range(MAX_LOG_BYTES // _READ_BYTES):
            if not self._read():
                return

    def _read(self) -> bool:
        chunk = None if self._outlet.closed else self._outlet.read(_READ_BYTES)
        if chunk == b"":
            self._close_outlet()
        self._content += chunk or b""
        if len(self._content) > MAX_LOG_BYTES:
            del self._content[:-MAX_LOG_BYTES]
            self._is_cut = True
        return bool(chunk)

    def _close_outlet(self) -> None:
        if not self._outlet.closed:
            self._loop.remove_reader(self._outlet.fileno())
            self._outlet.close()
