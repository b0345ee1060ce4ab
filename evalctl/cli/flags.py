"""Flags that several verbs share."""

from functools import partial

from msgspec import structs

from evalctl.cli.verb import Param, Verb
from evalctl.contract.credentials import MASK, mask_header, mask_url
from evalctl.contract.errors import bad_value
from evalctl.contract.paging import DEFAULT_LIMIT, MAX_LIMIT
from evalctl.runs.names import safe_id
from evalctl.suites.numbers import amount, percentage, whole_number
from evalctl.suites.options import ACKNOWLEDGE_FLAG, MAX_JOBS, MAX_TRIALS


def _floor(flag: str, text: str) -> tuple[str, float]:
    tag, _, least = text.rpartition("=")
    if not tag:
        raise bad_value(flag, f'"{text}" is not TAG=PCT.', f"Write, say, {flag} refunds=90.")
    return tag, percentage(flag, least)


def _header_reference(header: str) -> str | None:
    return None if MASK in mask_header(header) else header


GLOBAL = (
    Param(field="json", names=("--json",), help="Answer in the JSON envelope, as is the default in a pipe."),
    Param(field="text", names=("--text",), help="Answer in text, as is the default on a terminal."),
    Param(field="no_color", names=("--no-color",), help="Use no colour. NO_COLOR does the same."),
    Param(
        field="exit_style",
        names=("--exit-style",),
        value="STYLE",
        choices=("default", "grep"),
        help="With grep, a failed gate exits 1 and any error exits 2.",
    ),
    Param(field="version", names=("--version",), help="Print the version. After a verb it does nothing."),
    Param(field="help", names=("--help", "-h"), help="Show help, and change nothing."),
)


def global_flags(verb: Verb | None) -> tuple[Param, ...]:
    """A verb that has no envelope refuses --json, so that no script takes its text for one."""
    return tuple(flag for flag in GLOBAL if flag.field != "json" or verb is None or verb.data)


PAGING = (
    Param(
        field="limit",
        names=("--limit",),
        value="N",
        parse=partial(whole_number, most=MAX_LIMIT),
        help=f"Items on a page (default {DEFAULT_LIMIT}, at most {MAX_LIMIT}).",
    ),
    Param(field="cursor", names=("--cursor",), value="ID", help="Go on after the item with this id."),
)

SUITE = Param(
    field="suite", value="SUITE", help="A suite's path, its name under evals/suites/, or examples/NAME."
)
MOVED_SUITE = Param(
    field="suite", names=("--suite",), value="SUITE", help="Where the suite is, if it has moved."
)
RUN = Param(field="run", value="RUN", help="A run's id, its directory, or its results.json.")
RUN_DIR = Param(
    field="run_dir", names=("--run-dir",), value="PATH", help="A run's directory, in place of RUN."
)
RUN_ID = Param(
    field="run_id",
    names=("--run-id",),
    value="ID",
    parse=safe_id,
    help="Name the run. Repeating the command resumes it, or returns it if it is finished.",
)
RESUME = Param(
    field="resume",
    names=("--resume",),
    value="RUN",
    help="Attempt just what a stored run skipped or never finished.",
)
ACKNOWLEDGE = Param(
    field="acknowledge",
    names=(ACKNOWLEDGE_FLAG,),
    help="Allow code from the suite, or named by a stored run, to run with your rights.",
)

CAST = (
    Param(
        field="agent",
        names=("--agent", "-a"),
        value="AGENT",
        echo=mask_url,
        help=(
            "claude[:MODEL] (the default), openai:MODEL, bedrock:ID, agent.py[:Name], package.module:Name, "
            "agent.mjs, a URL, noop, scripted:careful or scripted:naive (for the freight example), "
            "scripted:clinic-careful or scripted:clinic-naive."
        ),
    ),
    Param(
        field="user",
        names=("--user", "-u"),
        value="CALLER",
        help="claude[:MODEL] (the default), openai:MODEL, or scripted (the default for noop and scripted:*).",
    ),
    Param(
        field="agent_headers",
        names=("--agent-header",),
        value="HEADER",
        repeats=True,
        echo=_header_reference,
        help="A header for an HTTP agent, as 'Name: value' or 'Name: env:VARIABLE'.",
    ),
    Param(
        field="runner_argv",
        names=("--runner-argv",),
        value="ARGV",
        free_text=True,
        help="Run this command line in place of a workspace suite's runner.",
    ),
)

MODELS = (
    Param(field="model", names=("--model", "-m"), value="MODEL", help="The Claude model of the agent."),
    Param(field="user_model", names=("--user-model",), value="MODEL", help="The Claude model of the caller."),
    Param(
        field="effort",
        names=("--effort",),
        value="LEVEL",
        choices=("low", "medium", "high", "xhigh", "max"),
        help="How hard the agent's model thinks (default: its provider's choice).",
    ),
    Param(
        field="provider",
        names=("--provider",),
        value="NAME",
        choices=("anthropic", "bedrock"),
        help="Where Claude runs (default anthropic).",
    ),
    Param(field="region", names=("--region",), value="REGION", help="The AWS region, for Bedrock."),
    Param(field="aws_profile", names=("--aws-profile",), value="NAME", help="The AWS profile, for Bedrock."),
    Param(
        field="openai_base_url",
        names=("--openai-base-url",),
        value="URL",
        echo=mask_url,
        help="The server of openai: models (default $OPENAI_BASE_URL, else OpenAI's).",
    ),
    Param(
        field="prices", names=("--prices",), value="FILE", help="A JSON file that adds to the price table."
    ),
    Param(
        field="max_cost",
        names=("--max-cost",),
        value="USD",
        parse=amount,
        help="Start no more trials once the run has cost this much, earlier attempts included.",
    ),
)

_QUEUE = Param(
    field="queue",
    names=("--queue",),
    value="QUEUE",
    choices=("local", "dask"),
    help="Where trials run: in this process (the default), or on a Dask cluster.",
)
SCHEDULER = Param(
    field="scheduler",
    names=("--scheduler",),
    value="ADDRESS",
    echo=mask_url,
    help="The scheduler of --queue dask, as tcp://HOST:PORT (default: start a cluster on loopback).",
)
CLUSTER = (_QUEUE, SCHEDULER)

INTEGRATIONS = (
    structs.replace(
        _QUEUE,
        choices=("local", "dask", "spoolctl"),
        help=f"{_QUEUE.help} spoolctl launches a workspace suite's runners.",
    ),
    SCHEDULER,
    Param(
        field="slots",
        names=("--slots",),
        value="N",
        parse=partial(whole_number, most=MAX_JOBS),
        help="spoolctl's worker slots (default: --jobs).",
    ),
    Param(
        field="inferctl_task",
        names=("--inferctl-task",),
        value="TASK",
        parse=safe_id,
        help="Record inferctl's preflight of this task before each runner.",
    ),
)

TRIALS = Param(
    field="trials",
    names=("--trials", "-k"),
    value="K",
    parse=partial(whole_number, most=MAX_TRIALS),
    help="Trials of each case (default 1).",
)
FILTERS = (
    Param(
        field="tasks",
        names=("--tasks", "-t"),
        value="IDS",
        repeats=True,
        help="Only these cases, with commas between.",
    ),
    Param(
        field="tags",
        names=("--tag",),
        value="TAG",
        repeats=True,
        help="Only cases that have one of these tags.",
    ),
)
SELECTION = (TRIALS, *FILTERS)

JOBS = Param(
    field="jobs",
    names=("--jobs", "--concurrency", "-c"),
    value="N",
    parse=partial(whole_number, most=MAX_JOBS),
    help="Trials at a time (default: one per CPU, up to 4).",
)
EXECUTION = (
    JOBS,
    Param(
        field="timeout",
        names=("--timeout",),
        value="SECONDS",
        parse=whole_number,
        help="The limit on one turn of a domain's agent (default 120), or on a workspace suite's runner.",
    ),
)

GATES = (
    Param(field="fail_on_fail", names=("--fail-on-fail",), help="Gate: every case must pass."),
    Param(
        field="fail_under",
        names=("--fail-under",),
        value="PCT",
        parse=percentage,
        help="Gate: pass^k must be at least this percentage.",
    ),
    Param(
        field="floors",
        names=("--floor",),
        value="TAG=PCT",
        parse=_floor,
        repeats=True,
        help="Gate: pass^k over the cases with this tag must be at least this percentage.",
    ),
)

BASELINE_GATES = (
    Param(
        field="fail_on_regression",
        names=("--fail-on-regression",),
        help="Gate: no case that passed every trial of the baseline may fail one now.",
    ),
    Param(
        field="allow_changed",
        names=("--allow-changed",),
        help="Let an edited case fail without tripping --fail-on-regression.",
    ),
    Param(
        field="fail_on_significant_drop",
        names=("--fail-on-significant-drop",),
        help="Gate: pass^1 may not drop by more than chance explains, at 5%.",
    ),
)
BASELINE = (
    Param(
        field="baseline",
        names=("--baseline",),
        value="RUN",
        help="Compare with this earlier run of the suite: its id, directory or results.json.",
    ),
    *BASELINE_GATES,
)

OUT = Param(
    field="out",
    names=("--out", "-o"),
    value="DIR",
    help="Copy results.json and report.html into this directory.",
)
PAGE = (
    Param(
        field="no_html",
        names=("--no-html",),
        help="Write no report.html, which a domain's run otherwise gets.",
    ),
    Param(field="open", names=("--open",), help="Open the HTML report in a browser when the run ends."),
)
RESERVATION_TTL = Param(
    field="reservation_ttl",
    names=("--reservation-ttl",),
    value="SECONDS",
    parse=whole_number,
    help="How long after its last heartbeat another host may take the run over (default 3600).",
)

# `plan` takes all of these too, so that any `run` command can be planned by changing its verb.
RUN_PARAMS = (
    SUITE,
    *CAST,
    *SELECTION,
    *GATES,
    *BASELINE,
    *MODELS,
    *EXECUTION,
    *INTEGRATIONS,
    RUN_ID,
    RESUME,
    OUT,
    *PAGE,
    RESERVATION_TTL,
    ACKNOWLEDGE,
)


def named_run(run: str | None, run_dir: str | None) -> tuple[str, str | None]:
    """The one reference to a run that was given, and the flag that it came from."""
    if run is not None and run_dir is None:
        return run, None
    if run_dir is not None and run is None:
        return run_dir, RUN_DIR.label
    raise bad_value(
        "RUN", "name exactly one run, by RUN or by --run-dir.", "`evalctl jobs list` shows their ids."
    )
