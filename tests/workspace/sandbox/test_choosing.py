"""Who chooses a sandbox, when that spares the acknowledgment, and what happens if it cannot start."""

import json
import os

import pytest

from tests.support.cli import ACK
from tests.support.sandbox import IMAGE, settings
from tests.support.workspace import SUITE, case, play, run, statuses, write_suite

BUBBLEWRAP = ("--sandbox", "bubblewrap")
CLOSED = {"network": False}
TESTS = {"name": "tests", "argv": ["test", "-e", "done"]}
FILES = {"fixture/notes.txt": "", "fix/done": ""}
SOLVABLE = case("touch done") | {"solution": "fix"}


@pytest.fixture(autouse=True)
def installed():
    settings("bubblewrap")


def fake_tool(cli, monkeypatch, name, text):
    cli.write(f"tools/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{cli.cwd}/tools:{os.environ['PATH']}")


def test_a_sandbox_that_the_invoker_chose_needs_no_acknowledgment_and_gives_no_warning(cli):
    write_suite(cli, SOLVABLE, case(id="b"), files=FILES, scorers=[TESTS], sandbox=CLOSED)

    replies = [
        cli("run", "s", "--run-id", "r", *BUBBLEWRAP),
        cli("run", "--resume", "r"),
        cli("regrade", "r"),
        cli("replay", "--failed", "r"),
        cli("lint", "s", *BUBBLEWRAP),
        cli("audit", "s", *BUBBLEWRAP),
    ]

    assert [(reply.exit, "W_UNSANDBOXED_RUNNER" in reply.warnings) for reply in replies] == [(0, False)] * 6
    assert statuses(cli) == {"a": "pass", "b": "fail"}


@pytest.mark.parametrize(
    ("suite", "flags", "named"),
    [
        ({"sandbox": CLOSED | {"kind": "bubblewrap"}}, (), "--sandbox bubblewrap"),
        ({}, BUBBLEWRAP, "sandbox.network"),
        ({"sandbox": {"network": True}}, (*BUBBLEWRAP, "--runner-argv", "true"), "sandbox.network"),
        ({"sandbox": CLOSED, "scorers": [TESTS | {"network": True}]}, BUBBLEWRAP, "network, for a scorer"),
        ({"sandbox": CLOSED | {"mounts": ["data"]}}, BUBBLEWRAP, "to read data"),
        ({"sandbox": CLOSED, "runner": {"env_allowlist": ["PATH", "API_KEY"]}}, BUBBLEWRAP, "API_KEY"),
        ({"sandbox": CLOSED, "runner": {"argv": ["cat", __file__]}}, BUBBLEWRAP, __file__),
    ],
    ids=["own-choice", "default-network", "network", "scorer-network", "mount", "variable", "script"],
)
def test_whatever_the_suite_asks_beyond_the_sandbox_needs_the_acknowledgment(cli, suite, flags, named):
    cli.write("data", "")
    write_suite(cli, case(), **suite)

    refused, allowed = cli("run", "s", *flags), run(cli, *flags)

    assert (refused.exit, named in refused.error["message"]) == (2, True)
    assert (allowed.exit, "W_UNSANDBOXED_RUNNER" in allowed.warnings) == (0, False)


def test_a_runner_that_the_invoker_names_has_the_network_but_not_one_that_a_stored_run_names(cli):
    write_suite(cli, case(exact="x"))
    agent = ("--runner-argv", "true")

    assert cli("run", "s", "--run-id", "r", *BUBBLEWRAP, *agent).exit == 0
    assert [cli("replay", "--failed", "r", *flags).exit for flags in ((), agent)] == [2, 0]


def test_choosing_none_over_the_suites_sandbox_brings_back_the_acknowledgment_and_the_warning(cli):
    write_suite(cli, case(f"test -e {cli.cwd}/evals", exit_code=0), sandbox={"kind": "bubblewrap"})

    assert cli("run", "s", "--sandbox", "none").exit == 2
    assert "W_UNSANDBOXED_RUNNER" in run(cli, "--sandbox", "none").warnings
    assert statuses(cli) == {"a": "pass"}


def test_a_run_is_never_reused_or_resumed_under_another_sandbox_but_compares_with_one(cli):
    first = play(cli, case("echo x", exact="x\n"))

    assert "the sandbox" in run(cli, *BUBBLEWRAP).error["message"]
    assert cli("run", "--resume", "r", ACK, *BUBBLEWRAP).exit == 5
    second = run(cli, *BUBBLEWRAP, "--baseline", "r", id="boxed")
    assert (second.data["report_hash"], second.data["baseline"]["compared"]) == (first.data["report_hash"], 1)


@pytest.mark.parametrize(
    ("tool", "sandbox"),
    [
        ("bwrap", {"kind": "bubblewrap"}),
        ("podman", {"kind": "container", "image": "i"}),
        ("docker", {"kind": "docker", "image": "i"}),
    ],
    ids=["bubblewrap", "container", "docker"],
)
def test_a_sandbox_that_cannot_start_is_exit_3_and_nothing_runs(cli, monkeypatch, tool, sandbox):
    fake_tool(cli, monkeypatch, tool, "echo 'no namespaces here' >&2; exit 1")
    write_suite(cli, case(f"touch {cli.cwd}/ran"), scorers=[TESTS], sandbox=sandbox)

    for reply in (run(cli), cli("lint", "s", ACK)):
        assert (reply.exit, reply.error["code"]) == (3, "E_SANDBOX_UNAVAILABLE")
        assert "no namespaces here" in reply.error["message"]
    assert not (cli.cwd / "ran").exists() and not (cli.cwd / "evals/runs/r").exists()
    component = cli("doctor", "--component", "sandbox").data["components"]["sandbox"]
    assert (component["state"], "no namespaces here" in component["details"]) == ("unhealthy", True)


def test_a_sandbox_that_fails_after_the_runner_costs_only_the_scorer(cli, monkeypatch):
    log, real = cli.cwd / "log", os.environ["PATH"]
    counts = f'echo >> {log}; [ "$(wc -l < {log})" = 3 ] && exit 1; exec bwrap "$@"'
    fake_tool(cli, monkeypatch, "bwrap", f"PATH={real}; {counts}")
    write_suite(cli, SOLVABLE, files=FILES, scorers=[TESTS], sandbox={"kind": "bubblewrap"})

    assert [run(cli).exit, run(cli).exit] == [3, 0]
    assert (statuses(cli), log.read_text()) == ({"a": "pass"}, "\n" * 4)  # A probe, the runner, two scorers.


@pytest.mark.parametrize(
    "mount", ["absent", ".", "..", "evals", "evals/runs", "evals/suites/s/fix/done", "link"]
)
def test_a_mount_that_is_missing_or_would_show_answers_is_refused(cli, mount):
    suite = write_suite(cli, SOLVABLE, files=FILES, sandbox={"kind": "bubblewrap", "mounts": [mount]})
    (cli.cwd / "link").symlink_to(suite)

    reply = run(cli)

    assert (reply.exit, f'"{mount}"' in reply.error["message"]) == (3, True)


@pytest.mark.parametrize(
    "sandbox",
    [
        {"kind": "bublewrap"},
        {"netwrok": False},
        {"kind": "container", "image": "--privileged"},
        {"kind": "container"},
        "bubblewrap",
    ],
    ids=str,
)
def test_a_mistake_in_the_settings_is_an_error_and_not_a_weaker_sandbox(cli, sandbox):
    write_suite(cli, case(), sandbox=sandbox)

    reply = cli("validate", "s")

    assert (reply.exit, "sandbox" in reply.error["message"]) == (1, True)


def test_a_domain_takes_no_sandbox(cli):
    assert [cli(verb, "examples/freight", *BUBBLEWRAP).exit for verb in ("run", "lint", "audit")] == [1] * 3


def test_doctor_says_which_sandboxes_work(cli):
    write_suite(cli, case(), sandbox=settings("podman" if IMAGE else "bubblewrap"))

    component = cli("doctor", "--component", "sandbox").data["components"]["sandbox"]

    assert component["state"] == "healthy"
    assert component["observed"]["working"] == ["bubblewrap", *(["podman"] if IMAGE else [])]


def test_modes_are_as_a_setup_left_them_and_none_is_set_through_its_links(cli):
    (outside := cli.write("outside", "")).chmod(0o600)
    setup = {"command": f"ln -sf {outside} notes.txt; touch key; chmod 600 key", "shell": True}
    own = case("stat -c %a key", exact="600\n") | {"setup": setup}
    (write_suite(cli, own, sandbox=CLOSED) / "fixture/notes.txt").chmod(0o444)

    cli("run", "s", "--run-id", "r", *BUBBLEWRAP)

    assert (outside.stat().st_mode & 0o777, statuses(cli)) == (0o600, {"a": "pass"})


@pytest.mark.parametrize("key", ["setup", "tests"])
@pytest.mark.parametrize(
    ("program", "named"),
    [({"argv": ["true"], "network": True}, "the network"), ({"argv": ["cat", __file__]}, __file__)],
    ids=["network", "script"],
)
def test_what_a_cases_own_program_asks_needs_the_acknowledgment(cli, key, program, named):
    write_suite(cli, case(), case(id="b") | {key: program}, scorers=[TESTS], sandbox=CLOSED)

    for refused in (cli(verb, "s", *BUBBLEWRAP) for verb in ("run", "lint", "audit")):
        assert (refused.exit, named in refused.error["message"]) == (2, True)


def test_a_cases_variables_reach_the_invokers_runner_unasked_only_without_the_network(cli):
    own, agent = SOLVABLE | {"env": {"BASH_ENV": "notes.txt"}}, ("--runner-argv", "true")
    write_suite(cli, own, files=FILES, scorers=[TESTS])

    refused = cli("run", "s", *BUBBLEWRAP, *agent)

    assert (refused.exit, "to set BASH_ENV" in refused.error["message"]) == (2, True)
    assert cli("lint", "s", *BUBBLEWRAP).exit == 0
    write_suite(cli, own, files=FILES, scorers=[TESTS], sandbox=CLOSED)
    assert cli("run", "s", *BUBBLEWRAP, *agent).exit == 0


@pytest.mark.parametrize("key", ["hidden", "solution"])
@pytest.mark.parametrize("mount", ["patches", "patches/fix.patch", "cases.jsonl"])
def test_a_mount_that_would_show_a_patch_or_the_cases_is_refused(cli, key, mount):
    files = FILES | {"patches/fix.patch": "--- /dev/null\n+++ b/done\n@@ -0,0 +1 @@\n+yes\n"}
    sandbox = {"kind": "bubblewrap", "mounts": [f"{SUITE}/{mount}"]}
    write_suite(cli, case() | {key: "patches/fix.patch"}, files=files, scorers=[TESTS], sandbox=sandbox)

    for reply in (run(cli), cli("audit", "s", ACK)):
        assert (reply.exit, "where answers" in reply.error["message"]) == (3, True)


@pytest.mark.parametrize("variables", [[], ["HOME"]], ids=["fits", "asks-for-more"])
def test_offered_commands_keep_the_sandbox_and_mention_the_acknowledgment_if_it_is_needed(cli, variables):
    failing, scorers = case(exit_code=0), [{"name": "exit-code"}]
    write_suite(cli, failing, scorers=scorers, runner={"env_allowlist": ["PATH", *variables]})
    flags = (*BUBBLEWRAP, "--runner-argv", "false", *([ACK] if variables else []))
    ran = cli("run", "s", "--run-id", "r", *flags)
    assert ran.data["sandbox"] == "bubblewrap"
    for reply in (cli("triage", "r"), *([] if variables else [ran])):
        answer = json.loads(reply.stdout)
        offers = (
            answer["commands"] if reply is ran else [each["confirm"] for each in answer["data"]["groups"]]
        )
        [offer] = [each for each in offers if "--runner-argv" in each["command"]]
        assert "It uses the run's sandbox, bubblewrap." in offer["rationale"]
        assert (ACK in offer["rationale"]) is bool(variables)
        if variables:
            assert cli.paste(offer["command"]).error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
        else:
            assert cli.paste(offer["command"]).data["sandbox"] == "bubblewrap"
