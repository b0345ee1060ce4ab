from msgspec import structs

from evalctl.cli import flags
from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.codes import Code


def _handle(call: Call, run: str) -> Answer:
    from evalctl.runs.directory import find_run
    from evalctl.workflows.jobs import describe_job

    job = describe_job(find_run(run))
    return Answer(data=job, show=drawn_by("listings:show_jobs", [job]))


VERB = Verb(
    name="jobs get",
    summary="Show one run's state, reservation and progress.",
    params=(structs.replace(flags.RUN, required=True),),
    handle=_handle,
    data=("payloads.state:JobData",),
    codes=(Code.RUN_NOT_FOUND,),
)
