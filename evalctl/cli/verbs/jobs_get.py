"""The verb `jobs get`."""

from msgspec import structs

from evalctl.cli import flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code


def _handle(invocation: Invocation, run: str) -> Answer:
    from evalctl.runs.directory import find_run
    from evalctl.workflows.reading.jobs import describe_job
    from evalctl.workspace.integrations.spool.records import queued_cases

    found = find_run(run)
    page = queued_cases(found, invocation.paging)
    job = describe_job(found, page)
    return Answer(data=job, page=page, drawn_by="listings:show_jobs", drawn=[job])


VERB = Verb(
    name="jobs get",
    summary="Show one run's state, reservation and progress.",
    params=(structs.replace(flags.RUN, required=True), *flags.PAGING),
    handle=_handle,
    data=("payloads.state:JobData",),
    codes=(Code.RUN_NOT_FOUND,),
)
