"""`command`: a program of the suite's that prints its own verdict."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from evalctl.files.document import spell_path
from evalctl.files.formats.json_reader import loads
from evalctl.files.shape import Flaw, flaws
from evalctl.workspace.runners.redaction import FinishedProgram, Redactor
from evalctl.workspace.scorers.program import SCORER_UNSTARTED, ProgramScorer, ScorerContext
from evalctl.workspace.scorers.protocol import ScorerVerdict, no_verdict
from evalctl.workspace.spec.formats import ScorerEntry

MAX_VERDICT_BYTES = 2**20
MAX_VERDICT_DEPTH = 32


class _PrintedVerdict(Struct):
    """The JSON object that a command scorer's program must print."""

    ok: bool
    score: Annotated[float, Meta(ge=0, le=1)]
    findings: list[dict[str, Any] | str]
    label: str | None = None


class CommandScorer(ProgramScorer):
    """Runs a program of the suite's in the finished workspace, and takes the verdict that it prints."""

    name = "command"
    words = "The suite's own scorer must accept the work"
    default_timeout = 30
    explaining_streams = ("stderr",)

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        if entry.id is None:
            yield (), 'A command scorer needs an "id". Add one.'
        yield from super().entry_flaws(entry)

    def verdict_of(
        self, entry: ScorerEntry, context: ScorerContext, program: FinishedProgram
    ) -> ScorerVerdict:
        try:
            return _verdict(_printed(program), context.redactor)
        except ValueError as cause:
            return no_verdict(context.redactor.text(str(cause)))


def _printed(program: FinishedProgram) -> Any:
    """Parsed before it is redacted, since a pattern could match across the JSON's quotes."""
    ended = program.result
    if ended.timed_out:
        raise ValueError("the scorer timed out")
    if ended.exit_code is None:
        raise ValueError(SCORER_UNSTARTED)
    if ended.exit_code:
        raise ValueError(f"the scorer exited {ended.exit_code}")
    if program.stdout.truncated or len(ended.stdout.content) > MAX_VERDICT_BYTES:
        raise ValueError("the scorer's verdict is longer than max_output_bytes or 1 MiB")
    try:
        printed = loads(ended.stdout.content.decode(errors="replace"))
    except json.JSONDecodeError:
        raise ValueError("the scorer did not print one JSON object") from None
    if _depth(printed) > MAX_VERDICT_DEPTH:
        raise ValueError(f"the scorer's verdict nests deeper than {MAX_VERDICT_DEPTH} levels")
    return printed


def _verdict(printed: Any, redactor: Redactor) -> ScorerVerdict:
    # Its flaws quote values, cut short, so they are taken from a redacted copy.
    if flaws(printed, _PrintedVerdict):
        keys, message = flaws(redactor.value(printed), _PrintedVerdict)[0]
        raise ValueError(f"the scorer's {spell_path(('verdict', *keys))} is unusable. {message}")
    findings = tuple({"why": f} if isinstance(f, str) else f for f in redactor.value(printed["findings"]))
    if error := printed.get("error"):
        said = {"why": f"the scorer reported an error: {redactor.value(error)}"}
        return ScorerVerdict(ok=False, findings=findings or (said,), error=True)
    label = redactor.value(printed.get("label"))
    return ScorerVerdict(ok=printed["ok"], score=float(printed["score"]), findings=findings, label=label)


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
