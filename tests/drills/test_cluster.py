"""A worker, the coordinator or the scheduler of a Dask cluster is killed in the middle of a run."""

import pytest

from tests.drills.rig import KILLS
from tests.drills.suites import KINDS, Domain
from tests.support.cli import wait_until
from tests.support.cluster import Cluster

# Case c1 waits for as long as there is trouble, so that a kill always lands on a trial in progress.
WAITS = {
    "domain": "while (home / 'trouble').exists(): time.sleep(0.01)",
    "workspace": 'while [ -e "{home}/trouble" ]; do sleep 0.01; done',
}


def troubled(rig_for, cli, kind, cluster, **how):
    mishap = WAITS[kind.name].format(home=cli.cwd)
    rig = rig_for(kind, cases=3, k=2, flags=cluster.flags, mishap=mishap, **how)
    rig.trouble.touch()
    return rig


def waiting(rig):
    return {token for token in rig.logged("start") - rig.logged("end") if "-c1-" in token}


# The executor treats the kinds alike, so only `make drills` pays for both.
@pytest.mark.parametrize("kind", KINDS if KILLS else [Domain], ids=lambda kind: kind.name)
def test_the_trials_of_a_killed_worker_go_to_the_others(rig_for, cli, kind, cluster):
    rig = troubled(rig_for, cli, kind, cluster, jobs=6)
    cluster.add("doomed", threads=64)  # Each worker gets a trial, and this one the other three too.
    try:
        rig.start()
        rig.wait_for(lambda: len(waiting(rig)) == 2 and len(rig.marked()) == 4)
    finally:
        cluster.kill("doomed")
    rig.wait_for(lambda: len(waiting(rig)) > 2)
    assert len(waiting(rig)) > 2
    rig.trouble.unlink()

    rig.judge(rig.wait(may_lose=2))


def test_a_killed_coordinator_stops_its_trials_and_a_resume_does_the_rest(rig_for, cli, kind, cluster):
    rig = troubled(rig_for, cli, kind, cluster)
    rig.start()
    rig.wait_for(lambda: len(waiting(rig)) == 2)
    cut_short = waiting(rig)
    assert len(rig.marked()) >= 1 and cluster.scratch_folders()

    rig.kill()

    wait_until(lambda: not cluster.scratch_folders(), "the workers to stop")
    rig.finish()
    assert not cut_short & rig.logged("end")


def test_a_cluster_that_goes_away_leaves_a_run_that_resumes_without_it(rig_for, cli, tmp_path_factory):
    with Cluster(tmp_path_factory) as cluster:
        impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
        rig = troubled(rig_for, cli, Domain, cluster.add("only"), env=impatient)
        for victim, words in (("only", "no usable worker"), ("scheduler", "No Dask scheduler answers")):
            rig.start()
            rig.wait_for(lambda: waiting(rig) & rig.logged("start", rig.life))
            cluster.kill(victim)

            reply = rig.wait()

            error = reply.error
            assert "Traceback" not in reply.stderr
            assert (error["code"], error["exit_code"]) == ("E_DASK_LOST", 4)
            assert words in error["message"] and cluster.address in error["resume_command"]
            if victim == "only":
                cluster.add("next")
        wait_until(lambda: not cluster.scratch_folders(), "the orphaned worker to remove the suite")
    rig.flags = ("--queue", "local")
    rig.finish()
