"""The verb `probe`."""

from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import DASK_CODES, FINDING_CODES, OPENING_CODES
from evalctl.cli.long_runs.handler import DETACHED_DATA, LongHandler
from evalctl.cli.outcome import probe_answer, progress_bar
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.contract.suggest import unknown
from evalctl.conversation.options import DomainOptions
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.suites.option_values import whole_number
from evalctl.suites.options import ExecutionOptions, OutputOptions, RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

if TYPE_CHECKING:
    from evalctl.workflows.probing.prepare import PreparedProbe
    from evalctl.workflows.running.run import OnStart

_DEFAULTS = ProbeSettings()
_MOST_TRIALS = 100_000
_HELP = {
    "run_id": "Name the probe. Repeating the command resumes it, or returns it if it has ended.",
    "resume": "Go on with a stored probe, or answer again from one that has ended.",
    "max_cost": "Make no more model calls once the probe has cost this much, earlier attempts included.",
    "tasks": "Start only from these cases, with commas between.",
    "tags": "Start only from cases that have one of these tags.",
}


def _seed(name: str, text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    raise bad_value(name, f'"{text}" is not a whole number of up to 18 digits.', f"Write, say, {name} 1.")


def _kinds(name: str, text: str) -> list[str]:
    for kind in (kinds := [part.strip() for part in text.split(",")]):
        if kind not in _DEFAULTS.vary:
            raise unknown(
                Code.CASE_INVALID,
                f'{name}: "{kind}" is not a kind of variation.',
                kind,
                _DEFAULTS.vary,
                flag=name,
            )
    return kinds


def _handle(
    invocation: Invocation,
    on_start: "OnStart",
    budget: int | None = None,
    seed: int | None = None,
    vary: tuple[list[str], ...] = (),
    add: bool = False,
    dry_run: bool = False,
    **given: Any,
) -> Answer:
    from evalctl.workflows.opening import require_editable
    from evalctl.workflows.probing.answer import report_probe
    from evalctl.workflows.probing.prepare import SearchChoices, find_probe, prepare_probe
    from evalctl.workflows.probing.probe import events_of, run_probe, stored_probe
    from evalctl.workflows.running.publish import require_writable

    options = RunOptions.from_values(given)
    kinds = tuple(kind for kind in _DEFAULTS.vary if any(kind in each for each in vary))
    choices = SearchChoices(budget=budget, seed=seed, vary=kinds or None)
    if invocation.paging.cursor is not None and not (options.resume or options.run_id):
        raise bad_value("--cursor", "this would pay for a new probe.", "Name the earlier one with --resume.")
    require_writable(options)
    # A probe that has ended needs no agent. One that is named all the same must be the probe's own.
    only_reads = not (dry_run or given.keys() & {"agent", "user", "tasks", "tags"})
    if options.resume and only_reads and (run := find_probe(options.resume, options, choices)[0]).finished:
        ended = stored_probe(run, events_of(run, options))
        return probe_answer(invocation, report_probe(ended, options, add=add))
    prepared = prepare_probe(options, choices, will_run=not dry_run)
    if add:
        require_editable(prepared.record.suite.source, "--add", "probe")
    if dry_run:
        return _plan(invocation, prepared)
    ended = run_probe(prepared, progress_bar(invocation), on_start)
    return probe_answer(invocation, report_probe(ended, prepared.first.options, add=add), prepared.notices)


def _plan(invocation: Invocation, prepared: "PreparedProbe") -> Answer:
    from evalctl.workflows.offers import missing_flags_advice
    from evalctl.workflows.probing.probe import plan_probe

    advice = missing_flags_advice(prepared.record, prepared.first.options)
    return Answer(
        data=plan_probe(prepared),
        notices=prepared.notices,
        commands=[Command(invocation.again(dry_run=None), f"Carry out this plan.{advice}")],
        drawn_by="running.probe:show_probe_plan",
    )


VERB = Verb(
    name="probe",
    summary="Search for situations that break an agent, shrink each, and keep it as a task.",
    details=(
        "It varies the tasks that the agent passes, in rounds of ordinary trials. No model searches. "
        "A finding exits 6. A probe that an outage or the cap stopped with none exits 4."
    ),
    params=(
        run_flags.SUITE,
        flag(
            "--budget",
            value="TRIALS",
            parse=partial(whole_number, most=_MOST_TRIALS),
            help=f"The most trials to play, shrinking and confirming included (default {_DEFAULTS.budget}).",
        ),
        flag("--seed", value="N", parse=_seed, help="Decides between equally good choices (default 0)."),
        flag(
            "--vary",
            value="KIND",
            parse=_kinds,
            repeats=True,
            help=f"Only these kinds of variation, with commas between: {', '.join(_DEFAULTS.vary)}.",
        ),
        flag("--add", help="Append each finding to the suite as a task with `review: pending`."),
        flag("--dry-run", help="Show the plan and its cost, and change nothing."),
        *(
            structs.replace(param, help=_HELP.get(param.field, param.help))
            for param in (
                *run_flags.FILTERS,
                *run_flags.of(DomainOptions, ExecutionOptions, OutputOptions, without=("judge",)),
                *(RUN_OPTIONS[field] for field in ("queue", "scheduler", "run_id", "resume", "acknowledge")),
            )
        ),
        *run_flags.LONG_RUNS,
        *flags.PAGING,
    ),
    handle=LongHandler(_handle),
    data=("payloads.running.probing:ProbeData", "payloads.running.probing:ProbePlan", DETACHED_DATA),
    data_with={"dry_run": "ProbePlan", "detach": "DetachedData"},
    codes=(
        *OPENING_CODES,
        *FINDING_CODES,
        *DASK_CODES,
        Code.NOTHING_TO_PROBE,
        Code.UNACKNOWLEDGED,
        Code.UNSANDBOXED_RUNNER,
        Code.AGENT_UNAVAILABLE,
        Code.CALLER_UNAVAILABLE,
        Code.SERVE_FAILED,
        Code.MCP_UNAVAILABLE,
        Code.WORLD_UNUSED,
        Code.RUN_BUSY,
        Code.RUN_CONFLICT,
        Code.RUN_INCOMPLETE,
        Code.RUN_REUSED,
        Code.PROBE_PARTIAL,
        Code.EVENTS_FAILED,
        Code.REPORT_FAILED,
        Code.BROWSER_UNAVAILABLE,
    ),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    paid=True,
)
