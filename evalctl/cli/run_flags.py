"""The options of a run, in the sets that verbs take them in."""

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
SANDBOX = RUN_OPTIONS["sandbox"]
FILTERS = of(options.SelectionOptions, without=("trials",))
# What decides how trials are attempted, for a verb other than `run` that attempts them.
ATTEMPTS = (
    *(option for option in KIND_OPTIONS.values() if not option.run_only),
    *of(options.ExecutionOptions, options.QueueOptions),
)
# `plan` takes all of these too, so that any `run` command can be planned by changing its verb.
RUN_PARAMS = (SUITE, *(option for option in RUN_OPTIONS.values() if option.names))
