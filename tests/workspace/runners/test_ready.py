"""The ready runners, with stand-ins that replay what the real programs wrote for `real_programs.py`."""

import json
import os
from pathlib import Path

import pytest

from tests.support import sandbox
from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, run, stored, write_suite

RECORDED = Path(__file__).parent / "recorded"
ANSWER = "The last page is no longer lost."
# The program, the model, and the list price of two calls with 1,000 fresh, 200 cached and 50 output tokens.
RUNNERS = {
    "claude-code": ("claude", "claude-sonnet-4-5", 2 * (3000 + 60 + 750) / 10**6),
    "codex": ("codex", "gpt-5", 2 * (1250 + 25 + 500) / 10**6),
    "mini-swe-agent": ("mini", "openai/gpt-5", 2 * (1250 + 25 + 500) / 10**6),
}
each_runner = pytest.mark.parametrize("name", RUNNERS)


def recorded(name, ending="solved"):
    (file,) = RECORDED.glob(f"{name}.{ending}.*")
    return file.read_text()


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("programs")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def install(name, log, then="touch fix"):
        """mini-swe-agent writes its log to --output, and the others print theirs."""
        (folder / f"{name}.log").write_text(log)
        to_output = 'for word; do [ "$last" != --output ] || exec >"$word"; last=$word; done'
        program = folder / RUNNERS[name][0]
        program.write_text(f"#!/bin/sh\n{to_output}\ncat {folder}/{name}.log\n{then}\n")
        program.chmod(0o755)

    return install


def play(cli, name, *flags, task="Fix it.", **suite):
    write_suite(cli, case(task, files_exist=["fix"], exact=ANSWER), **suite)
    return run(cli, "--runner", name, "-m", RUNNERS[name][1], *flags)


@each_runner
@pytest.mark.parametrize("kind", ["none", "bubblewrap"])
def test_it_gives_the_answer_the_usage_and_the_steps(cli, install, name, kind):
    install(name, recorded(name))
    data = play(cli, name, sandbox=sandbox.settings(kind)).data
    (spend,) = data["usage"]["models"]
    assert data["run"]["ok"]
    assert [spend[f"{kind}_tokens"] for kind in ("input", "cache_read", "output")] == [2000, 400, 100]
    assert spend["cost_usd"] == pytest.approx(RUNNERS[name][2])
    shown = cli("show", "r", "a", "--json").data
    (call,) = (event for event in shown["events"] if event["type"] == "call")
    assert call["ok"] and "printf" in call["args"]["command"]
    assert shown["events"][-1]["text"] == ANSWER
    assert [stored(cli, file) for file in shown["artifacts"]] == [recorded(name)]


@each_runner
@pytest.mark.parametrize("ending", ["refused", "refused-later"])
def test_a_401_skips_the_trial_and_a_resume_needs_no_flag(cli, install, name, ending):
    install(name, recorded(name, ending), "exit 1")
    reply = play(cli, name)
    (error,) = reply.data["trial_errors"]
    assert (reply.exit, error["code"], "Refused." in error["example"]["why"]) == (4, "E_RUNNER_OUTAGE", True)
    install(name, recorded(name))
    resumed = cli("run", "--resume", "r", ACK).data
    first = 0.5 * (ending == "refused-later" and name != "codex")  # Codex counts only a whole turn.
    assert resumed["run"]["ok"]
    assert resumed["usage"]["cost_usd"] == pytest.approx((1 + first) * RUNNERS[name][2])
    uncounted = sum(spend["broken_off"] for spend in resumed["usage"]["models"])
    assert uncounted == (ending == "refused-later" and name == "codex")


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_full_context_window_is_the_agents_failure(cli, install, name):
    install(
        name, recorded(name, "refused-later").replace("Refused.", "The context window is full."), "exit 1"
    )
    assert play(cli, name).data["scores"]["pass_hat"]["1"] == 0


@each_runner
def test_a_program_that_never_reaches_its_model_skips_the_trial(cli, install, name):
    install(name, "", "echo unknown option >&2; exit 2")
    assert "unknown option" in play(cli, name).data["trial_errors"][0]["example"]["why"]


@pytest.mark.parametrize(("name", "share"), [("claude-code", 1), ("codex", None)])
def test_one_that_is_killed_before_its_totals_costs_what_its_log_shows(cli, install, name, share):
    install(name, recorded(name)[:-40], "kill -9 $$")
    data = play(cli, name).data
    assert data["scores"]["pass_hat"]["1"] == 0
    assert data["usage"]["cost_usd"] == (share and pytest.approx(RUNNERS[name][2]))


@each_runner
def test_a_log_that_is_not_understood_leaves_the_cost_unknown(cli, install, name):
    install(name, '{"kind": "new"}')
    reply = play(cli, name)
    assert (reply.data["usage"]["cost_usd"], "W_USAGE_UNKNOWN" in reply.warnings) == (None, True)


@each_runner
def test_the_task_and_the_model_reach_the_program_as_text(cli, install, name):
    text = "-x $(touch pwned) `touch pwned` '\" $EVALCTL_WORKSPACE"
    install(name, recorded(name), '{ printf "%s\\n" "$@"; cat; } > given')
    write_suite(cli, case(f"task {text}"))
    run(cli, "--runner", name, f"--model=model {text}")
    assert stored(cli, "workspace.diff") == "added\tgiven\n"
    assert f"--model=model {text}\n" in stored(cli, "workspace/given")
    assert f"task {text}" in stored(cli, "workspace/given")


def test_its_key_reaches_it_alone_and_is_stored_nowhere(cli, install, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-0001")
    log = recorded("codex").replace(ANSWER, "dummy-key-0001")
    install("codex", log, 'echo "$CODEX_API_KEY" >&2')
    play(cli, "codex", scorers=[{"name": "exact"}, {"name": "file-exists"}, command_scorer("env")])
    assert stored(cli, "runner.stderr.txt") == "[REDACTED]\n"
    kept = b"".join(file.read_bytes() for file in (cli.cwd / "evals/runs").rglob("*") if file.is_file())
    assert b"EVALCTL_WORKSPACE=" in kept and b"dummy-key" not in kept and b"OPENAI_API_KEY=" not in kept


def test_rows_of_a_leaderboard_name_runners_and_models(cli, install):
    write_suite(cli, case(files_exist=["fix"]))
    for name in RUNNERS:
        install(name, recorded(name))
    rows = [{"label": name, "runner": name, "model": model} for name, (_, model, _) in RUNNERS.items()]
    cli.write("models.yaml", json.dumps({"k": 1, "models": rows}))
    board = cli("leaderboard", "s", "-m", "models.yaml", ACK, "--max-cost", "1").data
    assert board["cost_usd"] == pytest.approx(sum(cost for _, _, cost in RUNNERS.values()))


@pytest.mark.cluster
def test_on_dask_too(cli, install):
    install("codex", recorded("codex"))
    data = play(cli, "codex", "--queue", "dask", "--jobs", "1").data
    assert (data["run"]["ok"], data["usage"]["cost_usd"]) == (True, pytest.approx(RUNNERS["codex"][2]))
    assert cli("show", "r", "a", "--json").data["events"][-1]["text"] == ANSWER


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--runner", "codex"], "needs a model"),
        (["-m", "gpt-5"], "for --runner"),
        (["--runner", "claude-code", "-m", "a\nb"], "names no model"),
        (["--runner", "claude-code", "--runner-argv", "true"], "cannot go with"),
        (["--runner", "claude-code"], '"claude" is not on PATH'),
    ],
)
def test_what_cannot_work_is_refused_before_any_run(cli, monkeypatch, flags, cause):
    monkeypatch.setenv("PATH", str(cli.cwd))
    write_suite(cli, case())
    assert cause in run(cli, *flags).error["message"]
    assert not (cli.cwd / "evals/runs/r").exists()
