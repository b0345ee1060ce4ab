"""Preflights, from a fake inferctl. Upstream evalctl meets the same fake, and is the oracle."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.workspace.integrations.fakes import (
    BLOCKED,
    DECISION,
    OFFER,
    READY,
    UPSTREAM,
    hide,
    install_inferctl,
    says,
    write_suite,
)

ASKED = ("--inferctl-task", "code", "--run-id", "r")
FALLBACK = {"route": {"decision": DECISION | {"is_fallback": True}}, "warnings": [{"code": "W_FALLBACK"}]}


def warned(envelope):
    return [warning["code"] for warning in envelope["warnings"] if "INFERCTL" in warning["code"]]


def recorded(cli, run):
    manifest = cli.read_json(f"evals/runs/{run}/manifest.json")
    (case,) = manifest["cases"]
    case.get("provenance", {}).get("inferctl", {}).pop("duration_ms", None)
    artifacts = {name: path for name, path in case["artifacts"].items() if name.startswith("inferctl")}
    assert all(Path("evals/runs", run, path).is_file() for path in artifacts.values())
    return manifest["provenance"]["inferctl"], case.get("provenance"), artifacts


@pytest.mark.upstream
@pytest.mark.parametrize(
    ("verbs", "warnings"),
    [
        ({}, []),
        ({"capabilities": says(OFFER, 3), "preflight": says({"data": FALLBACK})}, []),
        ({"preflight": says({"ok": False, "data": None, "errors": [{"code": "E_NO_TASK"}]}, 1)}, []),
        ({"preflight": says(BLOCKED, 3)}, ["W_INFERCTL_PREFLIGHT_BLOCKED"]),
        ({"preflight": says(READY | {"runnability_status": "cold"})}, ["W_INFERCTL_PREFLIGHT_BLOCKED"]),
        ({"preflight": says("panic")}, ["W_INFERCTL_CAPTURE_FAILED"]),
        ({"capabilities": says({"verbs": [{"name": "route"}]})}, ["W_INFERCTL_INCOMPATIBLE"]),
        ({"capabilities": says(OFFER, 2)}, ["W_INFERCTL_INCOMPATIBLE"]),
        (None, ["W_INFERCTL_ABSENT"]),
    ],
)
def test_whatever_inferctl_says_the_run_passes_and_records_what_upstream_does(
    cli, monkeypatch, verbs, warnings
):
    hide(monkeypatch, "inferctl")
    if verbs is not None:
        install_inferctl(cli, monkeypatch, **verbs)
    run = write_suite(cli, {"a": "true"})
    ours = cli(*run, *ASKED).envelope
    theirs = json.loads(subprocess.check_output([UPSTREAM, *run, *ASKED, "--run-id", "u"]))
    assert (ours["data"]["run"]["ok"], warned(ours), warned(theirs)) == (True, warnings, warnings)
    assert ours["meta"]["inferctl"] == theirs["meta"]["inferctl"]
    assert ours["data"]["report_hash"] == theirs["data"]["report_hash"]
    assert recorded(cli, "r")[0].items() >= recorded(cli, "u")[0].items()
    assert recorded(cli, "r")[1:] == recorded(cli, "u")[1:]


def test_each_trial_is_asked_about_with_its_own_prompt_before_its_runner(cli, monkeypatch):
    log = install_inferctl(cli, monkeypatch, preflight=f'cat "$4" >> {cli.cwd}/order; {says(READY)}')
    task = f"echo ran >> {cli.cwd}/order\n"
    cli(*write_suite(cli, {"a": task}), *ASKED, "-k", 2, "--jobs", 1)
    assert Path("order").read_text() == f"{task}ran\n" * 2
    words = log.read_text().splitlines()[-1].split()
    assert words[:3] + words[4:] == ["preflight", "code", "--prompt-file", "--allow-fallback", "--json"]
    assert cli.read_json("evals/runs/r/cases/a@1/inferctl-preflight.json") == READY


def test_a_preflight_that_hangs_is_given_up_on(cli, monkeypatch):
    monkeypatch.setattr("evalctl.workspace.integrations.inferctl.capture.PREFLIGHT_SECONDS", 0.1)
    install_inferctl(cli, monkeypatch, preflight="sleep 600")
    reply = cli(*write_suite(cli, {"a": "true"}), *ASKED)
    assert (reply.data["run"]["ok"], warned(reply.envelope)) == (True, ["W_INFERCTL_CAPTURE_FAILED"])
    assert cli.read_json("evals/runs/r/cases/a/inferctl-error.json")["timeout_seconds"] == 0.1


def test_with_no_task_inferctl_is_never_started(cli, monkeypatch):
    log = install_inferctl(cli, monkeypatch)
    assert "inferctl" not in cli(*write_suite(cli, {"a": "true"})).envelope["meta"]
    (case,) = cli("plan", "s").data["cases"]
    assert case["provenance"] == {"inferctl": {"requested": False, "task": None, "available": False}}
    assert log.read_text() == ""


def test_plan_and_capabilities_say_that_it_is_there(cli, monkeypatch):
    install_inferctl(cli, monkeypatch)
    write_suite(cli, {"a": "true"})
    (case,) = cli("plan", "s", "--inferctl-task", "code").data["cases"]
    assert case["provenance"] == {"inferctl": {"requested": True, "task": "code", "available": True}}
    assert cli("capabilities").data["integrations"]["inferctl"] == {
        "available": True,
        "planned": True,
        "preflight": True,
        "route": True,
        "contract_version": "0.2",
    }
