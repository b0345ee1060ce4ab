"""`--queue dask` and `--scheduler`, with no cluster of the test's own."""

import socket
import sys

import pytest

import evalctl
from tests.support.cli import ACK
from tests.support.shop import rash_agent, set_up_shop
from tests.support.workspace import case, write_suite

NOWHERE = "tcp://127.0.0.1:9"


def test_without_a_scheduler_a_loopback_cluster_works_in_the_project(cli):
    cli.write("prompt.md", "An agent on this machine can read the project.")
    run = set_up_shop(cli, "open('prompt.md').close()\n" + rash_agent("print('noise')"))

    queued = cli.process(*run, "-k", 2, "--jobs", 2, "--queue", "dask")

    assert queued.data["report_hash"] == cli(*run, "-k", 2).data["report_hash"]
    assert queued.stderr.replace("\n", "") == "noise" * 6


def test_no_class_can_travel(cli):
    with pytest.raises(evalctl.EvalctlError, match="a class cannot travel"):
        evalctl.run("examples/freight", agent=dict, user="scripted", queue="dask")


def test_plan_names_the_cluster_and_does_not_connect(cli):
    plan = cli("plan", *set_up_shop(cli)[1:], "--queue", "dask", "--scheduler", "127.0.0.1:9")

    execution = plan.data["execution"]
    assert (execution["mode"], execution["queue"], execution["scheduler"]) == ("queued", "dask", NOWHERE)
    assert (plan.data["run"]["mode"], execution["slots"]) == ("fresh", None)


def test_without_dask_a_run_is_refused_a_plan_is_blocked_and_doctor_says_what_to_install(cli, monkeypatch):
    run = (*set_up_shop(cli), "--queue", "dask")
    monkeypatch.setitem(sys.modules, "distributed", None)

    assert cli(*run).error["code"] == "E_DASK_UNAVAILABLE"
    assert cli("plan", *run[1:]).data["run"]["mode"] == "blocked"
    assert cli("doctor", "--component", "dask").data["components"]["dask"]["state"] == "not_configured"
    assert "distributed>=" in cli("doctor", "--component", "dask", "--scheduler", NOWHERE).commands[0]


def test_a_scheduler_that_does_not_answer_is_named_and_no_run_is_made(cli):
    import dask
    import distributed  # noqa: F401 (first, or undoing the setting would remove all its defaults too)

    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        error = cli(*set_up_shop(cli), "--queue", "dask", "--scheduler", address).error

    assert (error["code"], error["flag"]) == ("E_DASK_UNAVAILABLE", "--scheduler")
    assert address in error["message"] and not (cli.cwd / "evals/runs").exists()


@pytest.mark.parametrize(
    ("flags", "blamed"),
    [
        (("--scheduler", NOWHERE), "--scheduler"),
        *((("--queue", "dask", "--scheduler", bad), "--scheduler") for bad in (":8786", "host", "h:0")),
        (("--queue", "dask", "--scheduler", "inproc://127.0.0.1:9"), "--scheduler"),
        (("--queue", "dask", "--scheduler", "tcp://me:hunter2@127.0.0.1:9"), "--scheduler"),
        (("--queue", "dask", "--scheduler", NOWHERE, "--agent-header", "Key: hunter2"), "--agent-header"),
        (("--queue", "spoolctl"), "--queue"),
    ],
)
def test_flags_that_cannot_work_are_refused_and_repeat_no_secret(cli, flags, blamed):
    set_up_shop(cli)

    reply = cli("run", "shop", "--agent", "http://127.0.0.1:9", "--user", "scripted", *flags)

    assert (reply.error["code"], reply.error["flag"]) == ("E_CASE_INVALID", blamed)
    assert "hunter2" not in reply.stdout + reply.stderr


def test_slots_are_not_for_dask(cli):
    write_suite(cli, case(exit_code=0), scorers=[{"name": "exit-code"}])

    assert cli("run", "s", "--queue", "dask", "--slots", 2, ACK).error["flag"] == "--slots"
