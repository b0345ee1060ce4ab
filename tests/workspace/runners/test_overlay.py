import json

import pytest

from tests.support import sandbox
from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, run, statuses, stored, write_suite

OBEYS = case("cat AGENTS.md .skills/a/SKILL.md; echo two >> notes.txt", text_contains=["careful", "skilled"])
PASS = """echo '{"ok": true, "score": 1, "findings": []}'"""


def overlay(cli, text="careful", at="good"):
    cli.write(f"{at}/AGENTS.md", text)
    cli.write(f"{at}/.skills/a/SKILL.md", "skilled")


def changed(cli):
    return stored(cli, "workspace.diff").split()[1::2]


@pytest.mark.parametrize("kind", sandbox.EVERY)
def test_the_runner_sees_the_overlay_and_no_patch_or_scorer_does(cli, kind):
    sees_none = f"[ ! -e .skills ] && grep -q ours AGENTS.md && {PASS}"
    files = {"fixture/notes.txt": "one\n", "fixture/AGENTS.md": "ours"}
    scorers = [{"name": "contains"}, command_scorer(sees_none)]
    write_suite(cli, OBEYS, files=files, scorers=scorers, sandbox=sandbox.settings(kind))
    overlay(cli)
    assert run(cli, "--overlay", "good").data["run"]["ok"]
    assert changed(cli) == ["notes.txt"]
    assert "careful" not in stored(cli, "workspace.patch")
    assert cli("regrade", "r", ACK).data["run"]["ok"]


def test_a_worse_overlay_is_a_regression_of_the_same_cases(cli):
    write_suite(cli, OBEYS)
    overlay(cli)
    run(cli, "--overlay", "good", id="before")
    overlay(cli, "careless")
    reply = run(cli, "--overlay", "good", "--baseline", "before", "--fail-on-regression")
    assert reply.exit == 6
    assert [each["change"] for each in cli("compare", "r").data["baseline"]["cases"]] == ["broken"]
    assert [each["what"] for each in reply.data["baseline"]["differences"]] == ["overlay"]
    assert run(cli, "--overlay", "good", id="before").error["code"] == "E_RUN_CONFLICT"


def test_what_the_agent_does_to_the_overlays_files_is_its_work(cli):
    write_suite(cli, case("echo more >> AGENTS.md; touch .skills/mine", files_forbidden=["AGENTS.md"]))
    overlay(cli)
    run(cli, "--overlay", "good")
    assert changed(cli) == [".skills", ".skills/mine", "AGENTS.md"]
    assert statuses(cli) == {"a": "fail"}


def test_whatever_was_in_the_overlays_way_is_put_back(cli):
    files = {"fixture/AGENTS.md/inner": "x", "fixture/real/SKILL.md": "y"}
    suite = write_suite(cli, case("cat AGENTS.md", exact="careful"), files=files)
    (suite / "fixture/.skills").symlink_to("real")
    overlay(cli)
    run(cli, "--overlay", "good")
    assert (statuses(cli), changed(cli)) == ({"a": "pass"}, [])


def test_lifting_follows_no_link_of_the_agents(cli):
    write_suite(cli, case(f"rm -r .skills; ln -s {cli.cwd}/good/.skills .skills"))
    overlay(cli)
    run(cli, "--overlay", "good")
    assert (cli.cwd / "good/.skills/a/SKILL.md").exists()


def test_a_resume_has_the_overlay_that_the_run_began_with(cli):
    write_suite(cli, case(f"[ -e {cli.cwd}/up ] || exit 75; cat AGENTS.md", exact="careful"))
    overlay(cli)
    (resume,) = (line for line in run(cli, "--overlay", "./good/").commands if "--resume" in line)
    overlay(cli, "careless")
    cli.write("up", "")
    assert cli.paste(resume).data["run"]["ok"]


def test_a_replay_takes_the_overlay_as_it_is_now(cli):
    write_suite(cli, OBEYS)
    overlay(cli, "careless")
    run(cli, "--overlay", "good")
    overlay(cli)
    assert cli("replay", "--failed", "r", ACK).data["run"]["ok"]


def test_in_a_sandbox_a_stored_run_cannot_name_a_folder_unasked(cli):
    write_suite(cli, case(exact="x"), sandbox=sandbox.settings("bubblewrap", network=False))
    overlay(cli)
    cli("run", "s", "--run-id", "r", "--sandbox", "bubblewrap", "--overlay", "good")
    assert cli("replay", "--failed", "r", "--sandbox", "bubblewrap").error["flag"] == "--overlay"


@pytest.mark.parametrize(
    ("name", "cause"), [("none", "no directory"), ("empty", "no file"), (".", "answers")]
)
def test_what_is_no_overlay_is_refused(cli, name, cause):
    write_suite(cli, case())
    (cli.cwd / "empty/folder").mkdir(parents=True)
    assert cause in run(cli, "--overlay", name).error["message"]


def test_an_overlay_that_is_part_of_every_case_is_pointed_out(cli):
    write_suite(cli, OBEYS)
    overlay(cli, at="evals/suites/s/good")
    assert "W_SUITE_SUSPECT" in run(cli, "--overlay", "evals/suites/s/good").warnings


def test_a_leaderboard_ranks_overlays(cli):
    write_suite(cli, OBEYS)
    overlay(cli)
    overlay(cli, "careless", at="bad")
    rows = [{"label": name, "overlay": name} for name in ("bad", "good")]
    cli.write("models.yaml", json.dumps({"k": 1, "models": rows}))
    board = cli("leaderboard", "s", "-m", "models.yaml", ACK).data
    assert {row["label"]: row["rank"] for row in board["rows"]} == {"good": 1, "bad": 2, "do nothing": None}


@pytest.mark.parametrize(
    ("edited", "change"),
    [("skills/deep/a.md", "same"), ("skills/key.txt", "changed"), ("data.txt", "changed")],
)
def test_a_directory_that_the_runner_names_is_the_agent_but_for_what_a_scorer_names(cli, edited, change):
    names = ("fixture/notes.txt", "skills/deep/a.md", "skills/key.txt", "data.txt")
    scorer = command_scorer(f'cat "$EVALCTL_SUITE_DIR/skills/key.txt" >&2; {PASS}')
    runner = {"argv": ["echo", "--skills=$EVALCTL_SUITE_DIR/skills"]}
    write_suite(cli, case(), files=dict.fromkeys(names, "one"), runner=runner, scorers=[scorer])
    run(cli, id="before")
    cli.write(f"evals/suites/s/{edited}", "two")
    run(cli)
    since = cli("compare", "before", "r").data["baseline"]
    assert [each["change"] for each in since["cases"]] == [change]
    assert [each["what"] for each in since["differences"]] == ["runner"] * (change == "same")


@pytest.mark.parametrize(
    ("given", "path"), [("./new.md", "new.md"), (".a/AGENTS.md=./new.md", ".a/AGENTS.md")]
)
def test_one_file_is_an_overlay_under_its_own_name_or_another(cli, given, path):
    write_suite(cli, case(f"cat {path}", exact="careful"))
    cli.write("new.md", "careful")
    assert run(cli, "--overlay", given).data["run"]["ok"]
    assert changed(cli) == []
    (cli.cwd / "new.md").unlink()
    assert cli("run", "--resume", "r", ACK).exit == 0


@pytest.mark.parametrize("name", ["", "../x", "/x", "a/", ".git/config"])
def test_a_files_name_must_be_a_place_in_the_workspace(cli, name):
    write_suite(cli, OBEYS)
    cli.write("new.md", "careful")
    assert "inside the workspace" in run(cli, "--overlay", f"{name}=new.md").error["message"]


@pytest.mark.parametrize(
    ("flags", "differs"),
    [
        (("--overlay", "other"), "the overlay"),
        ((), "the overlay"),
        (("--overlay", "good", "--runner-argv", "true"), "the runner"),
    ],
)
def test_a_taken_id_says_whether_the_overlay_or_the_runner_differs(cli, flags, differs):
    write_suite(cli, OBEYS)
    overlay(cli)
    overlay(cli, at="other")
    run(cli, "--overlay", "good")
    assert run(cli, *flags).error["message"].endswith(f"What differs: {differs}.")
