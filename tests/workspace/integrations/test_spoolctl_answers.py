"""The gate, and the answers that the real spoolctl cannot be made to give."""

from pathlib import Path

import pytest

from evalctl.workspace.integrations.spool.client import SpoolJob
from tests.support.cli import ACK
from tests.workspace.integrations.fakes import REAL_SPOOLCTL, hide, install, says, spoolctl_offer, write_suite

QUEUED = ("--queue", "spoolctl", "--run-id", "q")


def described(cli):
    return cli("capabilities").data["integrations"]["spoolctl"]


def test_the_real_spoolctl_passes_the_gate(cli):
    assert described(cli) == {
        "available": True,
        "planned": False,
        "version": "0.4.11",
        "contract_version": 2,
        "minimum_version": "0.4.11",
        "minimum_contract": 2,
    }


def test_without_spoolctl_a_queued_run_is_refused_before_anything_is_written(cli, monkeypatch):
    hide(monkeypatch, "spoolctl")
    reply = cli(*write_suite(cli, {"a": "true"}), *QUEUED)
    assert (reply.exit, reply.error["code"], Path("evals/runs").exists()) == (
        3,
        "E_SPOOLCTL_UNAVAILABLE",
        False,
    )
    assert "E_SPOOLCTL_UNAVAILABLE" in cli("plan", "s", "--queue", "spoolctl").warnings
    assert described(cli)["available"] is False


@pytest.mark.parametrize("version", ["0.4.11+local", "0.4.12rc1", "0.5.0a1", "0.10", "0.4.11.post1", "1.0.0"])
def test_a_later_version_and_contract_are_accepted(cli, monkeypatch, version):
    install(cli, monkeypatch, "spoolctl", capabilities=spoolctl_offer(version, 10))
    assert (described(cli)["version"], described(cli)["contract_version"]) == (version, 10)


@pytest.mark.parametrize(
    ("offer", "keys"),
    [
        (spoolctl_offer("0.4.9"), {"observed_version": "0.4.9", "minimum_version": "0.4.11"}),
        (spoolctl_offer("0.4.11rc1"), {"observed_version": "0.4.11rc1"}),
        (spoolctl_offer("0.4.11.0.dev1"), {"observed_version": "0.4.11.0.dev1"}),
        (says({}), {"observed_version": ""}),
        (spoolctl_offer(contract="1"), {"observed_contract": 1, "minimum_contract": 2}),
        (spoolctl_offer(contract="two"), {"observed_contract": "two"}),
        (spoolctl_offer(flags=[{"flag": "--cwd"}]), {"missing_flags": ["--env", "--max-crashes"]}),
        (says("usage: spoolctl"), {}),
        (says([1], 2), {}),
    ],
)
def test_each_cause_of_incompatibility_has_its_own_keys(cli, monkeypatch, offer, keys):
    install(cli, monkeypatch, "spoolctl", capabilities=offer)
    error = cli(*write_suite(cli, {"a": "true"}), *QUEUED).error
    assert error.items() >= {"code": "E_SPOOLCTL_INCOMPATIBLE", "exit_code": 3, **keys}.items()


def test_the_probe_is_remembered_until_the_binary_changes(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cli.cwd / "cache"))
    log = install(cli, monkeypatch, "spoolctl", capabilities=spoolctl_offer("0.5.0"))
    assert [described(cli)["version"] for _ in range(2)] == ["0.5.0", "0.5.0"]
    assert log.read_text() == "capabilities --json\n"
    (cached,) = Path("cache/evalctl").glob("spoolctl-*")
    cached.write_text("{")
    assert described(cli)["version"] == "0.5.0"
    install(cli, monkeypatch, "spoolctl", capabilities=spoolctl_offer("0.10.0"))
    assert described(cli)["version"] == "0.10.0"
    monkeypatch.setenv("XDG_CACHE_HOME", str(log))
    assert described(cli)["available"] is True


@pytest.mark.slow
def test_a_busy_queue_is_transient_and_the_run_resumes(cli, monkeypatch):
    install(cli, monkeypatch, "spoolctl", add=f'[ -e {cli.cwd}/free ] || exit 4; exec {REAL_SPOOLCTL} "$@"')
    reply = cli(*write_suite(cli, {"a": "true"}), *QUEUED)
    assert (reply.exit, reply.error["code"]) == (4, "E_JOB_TRANSIENT")
    cli.write("free", "")
    assert cli("run", "--resume", "q", ACK).data["run"]["ok"]


@pytest.mark.slow
def test_a_queue_that_is_busy_only_while_the_runner_works_costs_no_trial(cli, monkeypatch):
    busy = f'[ -e {cli.cwd}/free ] && exec {REAL_SPOOLCTL} "$@"; echo x >> {cli.cwd}/asked; exit 4'
    guarded = f'[ -e {cli.cwd}/asked ] || exec {REAL_SPOOLCTL} "$@"; {busy}'
    install(cli, monkeypatch, "spoolctl", show=guarded)
    task = f"cd {cli.cwd}; : > asked; until [ $(wc -l < asked) -ge 3 ]; do sleep 0.02; done; touch free"
    assert cli(*write_suite(cli, {"a": task}), *QUEUED).data["run"]["ok"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "verbs",
    [
        {"add": says("queued")},
        {"add": says({"state": "queued"})},
        {"show": says({"job": {"state": "done"}, "attempts": 1})},
        {"work": "exit 1"},
    ],
)
def test_an_answer_outside_the_contract_stops_the_run(cli, monkeypatch, verbs):
    install(cli, monkeypatch, "spoolctl", **verbs)
    assert cli(*write_suite(cli, {"a": "true"}), *QUEUED).error["code"] == "E_SPOOLCTL_INCOMPATIBLE"


@pytest.mark.slow
def test_a_job_that_is_called_done_but_never_ran_the_runner_does_not_pass(cli, monkeypatch):
    done = says({"job": {"state": "done"}, "attempts": [{"failure_reason": None, "exit_code": 0}]})
    install(cli, monkeypatch, "spoolctl", add=says({"id": 7}), show=done)
    assert cli(*write_suite(cli, {"a": "true"}), *QUEUED).data["run"]["status_counts"]["error"] == 1


@pytest.mark.parametrize(
    ("reason", "code", "expected"),
    [
        (None, 0, (0, False, False)),
        ("process_exit", 2, (2, False, False)),
        ("timeout", -9, (None, True, False)),
        (None, 1, (None, False, True)),
        ("process_exit", None, (None, False, True)),
        ("process_exit", True, (None, False, True)),
        ("a_reason_from_the_future", 0, (None, False, True)),
    ],
)
def test_only_a_real_exit_is_scored(reason, code, expected):
    ended = SpoolJob(
        "1", "dead", {"failure_reason": reason, "exit_code": code, "started_at": "soon"}
    ).outcome()
    assert (ended.exit_code, ended.timed_out, ended.spawn_error is not None) == expected
    assert ended.duration_ms == 0
