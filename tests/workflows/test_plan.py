from tests.support.cli import tree
from tests.support.shop import rash_agent, set_up_shop


def actions(reply):
    return [(case["id"], case["action"], case["trials"]) for case in reply.data["cases"]]


def test_a_plan_writes_nothing_imports_nothing_and_offers_the_run(cli):
    run = set_up_shop(cli, 'open("imported", "w").close()\n' + rash_agent())
    before, plan = tree(cli.cwd), cli("plan", *run[1:], "-k", 3, "--jobs", 2, "--fail-under", 90)
    assert tree(cli.cwd) == before
    assert (plan.data["run"]["mode"], plan.data["trials"]) == ("fresh", {"k": 3, "total": 9, "will_run": 9})
    tracks = [[item["id"] for item in track["items"]] for track in plan.data["plan"]["tracks"]]
    assert tracks == [["cancel-a", "shipped"], ["cancel-b"]]
    ran = cli.paste(plan.commands[0])
    assert (ran.exit, ran.data["scores"]["k"]) == (6, 3)


def test_the_resume_that_a_plan_offers_has_each_flag_that_changes_the_run(cli):
    set_up_shop(cli)
    cli("run", "shop", "-a", "noop", "--run-id", "r", "--jobs", 1)
    changes = "--fail-on-fail --max-cost 2.5 --jobs 3 --queue dask --detach"
    (offered,) = cli("plan", "--resume", "r", "-k", 1, *changes.split()).commands
    assert sorted(offered.split(" --")[2:-1]) == [
        "agent noop",
        "detach",
        "fail-on-fail",
        "jobs 3",
        "max-cost 2.5",
        "queue dask",
        "user scripted",
    ]


def test_a_plan_knows_what_a_stored_run_still_owes(cli):
    run = (
        *set_up_shop(cli, rash_agent('if "B2" in message and not os.path.exists("up"): 1 / 0')),
        "--run-id",
        "r",
    )
    cli(*run)
    plan = cli("plan", "--resume", "r")
    assert plan.data["run"]["mode"] == "resume"
    assert actions(plan) == [
        ("cancel-a", "skip_terminal", 0),
        ("cancel-b", "run", 1),
        ("shipped", "skip_terminal", 0),
    ]
    cli.write("up", "")
    assert cli.paste(plan.commands[0]).exit == 0
    assert cli("plan", *run[1:]).data["run"]["mode"] == "existing_completed"
    conflict = cli("plan", *run[1:], "-k", 2)
    assert (conflict.data["plan"]["summary"]["blocked"], conflict.warnings) == (3, ["W_PLAN_BLOCKED"])


def test_tracks_list_only_the_cases_of_the_page(cli):
    plan = cli("plan", "examples/freight", "--agent", "noop", "--limit", 1).data
    assert (plan["plan"]["summary"]["total_items"], [len(t["items"]) for t in plan["plan"]["tracks"]]) == (
        50,
        [1],
    )
