"""The verb `jobs list`."""

from msgspec import structs

from evalctl.cli import flags
from evalctl.cli.verb import Answer, Invocation, Verb


def _handle(invocation: Invocation) -> Answer:
    from evalctl.payloads.running.state import JobList
    from evalctl.runs.directory import RUNS_ROOT, RunDir, run_ids
    from evalctl.workflows.reading.jobs import describe_job

    ids = run_ids()
    page = invocation.paging.page(ids, str)
    jobs = tuple(describe_job(RunDir(RUNS_ROOT / id)) for id in page.items)
    return Answer(
        data=JobList(runs=jobs, count=len(jobs), total_count=len(ids)),
        page=structs.replace(page, stated=True),
        drawn_by="listings:show_jobs",
        drawn=jobs,
    )


VERB = Verb(
    name="jobs list",
    summary="List the runs in evals/runs, by id, each with its agent.",
    params=flags.PAGING,
    handle=_handle,
    data=("payloads.running.state:JobList",),
)
