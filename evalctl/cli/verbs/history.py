"""The verb `history`."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import argument, flag

if TYPE_CHECKING:
    from evalctl.payloads.reading.history import HistoryData

_IDS = {"runs": attrgetter("run_id"), "cases": attrgetter("id")}
_SIDE_LIST_LENGTH = 20


def _handle(
    invocation: Invocation,
    suite: str,
    runs_dir: str | None = None,
    agent: str | None = None,
    tasks: Sequence[str] = (),
    tags: Sequence[str] = (),
    format: str | None = None,
    out: str | None = None,
    listed: str | None = None,
) -> Answer:
    from evalctl.workflows.history import documents
    from evalctl.workflows.history.history import read_history

    if out is not None and (listed is not None or invocation.paging.is_given):
        raise bad_value("--out", "a history's file is not paged.", "Remove --list, --limit and --cursor.")
    history = read_history(suite, runs_dir, agent, tasks, tags)
    if out is not None:
        from evalctl.workflows.reading.out_file import OutFile

        file = OutFile(out, format, documents.FILES)
        written = file.write(documents.render(file.format, history))
        return Answer(data=written, notices=history.notices, drawn_by="listings:show_file")
    if format == "html" and not invocation.json:
        return Answer(data=None, raw=documents.render(format, history))
    listed = listed or "runs"
    page = invocation.paging.page(getattr(history.data, listed), _IDS[listed])
    lists = {name: getattr(history.data, name)[:_SIDE_LIST_LENGTH] for name in _IDS} | {listed: page.items}
    return Answer(
        data=structs.replace(history.data, **lists),
        notices=history.notices,
        commands=list(_offers(invocation, history.data, listed)),
        page=page,
        drawn_by="reading.history:show_history",
    )


def _offers(invocation: Invocation, data: "HistoryData", listed: str) -> Iterator[Command]:
    if data.runs:
        page = invocation.again(out="history.html", format=None, listed=None, limit=None, cursor=None)
        yield Command(page, "Write a page with charts.")
    for name, id_of in _IDS.items():
        if name != listed and len(items := getattr(data, name)) > _SIDE_LIST_LENGTH:
            rest = invocation.again(listed=name, cursor=id_of(items[_SIDE_LIST_LENGTH - 1]))
            yield Command(rest, f"Fetch the rest of {name}.")


VERB = Verb(
    name="history",
    summary="Show a suite's score, cost and flaky cases across its stored runs.",
    details="Only complete runs of every selected case make the trend. It writes nothing without --out.",
    params=(
        argument("SUITE", required=True, help="A suite's name or path. Its runs are enough to find it."),
        *run_flags.FILTERS,
        flag("--agent", value="SPEC", help="Only the runs of this agent, as `jobs list` names it."),
        flag("--runs-dir", value="DIR", help="The folder that holds the runs (default evals/runs)."),
        flag(
            "--format",
            value="FORMAT",
            choices=("html", "json"),
            help="html, a page with charts, is printed as it is, also in a pipe, unless --json is given.",
        ),
        flag(
            "--out",
            "-o",
            value="PATH",
            help="Write the history to this .html or .json file, or else into this folder.",
        ),
        flag(
            "--list",
            field="listed",
            value="LIST",
            choices=tuple(sorted(_IDS)),
            help="The list that --limit and --cursor page (default runs).",
        ),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.reading.history:HistoryData", "payloads.running.outcome:WrittenFile"),
    data_with={"out": "WrittenFile"},
    mutates_with="--out",
    codes=(Code.SUITE_NOT_FOUND, Code.SCHEMA_VIOLATION, Code.RUN_UNREADABLE),
)
