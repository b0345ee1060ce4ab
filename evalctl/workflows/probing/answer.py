"""What the invoker of `probe` is told, and the tasks that `--add` writes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.paging import DEFAULT_LIMIT
from evalctl.contract.words import count
from evalctl.examples import EXAMPLES_ROOT
from evalctl.payloads.running.probing import AddedTask, ProbeData
from evalctl.runs.ledger import Ledger
from evalctl.suites.definition import require_acknowledgment
from evalctl.suites.options import RunOptions
from evalctl.suites.results.probe import ProbeResult
from evalctl.workflows import offers
from evalctl.workflows.opening import locate, open_suite, require_editable
from evalctl.workflows.probing.probe import EndedProbe
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.running import publish

_NAMED = 5


class ReportedProbe(Struct, frozen=True):
    """A probe's answer, with every finding for the caller to page."""

    data: ProbeData
    notices: Sequence[Notice]
    commands: Sequence[Command]


def report_probe(ended: EndedProbe, options: RunOptions, *, add: bool = False) -> ReportedProbe:
    run, result = ended.run, ended.result
    delivery = publish.Delivery()
    if run.finished:
        delivery = publish.deliver(run, finished_results(run), options)
    added, weak = _add(ended, options) if add and not result.stopped else ([], [])
    data = ProbeData(
        run_id=run.id,
        run_dir=str(run.path),
        report_html=None if delivery.page is None else str(delivery.page),
        suite=run.record.suite.name,
        participants=run.record.participants,
        outcome="found" if result.findings else "incomplete" if result.stopped else "nothing_found",
        stopped=result.stopped,
        existing=ended.existing,
        summary=result.summary,
        findings=result.findings,
        coverage=result.coverage,
        failed_cases=result.failed_cases[:DEFAULT_LIMIT],
        cost_usd=Ledger(run.ledger, None).cost_usd,
        added=tuple(added),
    )
    notices = [*_notices(result), *weak, *delivery.notices, *ended.notices]
    if add and result.stopped and result.findings:
        notices.append(
            Notice(Code.PROBE_PARTIAL, "Nothing was added, since a resume may shrink the findings.")
        )
    if ended.existing and not add:
        message = (
            f'Nothing was run: "{run.id}" ended earlier. If the agent may have changed, use a new run id.'
        )
        notices.append(Notice(Code.RUN_REUSED, message))
    return ReportedProbe(data, notices, list(_offers(ended, data, options, add=add)))


def _add(ended: EndedProbe, options: RunOptions) -> tuple[list[AddedTask], list[Notice]]:
    from evalctl.drafting.probe_tasks import add_findings

    source = ended.run.record.suite.source
    require_editable(source, "--add", "probe")
    require_acknowledgment(open_suite(locate(source)), options)
    with redirect_stdout(sys.stderr):
        tasks, file = add_findings(locate(source), ended.result)
    idle = [task.id for task in tasks if task.noop_passes]
    message = (
        f"An agent that does nothing passes {count(len(idle), 'added task')}: {_some(idle)}. "
        f"In {file}, add to `expect` what a right agent calls or changes."
    )
    notices = [Notice(Code.SUITE_SUSPECT, message, {"tasks": idle})] if idle else []
    return [AddedTask(task.id, file) for task in tasks], notices


def _some(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_NAMED]) + (", …" if len(ids) > _NAMED else "")


def _notices(result: ProbeResult) -> Iterator[Notice]:
    summary = result.summary
    if result.stopped:
        yield Notice(
            Code.RUN_INCOMPLETE, f"It stopped after {count(summary.trials, 'trial')}. {result.stopped}"
        )
    if failed := result.failed_cases:
        message = f"It did not vary the {count(len(failed), 'case')} that the agent fails: {_some(failed)}."
        yield Notice(Code.PROBE_PARTIAL, message)
    if (left_out := summary.cases_selected - summary.cases_played) and not result.stopped:
        message = (
            f"It left out {count(left_out, 'case')} of the suite. Raise --budget, or try another --seed."
        )
        yield Notice(Code.PROBE_PARTIAL, message)
    if summary.ungraded:
        message = (
            f"{count(summary.ungraded, 'trial')} ended in an error that is no finding, and had no grade."
        )
        yield Notice(Code.PROBE_PARTIAL, message)


def _offers(ended: EndedProbe, data: ProbeData, options: RunOptions, *, add: bool) -> Iterator[Command]:
    run, record = ended.run, ended.run.record
    if data.stopped:
        yield offers.resume_command(run, record, options, data.cost_usd)
    if not data.findings:
        return
    if data.added:
        yield offers.review_command(record.suite.source)
    yield Command(
        command_line("show", run.reference, data.findings[0].id, "--json"), "Read the first finding."
    )
    if not (add or data.stopped or _is_bundled(record.suite.source)):
        yield offers.add_findings_command(run, options)


def _is_bundled(source: str) -> bool:
    try:
        return locate(source).parent == EXAMPLES_ROOT
    except EvalctlError:  # The suite has moved since the probe, which `--add` would say.
        return False
