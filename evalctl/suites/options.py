"""The options that every kind of suite shares, by concern.

None leaves the choice to a default or to a stored run.
"""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ForwardRef, TypeVar

from evalctl.contract.codes import Code
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.suites import option_values
from evalctl.suites.option import OptionGroup, StrPath, declared, option
from evalctl.suites.option_values import amount, filter_names, identifier, percentage, whole_number

Group = TypeVar("Group", bound=OptionGroup)

ACKNOWLEDGE_FLAG = "--acknowledge-unsandboxed-runner"
ACKNOWLEDGE_VARIABLE = "EVALCTL_ACKNOWLEDGE_UNSANDBOXED_RUNNER"

MAX_TRIALS = 1000
MAX_JOBS = 4096


class TargetOptions(OptionGroup):
    """Which suite is run, into which run, and whether their code is trusted."""

    suite: str | None = option(
        value="SUITE",
        help="A suite's path, its name under evals/suites/, or examples/NAME.",
        lifetime="call",
        accepts=StrPath,
    )
    run_id: str | None = option(
        "--run-id",
        value="ID",
        parse=identifier,
        help="Name the run. Repeating the command resumes it, or returns it if it is finished.",
        lifetime="fixed",
        stored_at=("run_id",),
    )
    resume: str | None = option(
        "--resume",
        value="RUN",
        help="Attempt just what a stored run skipped or never finished.",
        lifetime="call",
        accepts=StrPath,
    )
    runs_dir: str | None = option(
        value="DIR",
        help="Where runs are kept. Only the Python API has this.",
        lifetime="call",
        accepts=StrPath,
    )
    reservation_ttl: int | None = option(
        "--reservation-ttl",
        value="SECONDS",
        parse=whole_number,
        help="How long after its last heartbeat another host may take the run over (default 3600).",
        lifetime="call",
    )
    acknowledge: bool = option(
        ACKNOWLEDGE_FLAG,
        help="Allow code from the suite, or named by a stored run, to run with your rights.",
        lifetime="call",
    )


class SelectionOptions(OptionGroup):
    """Which cases are attempted, and how often."""

    trials: int | None = option(
        "--trials",
        "-k",
        value="K",
        parse=partial(whole_number, most=MAX_TRIALS),
        help="Trials of each case (default 1).",
        stored_at=("trials",),
        keyword="k",
    )
    tasks: tuple[str, ...] = option(
        "--tasks",
        "-t",
        value="IDS",
        repeats=True,
        help="Only these cases, with commas between.",
        lifetime="call",
        accepts=Sequence[str],
        read=filter_names,
    )
    tags: tuple[str, ...] = option(
        "--tag",
        value="TAG",
        repeats=True,
        help="Only cases that have one of these tags.",
        lifetime="call",
        accepts=Sequence[str],
        read=filter_names,
    )


class GateOptions(OptionGroup):
    """The gates that a run's own scores must pass."""

    fail_on_fail: bool = option(
        "--fail-on-fail", help="Gate: every case must pass.", stored_at=("gates", "fail_on_fail")
    )
    fail_under: float | None = option(
        "--fail-under",
        value="PCT",
        parse=percentage,
        help="Gate: pass^k must be at least this percentage.",
        lifetime="fixed",
        stored_at=("gates", "fail_under"),
        accepts=float | str,
    )
    floors: tuple[tuple[str, float], ...] = option(
        "--floor",
        value="TAG=PCT",
        parse=option_values.floor,
        repeats=True,
        help="Gate: pass^k over the cases with this tag must be at least this percentage.",
        lifetime="fixed",
        stored_at=("gates", "floors"),
        accepts=Mapping[str, float | str],
        read=option_values.floors_by_tag,
    )


class BaselineOptions(OptionGroup):
    """The earlier run to compare with, and the gates on that comparison."""

    # A run's name, or from the API its `Baseline`. The run stores the scores, and not the name.
    baseline: Any = option(
        "--baseline",
        value="RUN",
        help="Compare with this earlier run of the suite: its id, directory or results.json, or latest.",
        lifetime="call",
        accepts=StrPath | ForwardRef("Results") | ForwardRef("Baseline"),
        read=option_values.baseline_or_name,
    )
    fail_on_regression: bool = option(
        "--fail-on-regression",
        help="Gate: no case that passed every trial of the baseline may fail one now.",
        stored_at=("gates", "fail_on_regression"),
    )
    allow_changed: bool = option(
        "--allow-changed",
        help="Let an edited case do worse without failing a gate on the baseline.",
        lifetime="fixed",
        stored_at=("gates", "allow_changed"),
    )
    compare_changed: bool = option(
        "--compare-changed",
        help="Compare a case whose inputs were edited like any other, if it is graded as before.",
        lifetime="fixed",
        stored_at=("gates", "compare_changed"),
    )
    fail_on_significant_drop: bool = option(
        "--fail-on-significant-drop",
        help="Gate: pass^1 may not drop by more than chance explains, at 5%.",
        stored_at=("gates", "fail_on_significant_drop"),
    )


class StoppingOptions(OptionGroup):
    """Whether a run that is known to fail goes on."""

    # A resume does not inherit it, and so completes the run.
    fail_fast: bool = option(
        "--fail-fast",
        help="Run the likeliest failures first, and stop once a gate has certainly failed.",
        lifetime="call",
    )


class CostOptions(OptionGroup):
    """The cap on spending. The engine keeps it, for the kinds of suite that list this group."""

    max_cost: float | None = option(
        "--max-cost",
        value="USD",
        parse=amount,
        help="Make no more model calls once the run has cost this much, earlier attempts included.",
        stored_at=("execution", "max_cost"),
    )


class ExecutionOptions(OptionGroup):
    """The limits under which trials are attempted."""

    jobs: int | None = option(
        "--jobs",
        "--concurrency",
        "-c",
        value="N",
        parse=partial(whole_number, most=MAX_JOBS),
        help="Trials at a time (default: one per CPU, up to 4).",
        stored_at=("execution", "jobs"),
    )
    timeout: int | float | None = option(
        "--timeout",
        value="SECONDS",
        parse=whole_number,
        help="The limit on one turn of a domain's agent (default 120), or on a workspace suite's runner.",
        lifetime="fixed",
        stored_at=("execution", "timeout_seconds"),
        accepts=int,
    )


class QueueOptions(OptionGroup):
    """Where trials run. A kind of suite may offer more queues than these."""

    queue: str | None = option(
        "--queue",
        value="QUEUE",
        choices=("local", "dask"),
        help="Where trials run: in this process (the default), or on a Dask cluster.",
        stored_at=("queue", "backend"),
    )
    scheduler: str | None = option(
        "--scheduler",
        value="ADDRESS",
        echo=mask_url,
        help="The scheduler of --queue dask, as tcp://HOST:PORT (default: start a cluster on loopback).",
        stored_at=("queue", "scheduler"),
        inherit_if=lambda given: given.queue is None,
        needs_trust=True,  # A scheduler can run code in whoever connects to it.
    )


class EventOptions(OptionGroup):
    """The file that a program can follow while the run goes on."""

    events: str | None = option(
        "--events",
        value="FILE",
        help="Append a JSON line to this file as each trial ends. `schema events.jsonl` describes one.",
        lifetime="call",
        accepts=StrPath,
    )


class OutputOptions(OptionGroup):
    """The files for people that a run leaves."""

    out: str | None = option(
        "--out",
        "-o",
        value="DIR",
        help="Copy results.json and report.html into this directory.",
        lifetime="call",
        accepts=StrPath,
    )
    no_html: bool = option(
        "--no-html", help="Write no report.html, which a domain's run otherwise gets.", lifetime="call"
    )
    open: bool = option(
        "--open", help="Open the HTML report in a browser when the run ends.", lifetime="call"
    )

    def __post_init__(self) -> None:
        if self.open and self.no_html:
            raise bad_value("--open", "--no-html leaves no report to open.", "Remove one of the two.")


# A group lists the fields of its last base first, so help shows these groups from the bottom up.
class RunOptions(
    TargetOptions,
    OutputOptions,
    EventOptions,
    QueueOptions,
    ExecutionOptions,
    CostOptions,
    StoppingOptions,
    BaselineOptions,
    GateOptions,
    SelectionOptions,
):
    """All that an invoker asks of a run. A kind of suite reads its own options with `group`."""

    of_kinds: Mapping[str, Any] = {}

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> "RunOptions":
        """`values` are by field, and may be of any group."""
        shared = {name: values[name] for name in declared(cls) if name in values}
        return cls(**shared, of_kinds={name: value for name, value in values.items() if name not in shared})

    def values(self) -> dict[str, Any]:
        """The options that were given, by field."""
        values = {name: getattr(self, name) for name in declared(RunOptions)} | dict(self.of_kinds)
        return {name: value for name, value in values.items() if is_given(value)}

    def updated(self, **changes: Any) -> "RunOptions":
        return self.from_values(self.values() | changes)

    def group(self, group: type[Group]) -> Group:
        given = self.values()
        return group(**{name: given[name] for name in declared(group) if name in given})


def is_given(value: object) -> bool:
    """Unlike `bool`, this holds for 0."""
    return value is not None and value is not False and value != ()


def default_jobs() -> int:
    return min(os.cpu_count() or 1, 4)


def is_acknowledged(by_flag: bool) -> bool:
    return by_flag or os.environ.get(ACKNOWLEDGE_VARIABLE, "").strip().lower() in ("1", "true", "yes", "on")


def untrusted(flag: str, value: str) -> EvalctlError:
    return EvalctlError(
        Code.UNACKNOWLEDGED,
        f'The stored run names "{value}", and anyone could have written that run.',
        f"If it is what you mean, give it again with {flag}, or add {ACKNOWLEDGE_FLAG}.",
        flag=flag,
    )
