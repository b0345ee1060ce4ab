"""An agent that evalctl starts."""

from tests.conversation.runs import ALL_PASS, verdicts
from tests.serving.deployed.services import is_alive, pids, started


def test_eight_jobs_give_the_report_hash_of_one_and_leave_no_process(cli):
    one = cli(*started(cli, "--trials", "4", "--jobs", "1"))
    assert (verdicts(cli), len(pids(cli))) == (ALL_PASS, 1)
    eight = cli(*started(cli, "--trials", "4", "--jobs", "8", "--run-id", "r8"))
    assert eight.data["report_hash"] == one.data["report_hash"]
    assert len(pids(cli)) <= 9
    assert not any(map(is_alive, pids(cli)))
