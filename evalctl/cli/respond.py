"""Writes an answer or a failure: as an envelope, or as text."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from typing import Any, TextIO

import msgspec

from evalctl.cli.verb import Answer, Invocation
from evalctl.contract.clock import iso, recorded_now
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, without_json_flag
from evalctl.contract.envelope import Envelope, Meta
from evalctl.contract.errors import EvalctlError, Failure, Notice
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.version import CONTRACT_VERSION, TOOL_VERSION
from evalctl.files.hashing import canonical_json, hash_bytes
from evalctl.payloads.common_keys import common_values

_PROBLEMS_SHOWN = 50
# A program may branch on either code of a pair. A person who has read the second needs no more.
_SAID_BY: dict[str, str] = {
    Code.RESUME_NOTHING_PENDING: Code.RUN_REUSED,
    Code.PARTIAL_RUN: Code.RUN_INCOMPLETE,
    Code.VERDICTS_MISSING: Code.RUN_INCOMPLETE,
}


class Responder:
    """Writes to stdout in the form that the invoker asked for, and warnings and errors to stderr."""

    def __init__(self, out: TextIO, *, as_json: bool, color: bool) -> None:
        self._out, self._as_json, self._color = out, as_json, color
        self._began = time.monotonic()
        self._has_answered = False

    def answer(self, invocation: Invocation, answer: Answer) -> None:
        notices = tuple({canonical_json(notice): notice for notice in answer.notices}.values())
        commands = (*answer.commands, *next_page(invocation, answer))
        if answer.raw is not None:
            self.print(answer.raw)
        elif answer.lines is not None:
            for line in answer.lines:
                self.print(line)
        elif self._as_json or answer.drawn_by is None:
            data = canonical_json(_plain_data(answer.data, invocation.fields))
            meta = self._meta(hash_bytes(data), **page_meta(answer), **answer.meta)
            self._envelope(data, meta, notices, commands, ())
        else:
            from evalctl.reports.terminal.screen import Screen

            codes = {notice.code for notice in notices}
            print_to_stderr(
                *(f"warning: {each.message}" for each in notices if _SAID_BY.get(each.code) not in codes)
            )
            screen = Screen(self._out, self._color)
            module, name = answer.drawn_by.split(":")
            draw = getattr(import_module(f"evalctl.reports.terminal.{module}"), name)
            draw(screen, answer.data if answer.drawn is msgspec.UNSET else answer.drawn)
            screen.commands(commands)
            self._out.flush()
        self._has_answered = True
        if answer.failed_gates is not None:
            print_to_stderr(answer.failed_gates.line(in_full=self._as_json or answer.drawn_by is None))

    def fail(self, failure: Failure) -> None:
        problems = [f"  {problem}" for problem in failure.problems] if len(failure.problems) > 1 else []
        lines = [
            f"error: {len(problems)} problems." if problems else f"error: {failure.message}",
            *problems[:_PROBLEMS_SHOWN],
        ]
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"  and {len(problems) - _PROBLEMS_SHOWN} more, which --json lists")
        lines.append(failure.hint)
        for label, command in (("Try", failure.corrected_command), ("Resume with", failure.resume_command)):
            if command is not None:
                lines.append(f"{label}: {command if self._as_json else without_json_flag(command)}")
        print_to_stderr(*lines)
        if self._as_json and not self._has_answered:  # There is never a second envelope.
            self._envelope(b"null", self._meta(None), (), (), (failure,))

    def print(self, text: str) -> None:
        self._out.write(text if text.endswith("\n") else text + "\n")
        self._out.flush()

    def _meta(self, data_hash: str | None, **extra: Any) -> Meta:
        now = datetime.now(UTC)
        with suppress(EvalctlError):  # A bad SOURCE_DATE_EPOCH may be the very failure being reported.
            now = recorded_now()
        return Meta(
            request_id=f"req_{os.urandom(10).hex()}",
            ts_iso=iso(now),
            data_hash=data_hash,
            contract_version=CONTRACT_VERSION,
            elapsed_ms=round((time.monotonic() - self._began) * 1000),
            **extra,
        )

    def _envelope(
        self,
        data: bytes,
        meta: Meta,
        warnings: tuple[Notice, ...],
        commands: tuple[Command, ...],
        errors: tuple[Failure, ...],
    ) -> None:
        envelope = Envelope(
            ok=not errors,
            tool_version=TOOL_VERSION,
            data=None,
            meta=meta,
            warnings=warnings,
            commands=commands,
            errors=errors,
        )
        # The data may be large, and was encoded for its hash. Only commands, which are text, sort before it.
        self.print(canonical_json(envelope).replace(b'"data":null', b'"data":' + data, 1).decode())


def _plain_data(payload: msgspec.Struct, fields: tuple[str, ...]) -> Any:
    data = msgspec.to_builtins(payload) | common_values(payload)
    if not fields:
        return data
    from evalctl.contract.fields import select

    return select(data, fields)


def page_meta(answer: Answer) -> dict[str, Any]:
    page = answer.page
    return {"pagination": page.pagination, "truncated": page.truncated} if page and page.stated else {}


def next_page(invocation: Invocation, answer: Answer) -> list[Command]:
    if answer.page is None or not answer.page.pagination.has_more:
        return []
    paging = answer.page.pagination
    line = invocation.next_page(limit=str(paging.limit), cursor=paging.next_cursor, **answer.pages_by)
    return [Command(line, f"Fetch the next page; {answer.page.truncated.omitted:,} more to come.")]
