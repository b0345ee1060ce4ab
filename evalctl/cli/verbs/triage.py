"""The verb `triage`."""

from typing import Any

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.suites.options import RunOptions


def _handle(
    invocation: Invocation, run: str | None = None, run_dir: str | None = None, **options: Any
) -> Answer:
    from evalctl.workflows.reading.results import run_with_trials
    from evalctl.workflows.triage.groups import triage

    source = run_with_trials(*flags.named_run(run, run_dir))
    data, page, notices = triage(source, RunOptions(**options), invocation.paging)
    return Answer(data=data, notices=notices, page=page, drawn_by="reading.triage:show_triage")


VERB = Verb(
    name="triage",
    summary="Group a run's failures by cause, each with its owner, its evidence and how to confirm a fix.",
    details=(
        "The owner is harness, task_spec, simulated_user or agent. No model is called, and a domain's "
        "Python code runs only with the acknowledgment. A group that the evidence does not settle is "
        "marked as a first guess."
    ),
    params=(flags.RUN, flags.RUN_DIR, *run_flags.FILTERS, run_flags.ACKNOWLEDGE, *flags.PAGING),
    handle=_handle,
    data=("payloads.reading.triage:TriageData",),
    codes=(
        *FINDING_CODES,
        Code.RUN_IN_FLIGHT,
        Code.RUN_CONFLICT,
        Code.SUITE_NOT_FOUND,
        Code.SUITE_SUSPECT,
        Code.UNSANDBOXED_RUNNER,
    ),
)
