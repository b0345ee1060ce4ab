"""The verb `jobs get`."""

from evalctl.cli import flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code


def _handle(invocation: Invocation, run: str | None = None, run_dir: str | None = None) -> Answer:
    from evalctl.runs.directory import find_run
    from evalctl.workflows.reading.jobs import describe_job
    from evalctl.workspace.integrations.spool.records import queued_cases

    found = find_run(*flags.named_run(run, run_dir))
    page = queued_cases(found, invocation.paging)
    job = describe_job(found, page)
    return Answer(data=job, page=page, drawn_by="listings:show_jobs", drawn=[job])


VERB = Verb(
    name="jobs get",
    summary="Show one run's state, reservation and progress.",
    params=(flags.RUN, flags.RUN_DIR, *flags.PAGING),
    handle=_handle,
    data=("payloads.running.state:JobData",),
    codes=(Code.RUN_NOT_FOUND,),
)
