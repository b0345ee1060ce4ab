import json
import shlex
import subprocess
import sys

import pytest

from tests.workspace.integrations.fakes import (
    UPSTREAM,
    hide,
    install,
    install_inferctl,
    missing_keys,
    says,
    spoolctl_offer,
    write_suite,
)

pytestmark = pytest.mark.upstream

TOOLS = ("spoolctl", "inferctl")


def examined(cli, *flags):
    """The two tools' components, once the whole answer has been held against upstream's."""
    ours = cli("doctor", *flags).data
    theirs = json.loads(subprocess.check_output([UPSTREAM, "doctor", *flags]))["data"]
    assert missing_keys(theirs, ours) == []
    assert [ours["components"][t]["state"] for t in TOOLS] == [
        theirs["components"][t]["state"] for t in TOOLS
    ]
    return [ours["components"][tool] for tool in TOOLS]


@pytest.fixture(autouse=True)
def initialised(cli):
    cli("init")


def test_working_tools_are_healthy(cli, monkeypatch):
    install_inferctl(cli, monkeypatch)
    assert [part["state"] for part in examined(cli)] == ["healthy", "healthy"]


def test_absent_tools_matter_only_once_a_run_was_queued(cli, monkeypatch):
    with monkeypatch.context() as patch:
        hide(patch, "spoolctl")
        assert [part["state"] for part in examined(cli)] == ["not_configured", "not_configured"]
    install_inferctl(cli, monkeypatch)
    cli(*write_suite(cli, {"a": "true"}), "--queue", "spoolctl", "--inferctl-task", "code", "--run-id", "q")
    hide(monkeypatch, "spoolctl")
    spoolctl, inferctl = examined(cli)
    assert (spoolctl["state"], spoolctl["observed"]["queued_runs"]) == ("degraded", ["q"])
    assert inferctl["observed"]["provenance_runs"] == ["q"]
    install(cli, monkeypatch, "spoolctl", capabilities=spoolctl_offer("0.4.2"))
    assert examined(cli)[0]["state"] == "unhealthy"


def test_broken_tools_are_named_with_commands_that_work(cli, monkeypatch):
    install(cli, monkeypatch, "spoolctl", capabilities=spoolctl_offer("0.4.2"))
    install_inferctl(cli, monkeypatch, capabilities=says("panic"))
    spoolctl, inferctl = examined(cli)
    assert (spoolctl["state"], spoolctl["errors"][0]["observed_version"]) == ("degraded", "0.4.2")
    assert (inferctl["state"], inferctl["errors"][0]["code"]) == ("degraded", "E_INFERCTL_INCOMPATIBLE")
    upgrade = shlex.split(cli("doctor").commands[0])
    assert (upgrade[0], upgrade[-1]) == (sys.executable, "spoolctl>=0.4.11")
    subprocess.run([*upgrade, "--dry-run", "--no-index"], check=True, capture_output=True)
    assert subprocess.check_output(inferctl["recommended_action"]["command"], shell=True) == b"panic"


def test_fast_starts_no_tool(cli, monkeypatch):
    logs = [install(cli, monkeypatch, "spoolctl"), install_inferctl(cli, monkeypatch)]
    assert [part["state"] for part in examined(cli, "--fast")] == ["unknown", "unknown"]
    assert [log.read_text() for log in logs] == ["", ""]


def test_the_doctor_does_not_trust_the_cache(cli, monkeypatch):
    install(cli, monkeypatch, "spoolctl", capabilities=f"[ -e broken ] && exit 1; {spoolctl_offer()}")
    assert cli("capabilities").data["integrations"]["spoolctl"]["available"]
    cli.write("broken", "")
    assert cli("doctor").data["components"]["spoolctl"]["state"] == "degraded"
    assert not cli("capabilities").data["integrations"]["spoolctl"]["available"]
