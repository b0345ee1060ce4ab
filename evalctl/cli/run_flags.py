"""The options of a run, in the sets that verbs take them in."""

from msgspec import structs

from evalctl.cli.long_runs.handler import DETACH
from evalctl.contract.param import VerbParam
from evalctl.suites import options
from evalctl.suites.option import OptionGroup, declared
from evalctl.workflows.kinds import KIND_OPTIONS, RUN_OPTIONS


def of(*groups: type[OptionGroup], without: tuple[str, ...] = ()) -> tuple[VerbParam, ...]:
    """The flags of some groups of options."""
    return tuple(option for field, option in declared(*groups).items() if field not in without)


SUITE, RUN_ID, OUT, JOBS, SCHEDULER, ACKNOWLEDGE = (
    RUN_OPTIONS[field] for field in ("suite", "run_id", "out", "jobs", "scheduler", "acknowledge")
)
REQUIRED_SUITE = structs.replace(SUITE, required=True)
SANDBOX = RUN_OPTIONS["sandbox"]
TEST_JOBS = structs.replace(
    JOBS, help="Runs of a workspace suite's tests at a time (default: one per CPU, up to 4)."
)
# What every verb takes whose work may be long.
LONG_RUNS = (*of(options.EventOptions), DETACH)
FILTERS = of(options.SelectionOptions, without=("trials",))
GATES = of(options.GateOptions, options.BaselineOptions)
# For a verb that reads a finished run, and whose scores and gates stay those of all its cases.
LIST_FILTERS = (
    structs.replace(RUN_OPTIONS["tasks"], help="List only these cases, with commas between."),
    structs.replace(RUN_OPTIONS["tags"], help="List only cases that have one of these tags."),
)
# What decides how trials are attempted, for a verb other than `run` that attempts them.
ATTEMPTS = (
    *(option for option in KIND_OPTIONS.values() if not option.run_only),
    *of(options.ExecutionOptions, options.QueueOptions),
)
# `plan` takes all of these too, so that any `run` command can be planned by changing its verb.
RUN_PARAMS = (SUITE, *(option for option in RUN_OPTIONS.values() if option.names), DETACH)


def acknowledgment_advice(condition: str) -> str:
    """The sentence for an offered command that runs a suite's code, unless the environment allows that."""
    return "" if options.is_acknowledged(False) else f" Add {options.ACKNOWLEDGE_FLAG}, {condition}."
