"""Keeps the secrets that a suite declares out of what a run stores."""

import json
import os
import re
from typing import Any

from msgspec import Struct

from evalctl.files import regexes
from evalctl.sandbox.launch import ProcessResult, RawStream
from evalctl.workspace.spec.formats import Runner

REDACTED = "[REDACTED]"
_LOOKAHEAD_BYTES = 2**16


class RedactedStream(Struct, frozen=True):
    """A stream as it is stored. `withheld` says why none of it is: a pattern gave no answer."""

    text: str = ""
    truncated: bool = False
    redacted: bool = False
    withheld: str = ""


class FinishedProgram(Struct, frozen=True):
    """A program that has ended, with its streams as they are stored. Those in `result` are not redacted."""

    result: ProcessResult
    stdout: RedactedStream
    stderr: RedactedStream


class Redactor:
    """Replaces the values and the patterns that a suite's runner lists as secret."""

    def __init__(self, runner: Runner) -> None:
        values = {os.environ.get(name, "") for name in runner.redact_env_values} - {""}
        values |= {json.dumps(value)[1:-1] for value in values}
        # Longest first, or a secret that starts with another would keep its end.
        longest = sorted(values, key=len, reverse=True)
        literal = ["|".join(map(re.escape, longest))] if longest else []
        self._patterns = [re.compile(pattern) for pattern in (*literal, *runner.redact_patterns)]
        self._lookahead = _LOOKAHEAD_BYTES + sum(len(value) for value in longest[:1]) if self._patterns else 0

    def bytes_to_read(self, cap: int) -> int:
        """More than the cap, so that a secret which the cap cuts in two is still recognised."""
        return cap + self._lookahead

    def replaced(self, text: str, mark: str = REDACTED) -> str:
        """Raises TooSlow."""
        for pattern in self._patterns:
            text = regexes.replaced(pattern, text, mark)
        return text

    def content(self, content: bytes) -> bytes:
        """Raises TooSlow."""
        return self.replaced(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def text(self, text: str) -> str:
        """For text that only explains. If a pattern gives no answer, all of it counts as secret."""
        try:
            return self.replaced(text)
        except regexes.TooSlow:
            return REDACTED

    def value(self, value: Any) -> Any:
        """Parsed JSON, with every string in it redacted."""
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def stream(self, stream: RawStream, cap: int) -> RedactedStream:
        head = stream.content[:cap].decode(errors="replace")
        truncated = stream.cut or len(stream.content) > cap
        try:
            text = self._head(head, stream.content if len(stream.content) > cap else b"")
        except regexes.TooSlow as slow:
            return RedactedStream(REDACTED, truncated, redacted=True, withheld=slow.message)
        return RedactedStream(text, truncated, text != head)

    def finished(self, result: ProcessResult, cap: int) -> FinishedProgram:
        """Why a program could not start stands in for its stderr."""
        cause = result.spawn_error
        stderr = RawStream(cause.encode(errors="replace")) if cause else result.stderr
        return FinishedProgram(result, self.stream(result.stdout, cap), self.stream(stderr, cap))

    def _head(self, head: str, longer: bytes) -> str:
        """`longer`, if given, starts with `head`, and shows whether that ends inside a secret."""
        end = len(head)
        if longer:
            full_text = longer.decode(errors="replace")
            spans = [span for pattern in self._patterns for span in regexes.spans(pattern, full_text)]
            for start, stop in sorted(spans, reverse=True):
                if start < end < stop or start < end == stop == len(head):
                    end = start
        return self.replaced(head[:end]) + (REDACTED if end < len(head) else "")


def pattern_fault(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return f"This is not a regular expression: {error}."
    return None
