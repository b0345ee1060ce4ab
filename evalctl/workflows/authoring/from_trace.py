"""`case add --from-trace`: one recorded conversation becomes a task. Repeating it changes nothing."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import msgspec
from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.suggest import unknown
from evalctl.contract.words import count
from evalctl.conversation.traces.trace import TRACE, Trace, TraceReader
from evalctl.domain.load import is_domain
from evalctl.domain.spec.tasks import Task
from evalctl.drafting.edit import Draft, YamlEntry
from evalctl.drafting.edit.escaping import escape_templates
from evalctl.drafting.traces.task import draft_task
from evalctl.files.store import read_if_intact
from evalctl.files.text import unusable
from evalctl.payloads.authoring import TraceTaskData
from evalctl.runs.directory import RunDir, corrupt
from evalctl.suites.definition import require_acknowledgment
from evalctl.suites.options import RunOptions
from evalctl.workflows.opening import locate, open_suite, require_editable
from evalctl.workflows.reading.results import run_behind

_FLAG = "--conversation"


def add_task(
    suite: str,
    sources: Sequence[str],
    conversation: str | None,
    own: dict[str, Any],
    *,
    timezone: str | None,
    acknowledge: bool,
) -> tuple[TraceTaskData, list[Notice]]:
    """`sources` are files, or one run of traces. `own` are the keys of the task that the invoker chose."""
    directory = locate(suite)
    if not is_domain(directory):
        raise bad_value(
            "--from-trace", f'"{suite}" is a workspace suite, and has no conversations.', "Name a domain."
        )
    require_editable(suite)
    trace, draft = _chosen_trace(sources, conversation, timezone), Draft.open(directory)
    domain, consent = draft.load(), RunOptions(acknowledge=acknowledge)
    notices = require_acknowledgment(open_suite(directory), consent) if domain.runs_code else []
    with redirect_stdout(sys.stderr):
        domain.load_code()
        made = draft_task(domain, trace, own)
    plain = escape_templates(made.task, ("tasks", 0))
    existing = next((task for task in domain.tasks if task.id == plain["id"]), None)
    if existing is None:
        draft.extend(("tasks",), [YamlEntry(made.task, made.notes)])
        draft.load()
        draft.commit()
    elif structs.replace(existing, review="pending") != msgspec.convert(plain, Task):
        message = f'{domain.name} already has a task "{existing.id}", which differs from this one.'
        raise EvalctlError(Code.RUN_CONFLICT, message, "Give the new task another --id.")
    data = TraceTaskData(
        suite=domain.name,
        id=plain["id"],
        created=existing is None,
        case=msgspec.to_builtins(plain, enc_hook=str.__str__),
        file=draft.file_of("tasks"),
        broken=tuple(made.broken),
        reproduces=made.doubt is None,
        replaced=made.replaced,
        notes=tuple(made.notes),
    )
    return data, [*notices, *([Notice(Code.TRACE_NOT_REPRODUCED, made.doubt)] if made.doubt else [])]


def _chosen_trace(sources: Sequence[str], id: str | None, timezone: str | None) -> Trace:
    is_run = len(sources) == 1 and not os.path.isfile(sources[0])
    if is_run and (run := run_behind(sources[0], None)) is not None:
        return _stored_trace(run, id, timezone)
    reader, chosen = TraceReader(sources, timezone), None
    for trace in reader:
        chosen = trace if trace.id == id or id is None else chosen
    if not reader.digests:
        raise unusable(sources[0], "The file holds no conversations.")
    _require_one(id, list(reader.digests))
    assert chosen is not None
    return reader.completed(chosen)


def _stored_trace(run: RunDir, id: str | None, timezone: str | None) -> Trace:
    if not run.record.traces:
        raise bad_value(
            "--from-trace", f'run "{run.id}" holds no traces.', "Name a run that `import traces` made."
        )
    if timezone is not None:
        raise bad_value("--timezone", "a run's times were read when it was imported.", "Remove it.")
    ids = [case.id for case in run.record.cases]
    _require_one(id, ids)
    file = run.trial_folder(ids[0] if id is None else id, 0) / TRACE
    if (trace := read_if_intact(file, Trace)) is None:
        raise corrupt(file, "it is missing or damaged", "Name the file that the trace came from.")
    return trace


def _require_one(id: str | None, ids: list[str]) -> None:
    if id is None and len(ids) > 1:
        cause = f'there are {count(len(ids), "conversation")}, such as "{ids[0]}".'
        raise bad_value(_FLAG, cause, "Name one. `evalctl import traces` shows which of them broke a rule.")
    if id is not None and id not in ids:
        raise unknown(Code.CASE_INVALID, f'{_FLAG}: no conversation has the id "{id}".', id, ids, flag=_FLAG)
