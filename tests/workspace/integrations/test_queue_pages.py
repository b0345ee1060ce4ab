"""The jobs of a large queued run come a page at a time."""

from tests.support.workspace import case, play

IDS = [f"c{number:02}" for number in range(52)]


def cases_of(data):
    return [job["case_id"] for job in data["queue_jobs"]]


def test_queue_jobs_are_cut_and_the_rest_can_be_fetched(cli):
    play(cli, *(case(id=id, exit_code=0) for id in IDS))
    cli.write("evals/runs/r/.spoolctl.db", "")
    for id in IDS:
        cli.write(f"evals/runs/r/cases/{id}/job.json", '{"job_id": "1", "state": "done"}')
    (listed,) = cli("jobs", "list").data["runs"]
    assert (cases_of(listed), listed["queue_jobs_truncated"]) == (IDS[:50], True)
    for name in ("manifest.json", "results.json"):
        (cli.cwd / "evals/runs/r" / name).unlink()
    for verb in (("jobs", "get"), ("status",)):
        first = cli(*verb, "r")
        assert (cases_of(first.data), first.envelope["meta"]["truncated"]["omitted"]) == (IDS[:50], 2)
        assert cases_of(cli(*first.envelope["commands"][-1]["command"].split()[1:]).data) == IDS[50:]
