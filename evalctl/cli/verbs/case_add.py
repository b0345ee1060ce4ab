"""The verb `case add`."""

import sys
from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command, command_line, path_word
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.param import argument, flag
from evalctl.files.limits import MAX_FILE_BYTES
from evalctl.runs.names import safe_id

OWN_SUITE = argument(
    "SUITE", required=True, help="A workspace suite's path, or its name under evals/suites/."
)
EDITING_CODES = (Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION, Code.RUN_CONFLICT, Code.SUITE_SUSPECT)


def validate_command(suite: str) -> Command:
    words = ("--json", "--", suite) if suite.startswith("-") else (suite, "--json")
    return Command(command_line("validate", *words), "Check the whole suite.")


def _handle(invocation: Invocation, suite: str, stdin: bool = False, **record: Any) -> Answer:
    from evalctl.workflows.authoring.add import add_case

    if "from_trace" in record:
        return _add_traced(suite, stdin, record)
    for param in _FROM_TRACE:
        if param.field in record:
            raise bad_value(param.label, "this goes only with --from-trace.", "Remove it, or name a trace.")
    for param in _ONE_CASE:
        if stdin and param.field in record:
            raise bad_value(param.label, "this cannot go with --stdin.", "Put it in the records instead.")
        if not stdin and param.field in ("task", "workspace") and param.field not in record:
            raise bad_value(param.label, "`case add` needs this, or else --stdin.", param.help)
    if stdin:
        return _add_piped(suite)
    data, notices = add_case(suite, {k: list(v) if isinstance(v, tuple) else v for k, v in record.items()})
    return Answer(
        data=data, notices=notices, commands=[validate_command(suite)], drawn_by="authoring:show_case"
    )


def _add_traced(suite: str, stdin: bool, given: dict[str, Any]) -> Answer:
    from evalctl.workflows.authoring.from_trace import add_task

    own = {key: list(given[key]) if key == "tags" else given[key] for key in _OF_ANY_CASE if key in given}
    others = [param.label for param in _ONE_CASE if param.field in given and param.field not in own]
    for label in [*others, *(["--stdin"] if stdin else [])]:
        raise bad_value(
            label, "this cannot go with --from-trace.", "Remove it, and edit the task afterwards."
        )
    data, notices = add_task(
        suite,
        given["from_trace"],
        given.get("conversation"),
        own,
        timezone=given.get("timezone"),
        acknowledge=given.get("acknowledge", False),
    )
    review = Command(
        command_line("review", path_word(suite), "--json"), "Read the task's notes, and accept it."
    )
    return Answer(data=data, notices=notices, commands=[review], drawn_by="authoring:show_trace_task")


def _add_piped(suite: str) -> Answer:
    from evalctl.workflows.authoring.add import add_cases, editable

    data, notices = add_cases(editable(suite), _piped_text())
    return Answer(
        data=data,
        notices=notices,
        commands=[validate_command(suite)],
        exit=Exit.INPUT if data.rejected else Exit.OK,
        drawn_by="authoring:show_cases",
    )


def _piped_text() -> str:
    from evalctl.files.text import decode

    if sys.stdin is None or sys.stdin.isatty():
        raise bad_value("--stdin", "nothing is piped in.", "End the command with `< cases.jsonl`.")
    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise bad_value(
            "--stdin", f"this is over the limit of {MAX_FILE_BYTES >> 20} MiB.", "Send fewer cases."
        )
    return decode(content, "standard input")


def _json_object(name: str, text: str) -> dict[str, Any]:
    from evalctl.files.formats.json_reader import parse_json

    hint = f"""Write, say, {name} '{{"exit_code": 0}}'."""
    try:
        value = parse_json(text, name)
    except EvalctlError as error:
        raise bad_value(name, error.problems[0].message, hint) from None
    if not isinstance(value, dict):
        raise bad_value(name, "this must be a JSON object.", hint)
    return value


# Each field is the key of the case that the flag sets.
_ONE_CASE = (
    flag("--task", value="TEXT", free_text=True, help="What the agent is to do."),
    flag(
        "--workspace",
        value="DIR",
        help="The fixture that the agent gets a copy of. Paths start at the suite's directory.",
    ),
    flag(
        "--id",
        value="ID",
        parse=safe_id,
        help="The default is a hash of the case, or comes from the trace's id.",
    ),
    flag("--diff", value="FILE", help="A diff for the runner to read."),
    flag(
        "--expect-json",
        field="expect",
        value="JSON",
        parse=_json_object,
        help="What the scorers look for, as a JSON object.",
    ),
    flag("--hidden", value="DIR", help="Tests that the agent never sees."),
    flag("--solution", value="DIR", help="Files that solve the case, for lint."),
    flag("--tag", field="tags", value="TAG", repeats=True, help="A tag for filters and floors."),
    flag("--critical", help="Fail any run in which this case fails."),
)

_OF_ANY_CASE = ("id", "tags", "critical")
_FROM_TRACE = (
    flag(
        "--from-trace",
        value="FILE",
        repeats=True,
        help="Make a domain's task of a conversation in this file, or in this run of `import traces`.",
    ),
    flag("--conversation", value="ID", help="Which conversation, if there are several."),
    flags.TIMEZONE,
    run_flags.ACKNOWLEDGE,
)

VERB = Verb(
    name="case add",
    summary="Add cases to a workspace suite, or a task to a domain from a trace.",
    details=(
        "With --stdin the good records are kept, and any rejected one makes the exit 1. A task from a trace "
        "needs no model, has stand-ins for personal details, and is pending review."
    ),
    params=(
        structs.replace(OWN_SUITE, help="A suite's path, or its name under evals/suites/."),
        *_ONE_CASE,
        flag("--stdin", help="Read cases, one JSON object to a line."),
        *_FROM_TRACE,
    ),
    handle=_handle,
    data=(
        "payloads.authoring:CaseAddData",
        "payloads.authoring:CasesAddData",
        "payloads.authoring:TraceTaskData",
    ),
    data_with={"from_trace": "TraceTaskData", "stdin": "CasesAddData"},
    codes=(
        *EDITING_CODES,
        Code.CASE_ADD_REJECTED,
        Code.UNACKNOWLEDGED,
        Code.UNSANDBOXED_RUNNER,
        Code.RUN_CORRUPT,
        Code.TRACE_NOT_REPRODUCED,
    ),
    verdicts=(Exit.INPUT,),
    mutates=True,
)
