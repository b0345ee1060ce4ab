import json
import shutil
from pathlib import Path

import pytest

from tests.support.cli import ACK, tree
from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop

DOWN_ON_B2 = 'if "B2" in message and not os.path.exists("up"): raise ConnectionError("down")'
CRITICAL = SHOP.replace("  - id: shipped\n", "  - id: shipped\n    critical: true\n")
PYTHON_TOOL = SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get_order")
TOOLS = (
    'open("imported", "w").close()\n\ndef get_order(world, args):\n    return world["orders"][args["id"]]\n'
)


def test_failing_cases_exit_0_when_no_gate_is_in_force(cli):
    reply = cli(*set_up_shop(cli, rash_agent()))
    assert (reply.exit, reply.data["outcome"], reply.data["gates"]) == (0, "complete", [])
    assert reply.data["run"]["status_counts"] == {"pass": 2, "fail": 1, "error": 0}
    assert reply.data["noop"] == {"passes": 1, "case_count": 3, "rate": 1 / 3}
    assert reply.data["soft_rules"] == [{"id": "look-first", "broken": 3, "applied": 3, "rate": 1.0}]


@pytest.mark.parametrize(
    ("flags", "gate"),
    [
        (["--fail-on-fail"], "fail_on_fail"),
        (["--fail-under", "67"], "fail_under"),
        (["--floor", "refusal=1%"], "floor:refusal"),
    ],
)
def test_a_failed_gate_exits_6_with_ok_true_and_names_itself(cli, flags, gate):
    reply = cli(*set_up_shop(cli, rash_agent()), *flags)
    assert (reply.exit, reply.data["outcome"]) == (6, "gate_failed")
    assert [(each["name"], each["ok"]) for each in reply.data["gates"]] == [(gate, False)]
    assert reply.data["fail_on_fail_triggered"] == (gate == "fail_on_fail")
    assert reply.stderr.startswith(f"eval failure: {gate}")


def test_text_gives_a_gates_detail_and_each_warning_once(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "--fail-under", "67")
    again = ("run", "--resume", "r", "--agent", "agent.py")
    assert cli(*again).stderr == "eval failure: fail_under: pass^1 is 66.7%, below 67%\n"
    reply = cli(*again, "--text")
    warning, complaint = reply.stderr.splitlines()
    assert (warning.startswith("warning: Nothing was run"), complaint) == (True, "eval failure: fail_under")
    assert "pass^1 is 66.7%, below 67%" in reply.stdout


def test_text_warns_once_of_a_skipped_trial(cli):
    reply = cli(*set_up_shop(cli, good_agent(DOWN_ON_B2)), "--text")
    assert [line[:39] for line in reply.stderr.splitlines()] == ["warning: 1 of 3 trials were not graded."]


def test_a_critical_case_is_a_gate_only_when_it_is_selected(cli):
    run = set_up_shop(cli, rash_agent(), CRITICAL)
    assert (cli(*run).exit, cli(*run, "--tag", "cancel").exit) == (6, 0)


def test_reusing_an_id_runs_nothing_says_so_and_judges_the_gates_again(cli):
    run = (*set_up_shop(cli, rash_agent()), "--run-id", "r")
    first, again = cli(*run), cli(*run, "--fail-on-fail", "-o", "out")
    assert "existing" not in first.data
    assert (again.exit, again.data["existing"], again.warnings) == (6, True, ["W_RUN_REUSED"])
    assert (len(sessions(cli)), cli.read_json("out/results.json")["outcome"]) == (3, "gate_failed")


@pytest.mark.parametrize(
    ("file", "text", "flags", "named"),
    [
        ("agent.py", good_agent(), [], "the agent"),
        ("evals/suites/shop/domain.yaml", SHOP.replace("Never cancel", "Do cancel"), [], "suite's content"),
        ("evals/suites/shop/domain.yaml", CRITICAL, [], "suite's content"),
        ("other", "", ["-k", "2"], "trials"),
        ("other", "", ["--tasks", "shipped"], "selected cases"),
        ("other", "", ["--agent", "noop"], "the agent"),
    ],
)
def test_reusing_an_id_for_anything_else_is_a_conflict(cli, file, text, flags, named):
    run = (*set_up_shop(cli, rash_agent()), "--run-id", "r")
    cli(*run)
    cli.write(file, text)
    before, reply = tree(cli.cwd / "evals/runs"), cli(*run, *flags)
    assert (reply.exit, reply.error["code"]) == (5, "E_RUN_CONFLICT")
    assert named in reply.error["message"]
    assert tree(cli.cwd / "evals/runs") == before


def test_comments_line_endings_and_the_spelling_of_a_path_are_no_part_of_identity(cli):
    cli(*set_up_shop(cli), "--run-id", "r")
    cli.write("evals/suites/shop/domain.yaml", f"# a note\n{SHOP}".replace("\n", "\r\n"))
    again = cli(
        "run", "evals/suites/shop/domain.yaml", "-a", "./agent.py:Agent", "-u", "scripted", "--run-id", "r"
    )
    assert again.data["existing"]


def test_a_resume_uses_the_snapshot_and_inherits_the_gates(cli):
    first = cli(*set_up_shop(cli, rash_agent(DOWN_ON_B2)), "--fail-under", "90", "--run-id", "r", "-o", "out")
    assert (first.exit, first.warnings) == (4, ["W_RUN_INCOMPLETE", "W_PARTIAL_RUN"])
    assert cli("report", "r").data["partial"]
    assert cli("status", "r").commands[0] == "evalctl run --resume r --agent agent.py --user scripted --json"
    shutil.rmtree("evals/suites")
    cli.write("up", "")
    resumed = cli.paste(first.commands[0])
    assert (resumed.exit, resumed.data["scores"]["retried_trials"]) == (6, 1)
    assert sessions(cli)[3:] == ["r/cancel-b#0.1"]
    assert cli.read_json("out/results.json")["outcome"] == "gate_failed"
    assert cli.paste(first.commands[0]).warnings == ["W_RESUME_NOTHING_PENDING", "W_RUN_REUSED"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--fail-under", "10"], "E_CASE_INVALID"),
        (["--floor", "cancel=10"], "E_CASE_INVALID"),
        (["--timeout", "5"], "E_CASE_INVALID"),
        (["examples/freight"], "E_CASE_INVALID"),
        (["-k", "2"], "E_RUN_CONFLICT"),
        (["--tasks", "shipped"], "E_RUN_CONFLICT"),
        (["--agent", "noop"], "E_RUN_CONFLICT"),
    ],
)
def test_a_resume_cannot_change_what_the_run_is_or_what_it_must_meet(cli, flags, code):
    cli(*set_up_shop(cli, rash_agent(DOWN_ON_B2)), "--fail-under", "90", "--run-id", "r")
    assert cli("run", "--resume", "r", "--agent", "agent.py", *flags).error["code"] == code


def test_an_edited_snapshot_cannot_be_resumed(cli):
    resume = cli(*set_up_shop(cli, rash_agent(DOWN_ON_B2)), "--run-id", "r").commands[0]
    cli.write("evals/runs/r/suite-snapshot/domain.yaml", SHOP.replace("{status: shipped}}]}", "{id: C3}}]}"))
    assert cli.paste(resume).error["code"] == "E_RUN_CONFLICT"


def test_a_file_above_the_suite_travels_in_the_snapshot_and_a_secret_beside_it_does_not(cli):
    cli.write("evals/policy.md", "Be careful.")
    cli.write("evals/suites/shop/.env", "KEY=marker")
    domain = SHOP.replace(SHOP.splitlines()[1], "policy: ../../policy.md")
    resume = cli(*set_up_shop(cli, rash_agent(DOWN_ON_B2), domain), "--run-id", "r").commands[0]
    Path("evals/policy.md").unlink()
    cli.write("up", "")
    assert cli.paste(resume).exit == 0
    assert b"KEY=marker" not in tree(cli.cwd / "evals/runs").values()


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (["-t", "shipped, cancel-a"], ["cancel-a", "shipped"]),
        (["-t", "shipped", "--tasks", "cancel-b"], ["cancel-b", "shipped"]),
        (["--tag", "refusal", "--tag", "cancel"], ["cancel-a", "cancel-b", "shipped"]),
        (["--tag", "cancel", "-t", "cancel-b,shipped"], ["cancel-b"]),
    ],
)
def test_filters_accumulate_and_intersect(cli, flags, ids):
    cli(*set_up_shop(cli), *flags, "--run-id", "r")
    assert [case["id"] for case in cli("report", "r").data["cases"]] == ids


@pytest.mark.parametrize(
    "flags",
    [
        ["--tasks", "nothing"],
        ["--tasks", ","],
        ["--tag", "cancel", "--tasks", "shipped"],
        ["--tag", "cancel", "--floor", "refusal=90"],
        ["--out", "agent.py/under"],
        ["--runner-argv", "true"],
        ["--queue", "spoolctl"],
        ["--agent-header", "A: b"],
    ],
)
def test_a_flag_that_selects_nothing_or_cannot_apply_is_refused_before_anything_is_written(cli, flags):
    run = set_up_shop(cli)
    before, reply = tree(cli.cwd), cli(*run, *flags)
    assert (reply.exit, reply.error["code"], tree(cli.cwd)) == (1, "E_CASE_INVALID", before)
    assert reply.error["flag"] in flags


def test_a_task_that_nothing_could_fail_is_refused_with_its_place(cli):
    domain = (
        SHOP[: SHOP.index("invariants:")]
        + "tasks:\n  - {id: idle, user: {instructions: Hi, opening: Hi}, expect: {}}\n"
    )
    (problem,) = cli(*set_up_shop(cli, domain=domain)).error["problems"]
    assert (problem["file"], problem["line"], problem["path"]) == (
        "evals/suites/shop/domain.yaml",
        21,
        "tasks[0].expect",
    )


def test_python_tools_run_only_once_acknowledged_and_no_offer_adds_the_flag(cli, monkeypatch):
    run = set_up_shop(cli, domain=PYTHON_TOOL)
    cli.write("evals/suites/shop/tools.py", TOOLS)
    assert [cli(*words).exit for words in (run, ("lint", "shop"), ("validate", "shop"), ("doctor",))] == [
        2,
        2,
        0,
        0,
    ]
    (offer,) = cli("plan", *run[1:]).envelope["commands"]
    assert (ACK in offer["command"], ACK in offer["rationale"]) == (False, True)
    assert not Path("imported").exists()
    assert cli(*run, ACK).warnings == ["W_UNSANDBOXED_RUNNER"]
    monkeypatch.setenv("EVALCTL_ACKNOWLEDGE_UNSANDBOXED_RUNNER", "yes")
    assert cli(*run).data["run"]["ok"]


def test_a_run_stopped_by_a_broken_tool_offers_the_replay_that_uses_the_mended_one(cli):
    run = set_up_shop(cli, domain=PYTHON_TOOL)
    cli.write("evals/suites/shop/tools.py", TOOLS.replace('"orders"', '"ordres"'))
    broken = cli(*run, ACK)
    cli.write("evals/suites/shop/tools.py", TOOLS)
    assert "fault of the suite" in broken.envelope["commands"][0]["rationale"]
    assert [cli.paste(command).exit for command in broken.commands[:2]] == [4, 0]


def test_a_run_stopped_by_a_crashing_agent_offers_the_replay_that_uses_the_edited_one(cli):
    crashed = cli(*set_up_shop(cli, good_agent("1 / 0")))
    set_up_shop(cli, good_agent())
    assert "code as it was" in crashed.envelope["commands"][0]["rationale"]
    assert [cli.paste(command).exit for command in crashed.commands[:2]] == [5, 0]


def test_pending_items_make_a_run_provisional_and_fail_strict_validation(cli):
    run = set_up_shop(cli, domain=SHOP.replace("    soft: true\n", "    soft: true\n    review: pending\n"))
    reply = cli(*run)
    assert (reply.data["provisional"], cli("validate", "shop").exit) == (True, 0)
    assert cli.paste(reply.commands[-1]).data["pending_count"] == 1
    strict = cli("validate", "shop", "--strict")
    assert (strict.exit, strict.warnings) == (6, ["W_REVIEW_PENDING"])
    assert [(item["kind"], item["id"]) for item in strict.data["pending"]] == [("invariant", "look-first")]


def test_source_date_epoch_fixes_recorded_times_and_the_default_id(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    run = set_up_shop(cli, domain=SHOP.replace("name: shop", "name: The shop/2"))
    first, second = cli(*run), cli(*run)
    assert [reply.data["run_id"] for reply in (first, second)] == [
        "1970-01-02T000000Z-The-shop-2",
        "1970-01-02T000000Z-The-shop-2-2",
    ]
    assert first.envelope["meta"]["ts_iso"] == "1970-01-02T00:00:00Z"


@pytest.mark.parametrize(
    ("file", "edit", "said"),
    [
        ("results.json", lambda found: found["cases"][2].update(status="pass"), "edited"),
        ("results.json", lambda found: found.update(format_version=99), "format 99"),
        ("run.json", lambda found: found.pop("cases"), "cases"),
    ],
)
def test_a_damaged_run_is_never_reported_as_if_it_were_whole(cli, file, edit, said):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r")
    edit(stored := cli.read_json(f"evals/runs/r/{file}"))
    cli.write(f"evals/runs/r/{file}", json.dumps(stored))
    error = cli("report", "r").error
    assert (error["code"], said in error["message"]) == ("E_RUN_CORRUPT", True)


def test_sandtables_results_are_refused_by_name(cli):
    cli.write("results.json", json.dumps({"domain": "x", "passHatK": [1], "tasks": []}))
    assert "sandtable" in cli("report", "results.json").error["message"]


@pytest.mark.slow
def test_the_demo_shows_a_careful_agent_pass_and_a_naive_one_fail_and_exits_0(cli):
    demo = cli("demo")
    careful, naive = demo.data["runs"]
    assert (demo.exit, careful["scores"]["pass_hat"]["1"], naive["outcome"]) == (0, 1.0, "gate_failed")
    assert [cli.paste(command).exit for command in demo.commands] == [0, 0, 0]
    assert demo.data["probe"]["summary"]["findings"] == 3
