from msgspec import structs

from evalctl.cli import flags
from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.paging import paginate


def _handle(call: Call, limit: int | None = None, cursor: str | None = None) -> Answer:
    from evalctl.payloads.state import JobList
    from evalctl.runs.directory import RUNS_ROOT, RunDir, run_ids
    from evalctl.workflows.reading.jobs import describe_job

    ids = run_ids()
    page = paginate(ids, str, limit, cursor)
    jobs = tuple(describe_job(RunDir(RUNS_ROOT / id)) for id in page.items)
    return Answer(
        data=JobList(runs=jobs, count=len(jobs), total_count=len(ids)),
        page=structs.replace(page, stated=True),
        show=drawn_by("listings:show_jobs", jobs),
    )


VERB = Verb(
    name="jobs list",
    summary="List the runs in evals/runs, by id.",
    params=flags.PAGING,
    handle=_handle,
    data=("payloads.state:JobList",),
)
