"""Runs on workers that cannot open the project."""

import errno
import json
from collections import Counter
from itertools import accumulate

import pytest

import evalctl
from evalctl.runs.cluster import packing, relay
from tests.support.cli import ACK, wait_until
from tests.support.shop import good_agent, rash_agent, set_up_shop
from tests.support.workspace import case, write_suite


def logging(cli, line, then="pass"):
    """A statement for an agent: adds a line to a log that every worker can reach."""
    (cli.cwd / "log").mkdir(exist_ok=True)
    return f"print({line}, file=open({str(cli.cwd / 'log/lines')!r}, 'a'), flush=True); {then}"


def logged(cli):
    return (cli.cwd / "log/lines").read_text().splitlines()


def test_a_domain_gives_the_local_hash_and_its_agent_gets_the_workers_credentials(cli, cluster, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "the-invokers-token")
    suite = cli.cwd / "evals/suites/shop/domain.yaml"
    cli.write(
        "desk/probe.py",
        f"import os\ndef facts():\n    try: sees = bool(open({str(suite)!r}))\n"
        "    except OSError: sees = False\n"
        "    return os.environ.get('WORKER_NAME'), os.environ['SHOP_TOKEN'], sees\n",
    )
    run = set_up_shop(cli, "from desk import probe\n" + rash_agent(logging(cli, "*probe.facts()")))

    remote = cli.process(*run, "-k", 4, "--jobs", 4, "--run-id", "far", *cluster.flags)

    assert set(logged(cli)) == {"one the-workers-token False", "two the-workers-token False"}
    assert len(logged(cli)) == 12
    local = cli.process(*run, "-k", 4)
    assert logged(cli)[-1] == "None the-invokers-token True"
    assert remote.data["report_hash"] == local.data["report_hash"]
    assert remote.data["scores"]["verdicts"] == {"passed": 2, "failed": 1, "flaky": 0, "skipped": 0}
    assert cli.read_json("evals/runs/far/manifest.json")["queue"] == {
        "backend": "dask",
        "scheduler": cluster.address,
    }
    assert cli("regrade", "far").data["report_hash"] == local.data["report_hash"]
    wait_until(lambda: not cluster.scratch_folders(), "the workers to remove the suite")


def test_a_workspace_suite_gives_the_local_hash_and_each_folder_comes_back_whole(cli, cluster):
    makes = "mkdir -p d/empty; printf '\\377' > d/tool; chmod 750 d/tool; ln -s /no/such d/link; "
    makes += "TZ=UTC touch -t 197001020000 d/tool"
    cases = case(makes, "makes", exit_code=0), case("exit 3", "Fails/1", exit_code=0)
    write_suite(cli, *cases, scorers=[{"name": "exit-code"}])
    cli.write("tools/agent.py", "import subprocess, sys, words\nsys.exit(subprocess.call(words.ARGV))\n")
    cli.write("tools/words.py", "import os\nARGV = ['sh', os.environ['EVALCTL_TASK_FILE']]\n")
    run = ("run", "s", "--runner-argv", "python3 tools/agent.py", "-k", 2, ACK)

    remote, local = cli(*run, "--run-id", "far", *cluster.flags), cli(*run, "--run-id", "near")

    assert remote.data["report_hash"] == local.data["report_hash"]
    assert remote.data["run"]["status_counts"] == {"pass": 1, "fail": 1, "error": 0}
    far, near = (cli.cwd / "evals/runs" / id for id in ("far", "near"))
    names = [{path.relative_to(run) for path in run.rglob("*")} for run in (far, near)]
    assert names[0] == names[1]
    made = far / "cases/makes@1/workspace/d"
    assert ((made / "tool").read_bytes(), (made / "tool").stat().st_mode & 0o777) == (b"\xff", 0o750)
    assert (str((made / "link").readlink()), (made / "tool").stat().st_mtime) == ("/no/such", 86400)


def test_a_trial_whose_workspace_does_not_fit_in_the_run_is_not_repeated(cli, cluster, monkeypatch):
    def write(path, *rest, real=packing._write):
        if path.name == "large":
            raise OSError(errno.ENOSPC, "No space left on device")
        real(path, *rest)

    cli.write("log/lines", "")
    task = f"echo ran >> {cli.cwd}/log/lines; touch large"
    write_suite(cli, case(task, exit_code=0), scorers=[{"name": "exit-code"}])
    monkeypatch.setattr(packing, "_write", write)
    run = ("run", "s", "--run-id", "r", "--fail-on-fail", ACK, *cluster.flags)

    assert cli(*run).error["code"] == "E_STORAGE_FAILED"

    assert (cli(*run).exit, logged(cli)) == (0, ["ran"])


def test_a_module_agent_travels_with_what_it_imports_also_from_the_python_api(cli, cluster):
    set_up_shop(cli)
    cli.write("package.json", '{"type": "module"}')
    cli.write("lib/words.js", "export const order = (message) => ({ id: message.split(' ').at(-1) });")
    cli.write(
        "js/agent.js",
        "import { order } from '../lib/words.js';\n"
        "export default { name: 'a', createSession: () => ({ async reply(message, call) {\n"
        "  await call('cancel_order', order(message)); return 'Done.'; } }) };",
    )

    evalctl.run("shop", agent="js/agent.js", user="scripted", queue="dask", scheduler=cluster.address)

    (run,) = (cli.cwd / "evals/runs").glob("*-shop")
    assert cli.read_json(run / "manifest.json")["queue"]["scheduler"] == cluster.address
    verdicts = cli.read_json(run / "results.json")["scores"]["verdicts"]
    assert verdicts == {"passed": 2, "failed": 1, "flaky": 0, "skipped": 0}


def test_jobs_and_the_cost_cap_hold_for_the_whole_cluster(cli, cluster):
    spend = "self.session.record_usage('own', 10**6); time.sleep(0.05); " + logging(cli, "-1")
    run = set_up_shop(cli, good_agent(logging(cli, "1", then=spend)))
    prices = cli.write("prices.json", '{"own": {"input": 1, "output": 1}}')

    reply = cli(*run, "-k", 6, "--jobs", 3, "--max-cost", 5, "--prices", prices, *cluster.flags)

    steps = list(map(int, logged(cli)))
    assert max(accumulate(steps)) <= 3  # The cluster has room for four.
    assert 5 <= steps.count(1) == reply.data["usage"]["cost_usd"] <= 7
    assert (reply.exit, reply.data["incomplete_reason"]) == (4, "max_cost")
    assert f"--queue dask --scheduler {cluster.address}" in reply.commands[0]

    refused = cli("run", "--resume", reply.data["run_id"], "--agent", "agent.py").error
    assert (refused["code"], refused["flag"]) == ("E_UNSANDBOXED_RUNNER_UNACK", "--scheduler")
    resumed = cli("run", "--resume", reply.data["run_id"], "--max-cost", 100, ACK)
    assert (resumed.data["outcome"], resumed.data["usage"]["cost_usd"]) == ("complete", 18)
    assert logged(cli).count("1") == 18


def test_a_task_that_dask_runs_twice_is_attempted_and_recorded_once(cli, cluster, monkeypatch):
    from distributed import Client

    submit, twins = Client.submit, []

    def twice(client, function, *arguments, key, **options):
        first = submit(client, function, *arguments, key=key, **options)
        if function is relay.attempt:
            twins.append(submit(client, function, *arguments, key=f"{key}-again", **options))
        return first

    monkeypatch.setattr(Client, "submit", twice)
    then = "self.session.record_usage('own', 1); time.sleep(0.2)"
    run = set_up_shop(cli, good_agent(logging(cli, "self.session.id", then)))

    reply = cli(*run, "--jobs", 2, "--run-id", "r", *cluster.flags)

    assert len(twins) == len(logged(cli)) == 3
    assert reply.data["scores"]["verdicts"]["passed"] == 3
    assert len((cli.cwd / "evals/runs/r/usage.jsonl").read_text().split("\n")[1:]) == 3


def test_a_trial_that_ends_its_process_is_given_up_and_its_neighbours_are_not(cli, cluster):
    then = "self.session.record_usage('own', 1); time.sleep(0.1); 'C3' in message and os.kill(os.getpid(), 9)"
    run = set_up_shop(cli, good_agent(logging(cli, "message[-2:], self.session.id", then)))

    error = cli(*run, "--jobs", 3, "--run-id", "r", *cluster.flags).error

    assert (error["code"], error["exit_code"]) == ("E_DASK_LOST", 4)
    assert '"shipped" was lost 3 times' in error["message"] and "signal 9" in error["message"]
    assert len(set(logged(cli))) == len(logged(cli)), "A session id was used twice."
    assert Counter(line[:2] for line in logged(cli))["C3"] == 3
    ledger = (cli.cwd / "evals/runs/r/usage.jsonl").read_text().split("\n")[1:]
    assert [entry["attempt"] for entry in map(json.loads, ledger) if entry["case"] == "shipped"] == [0, 1, 2]
    assert cli("status", "r").data["trials"]["graded"] == 2


@pytest.mark.parametrize(
    ("ending", "exit", "retried"), [("os._exit(0)", 4, 0), ("os.kill(os.getpid(), 9)", 0, 1)]
)
def test_an_agent_that_ends_its_process_once_is_not_quietly_tried_again(cli, cluster, ending, exit, retried):
    then = f"'.' in self.session.id.rpartition('#')[2] or {ending}"
    run = set_up_shop(cli, good_agent(then))

    reply = cli(*run, "--tasks", "shipped", *cluster.flags)

    assert (reply.exit, reply.data["scores"]["retried_trials"]) == (exit, retried)


def test_a_worker_with_another_version_is_refused_before_any_trial_and_gets_none_later(cli, cluster):
    gate = cli.cwd / "log/go"
    then = f"[time.sleep(0.01) for _ in iter(pathlib.Path({str(gate)!r}).exists, True)]"
    run = set_up_shop(cli, good_agent(logging(cli, "os.environ['WORKER_NAME']", then)))
    with (cli.cwd / "stderr").open("w") as stderr:
        early = cli.spawn(*run, "-k", 4, "--jobs", 6, "--run-id", "early", *cluster.flags, stderr=stderr)
    wait_until((cli.cwd / "log/lines").exists)
    cluster.add("old", WORKER_VERSION="0.0.1")
    try:
        error = cli(*run, "--run-id", "late", *cluster.flags).error
        component = cli("doctor", "--scheduler", cluster.address).data["components"]["dask"]
        wait_until(lambda: "gets no trial" in (cli.cwd / "stderr").read_text())
        gate.touch()
        assert cli.finish(early).data["outcome"] == "complete"
    finally:
        cluster.kill("old")

    assert (error["code"], error["observed_version"]) == ("E_DASK_INCOMPATIBLE", "0.0.1")
    assert [run.name for run in (cli.cwd / "evals/runs").iterdir()] == ["early"]
    assert (component["state"], component["errors"][0]["code"]) == ("unhealthy", "E_DASK_INCOMPATIBLE")
    assert len(logged(cli)) == 12 and "old" not in logged(cli)


@pytest.mark.parametrize(
    ("agent", "code", "cause"),
    [
        ("open('prompt.md')\n" + good_agent(), "E_AGENT_UNAVAILABLE", "FileNotFoundError"),
        ("import ctypes; ctypes.CDLL(None)._exit(7)", "E_DASK_UNAVAILABLE", "exited with code 7"),
    ],
    ids=["raises", "dies"],
)
def test_an_agent_that_cannot_start_on_a_worker_starts_no_run(cli, cluster, agent, code, cause):
    cli.write("prompt.md", "Data files do not travel.")

    error = cli(*set_up_shop(cli, agent), *cluster.flags).error

    assert error["code"] == code and cause in error["message"]
    assert error["message"].startswith("On the Dask worker tcp://127.0.0.1:")
    assert not (cli.cwd / "evals/runs").exists()
    wait_until(lambda: not cluster.scratch_folders(), "the workers to remove the suite")


def test_code_outside_the_project_must_be_the_same_on_the_workers(cli, cluster, tmp_path_factory):
    write_suite(cli, case(exit_code=0), scorers=[{"name": "exit-code"}])
    script = tmp_path_factory.mktemp("elsewhere") / "agent.sh"
    script.write_text("true\n")

    error = cli("run", "s", "--runner-argv", f"sh {script}", ACK, *cluster.flags).error

    assert error["code"] == "E_DASK_INCOMPATIBLE" and "The runner is" in error["message"]


def test_doctor_counts_the_workers(cli, cluster):
    component = cli("doctor", "--scheduler", cluster.address).data["components"]["dask"]

    assert component["state"] == "healthy"
    assert (component["observed"]["workers"], component["observed"]["threads"]) == (2, 4)
