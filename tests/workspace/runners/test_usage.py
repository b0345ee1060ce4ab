import json
import signal

import pytest

from tests.support import sandbox
from tests.support.cli import ACK, wait_until
from tests.support.workspace import RUNNER, case, play, run, stored, write_suite

KEEPS = {"argv": [*RUNNER["argv"], "$EVALCTL_ARTIFACTS_DIR"]}


def spends(**line):
    line = {"model": "m", "input_tokens": 1000, "output_tokens": 100} | line
    return f"""echo '{json.dumps(line)}' >> "$EVALCTL_USAGE_FILE"; """


@pytest.mark.parametrize("kind", sandbox.EVERY)
def test_usage_and_artifacts_reach_the_run_show_and_a_regrade(cli, kind):
    task = spends(cost_usd=0.25) + spends(cost_usd=0.5) + 'echo did > "$EVALCTL_ARTIFACTS_DIR/log.txt"'
    usage = play(cli, case(task), runner=KEEPS, sandbox=sandbox.settings(kind)).data["usage"]
    assert (usage["cost_usd"], usage["models"][0]["input_tokens"], usage["models"][0]["calls"]) == (
        0.75,
        2000,
        2,
    )
    assert (stored(cli, "artifacts/log.txt"), stored(cli, "workspace.patch")) == ("did\n", "")
    assert cli("regrade", "r", "--run-id", "again", ACK).data["usage"] == usage
    for name in ("r", "again"):
        shown = cli("show", name, "a", "--json").data
        assert (shown["usage"], shown["artifacts"]) == (usage, ["artifacts/log.txt"])


def test_a_line_with_no_cost_is_priced_by_the_table_or_the_invoker(cli):
    write_suite(cli, case(spends(model="claude-haiku-4-5") + spends(model="ours", cache_read_tokens=1000)))
    assert run(cli, id="unpriced").data["usage"]["cost_usd"] is None
    cli.write("prices.json", '{"ours": {"input": 10, "output": 20, "cacheRead": 1}}')
    costs = [spend["cost_usd"] for spend in run(cli, "--prices", "prices.json").data["usage"]["models"]]
    assert costs == [0.001 + 0.0005, pytest.approx(0.01 + 0.002 + 0.001)]


@pytest.mark.parametrize(("calls", "cost"), [(1, 6), (10, 3), (0, 3)])
def test_many_short_prompts_are_not_priced_as_one_long_one(cli, calls, cost):
    task = spends(model="claude-sonnet-4-5", input_tokens=10**6, output_tokens=0, calls=calls)
    assert play(cli, case(task)).data["usage"]["cost_usd"] == cost


@pytest.mark.parametrize("others", [[], [case(spends(cost_usd=1), id="b")]])
def test_a_runner_that_reports_no_usage_is_not_free(cli, others):
    write_suite(cli, case(), *others)
    assert cli("plan", "s").data["cost"]["bound_usd"] is None
    for usage in (run(cli).data["usage"], cli("report", "r", "--json").data["usage"]):
        assert (usage["cost_usd"], usage["unreported_trials"]) == (None, 1)
    assert cli("show", "r", "a", "--json").data["usage"]["cost_usd"] is None
    assert cli("compare", "r", "r").data["baseline"]["cost_per_trial_usd"] == {"before": None, "after": None}


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (spends(cost_usd=-1), "line 2"),
        (spends(cost=1), "unknown field `cost`"),
        ('printf "{\\377" >> "$EVALCTL_USAGE_FILE"', "line 2"),
        ('rm "$EVALCTL_USAGE_FILE"; mkfifo "$EVALCTL_USAGE_FILE"', "not a plain file"),
        ('ln -sf "$EVALCTL_TASK_FILE" "$EVALCTL_USAGE_FILE"', "cannot be read"),
    ],
)
def test_a_bad_usage_file_makes_the_cost_unknown_and_leaves_the_grade(cli, task, cause):
    reply = play(cli, case(spends(cost_usd=1) + task))
    (warning,) = (each for each in reply.envelope["warnings"] if each["code"] == "W_USAGE_UNKNOWN")
    assert cause in warning["message"]
    assert (reply.data["run"]["ok"], reply.data["usage"]["cost_usd"]) == (True, None)


@pytest.mark.parametrize("then", [spends(cost_usd=9).replace(">>", ">"), 'rm "$EVALCTL_USAGE_FILE"'])
def test_a_file_that_is_rewritten_after_it_was_read_makes_the_cost_unknown(cli, then):
    once_read = f"until [ -s {cli.cwd}/evals/runs/r/usage.jsonl ]; do sleep 0.1; done; "
    reply = play(cli, case(spends(cost_usd=1) + once_read + then))
    assert (reply.data["usage"]["cost_usd"], "W_USAGE_UNKNOWN" in reply.warnings) == (None, True)


@pytest.mark.parametrize(("other", "usd"), [(spends(cost_usd=1), 9), ("true", None)])
def test_a_plan_estimates_from_what_every_trial_reported(cli, other, usd):
    play(cli, case(spends(model="claude-haiku-4-5", cost_usd=2)), case(other, id="b"))
    assert cli("plan", "s", "-k", "3").data["cost"].get("estimate", {}).get("usd") == usd


def test_max_cost_starts_no_trial_beyond_it_and_a_resume_goes_on(cli):
    write_suite(cli, case(spends(cost_usd=1)))
    reply = run(cli, "-k", "3", "--jobs", "1", "--max-cost", "1.5")
    assert (reply.exit, reply.data["incomplete_reason"], reply.data["usage"]["cost_usd"]) == (
        4,
        "max_cost",
        2,
    )
    (resume,) = (line for line in reply.commands if "--resume" in line)
    assert cli.paste(resume).data["usage"]["cost_usd"] == 3


def test_max_cost_stops_at_a_trial_of_unknown_cost(cli):
    write_suite(cli, case())
    reply = run(cli, "-k", "3", "--jobs", "1", "--max-cost", "100")
    assert (reply.exit, reply.data["scores"]["skipped_trials"]) == (4, 2)
    assert "W_USAGE_UNKNOWN" in reply.warnings


def test_after_a_resume_the_run_still_says_that_an_outage_spent_more_than_is_known(cli):
    outage = f"[ -e {cli.cwd}/again ] || {{ {spends(cost=50)} exit 75; }}; "
    assert play(cli, case(outage + spends(cost_usd=1))).exit == 4
    cli.write("again", "")
    assert cli("run", "--resume", "r", "--max-cost", "5", ACK).exit == 0
    assert "1 broken off, which may be billed too" in cli("report", "r", "--format", "markdown").stdout


def test_a_killed_run_knows_what_its_runner_had_spent(cli):
    write_suite(cli, case(spends(cost_usd=1) + f"[ -e {cli.cwd}/again ] || sleep 60"))
    child = cli.spawn("run", "s", "--run-id", "r", ACK)
    wait_until((cli.cwd / "evals/runs/r/usage.jsonl").exists)
    wait_until(lambda: (cli.cwd / "evals/runs/r/usage.jsonl").stat().st_size)
    child.send_signal(signal.SIGKILL)
    child.communicate()
    cli.write("again", "")
    assert run(cli).data["usage"]["cost_usd"] == 2


def test_compare_and_the_leaderboard_tell_costs_apart(cli):
    write_suite(cli, case(exact=""))
    for name, cost in (("cheap", 0.01), ("dear", 0.38)):
        cli.write(f"{name}.sh", spends(cost_usd=cost))
    rows = [{"label": name, "runner_argv": f"sh {name}.sh"} for name in ("cheap", "dear")]
    cli.write("models.yaml", json.dumps({"k": 2, "models": rows}))
    board = cli("leaderboard", "s", "-m", "models.yaml", ACK).data
    costs = {row["label"]: row["scores"]["cost_per_trial_usd"] for row in board["rows"]}
    assert (costs, board["cost_usd"]) == ({"do nothing": 0, "cheap": 0.01, "dear": 0.38}, 0.78)
    assert "$0.3800" in (cli.cwd / board["files"]["markdown"]).read_text()
    since = cli("compare", "board-s-cheap", "board-s-dear").data["baseline"]
    assert since["cost_per_trial_usd"] == {"before": 0.01, "after": 0.38}
    cli.write("models.yaml", json.dumps({"k": 2, "models": [*rows, {"label": "mute", "runner_argv": "pwd"}]}))
    assert cli("leaderboard", "s", "-m", "models.yaml", ACK).data["cost_usd"] is None


def test_artifacts_are_redacted_and_no_link_is_followed(cli, monkeypatch):
    monkeypatch.setenv("TOKEN", "dummy-secret")
    task = 'cd "$EVALCTL_ARTIFACTS_DIR"; mkdir in; echo $TOKEN > in/log; ln -s "$EVALCTL_TASK_FILE" link'
    runner = KEEPS | {"env_allowlist": ["PATH", "TOKEN"], "redact_env_values": ["TOKEN"]}
    assert "W_OUTPUT_TRUNCATED" in play(cli, case(task), runner=runner).warnings
    assert stored(cli, "artifacts/in/log") == "[REDACTED]\n"
    assert cli("show", "r", "a", "--json").data["artifacts"] == ["artifacts/in/log"]


def test_a_runner_that_never_names_the_directory_can_make_it(cli):
    play(cli, case('mkdir "$EVALCTL_ARTIFACTS_DIR" && echo did > "$EVALCTL_ARTIFACTS_DIR/log"'))
    assert stored(cli, "artifacts/log") == "did\n"


def test_on_dask_the_overlay_and_prices_go_out_and_usage_artifacts_and_outages_come_back(cli, cluster):
    cli.write("prices.json", '{"m": {"input": 1000, "output": 0}}')
    task = spends() + 'cp AGENTS.md "$EVALCTL_ARTIFACTS_DIR"'
    write_suite(cli, case(task), case(spends(cost_usd=2) + "exit 75", id="b"), runner=KEEPS)
    cli.write("good/AGENTS.md", "careful")
    reply = run(cli, "--overlay", "good", "--prices", "prices.json", *cluster.flags)
    assert (reply.exit, reply.data["usage"]["cost_usd"], reply.data["scores"]["skipped_trials"]) == (4, 3, 1)
    assert stored(cli, "artifacts/AGENTS.md") == "careful"
