"""The verb `triage`."""

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code


def _handle(invocation: Invocation, run: str | None = None, run_dir: str | None = None) -> Answer:
    from evalctl.workflows.reading.results import run_with_trials
    from evalctl.workflows.triage.groups import triage

    data, page = triage(run_with_trials(*flags.named_run(run, run_dir)), invocation.paging)
    return Answer(data=data, page=page, drawn_by="triage:show_triage")


VERB = Verb(
    name="triage",
    summary="Group a run's failures by cause, each with its owner, its evidence and how to confirm a fix.",
    details=(
        "The owner is harness, task_spec, simulated_user or agent. No model is called and none of the "
        "suite's code runs, so a group that the evidence does not settle is marked as a first guess."
    ),
    params=(flags.RUN, flags.RUN_DIR, *flags.PAGING),
    handle=_handle,
    data=("payloads.triage:TriageData",),
    codes=(*FINDING_CODES, Code.RUN_IN_FLIGHT, Code.RUN_CONFLICT, Code.SUITE_NOT_FOUND),
)
