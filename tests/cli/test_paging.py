import pytest

from tests.support.shop import SHOP, set_up_shop

IDS = [f"-it's {number:02}" for number in range(60)]
TASK = """\
  - id: "{0}"
    tags: ["tag {0}"]
    user: {{instructions: Hi, opening: Hi}}
    reference: [{{tool: get_order, args: {{id: A1}}}}]
    expect: {{called: [get_order], reply_includes: ["{0}"]}}
"""


@pytest.fixture
def run(cli):
    set_up_shop(cli, domain=SHOP[: SHOP.index("tasks:")] + "tasks:\n" + "".join(map(TASK.format, IDS)))
    return cli("run", "shop", "--agent", "noop", "--run-id", "r")


def every_page(cli, reply, name):
    items = list(reply.data[name])
    while reply.envelope["meta"]["pagination"]["has_more"]:
        omitted = reply.envelope["meta"]["truncated"]["omitted"]
        reply = cli.paste(reply.commands[-1])
        assert reply.envelope["meta"]["truncated"]["omitted"] == omitted - len(reply.data[name])
        items += reply.data[name]
    return items


@pytest.mark.slow
def test_following_the_next_page_command_gives_every_case_once(cli, run):
    for line in ("report r", "status --run-dir evals/runs/r", "lint shop", "plan shop -a noop"):
        for limit in ([], ["--limit", "25"]):
            cases = every_page(cli, cli(*line.split(), *limit), "cases")
            assert [case["id"] for case in cases] == IDS, (line, limit)


def test_the_failures_and_the_hash_are_whole_on_every_page(cli, run):
    page = cli("report", "r", "--limit", 1, f"--cursor={IDS[3]}").data
    assert (len(page["cases"]), len(page["failures"]), page["report_hash"]) == (
        1,
        60,
        run.data["report_hash"],
    )


@pytest.mark.parametrize(("name", "total"), [("tags", 60), ("failure_modes", 61)])
def test_another_list_that_grows_is_cut_with_its_total_and_the_command_for_the_rest(cli, run, name, total):
    (command,) = [command for command in run.commands if f"--list {name}" in command]
    assert (len(run.data[name]), run.data["totals"][name]) == (20, total)
    assert (
        run.data[name] + every_page(cli, cli.paste(command), name)
        == cli.read_json("evals/runs/r/results.json")[name]
    )


def test_paging_is_mentioned_only_when_it_cut_or_was_asked_for_except_by_jobs_list(cli):
    cli(*set_up_shop(cli), "--run-id", "r")
    asked = [("report", "r"), ("report", "r", "--limit", 9), ("jobs", "list")]
    assert ["pagination" in cli(*words).envelope["meta"] for words in asked] == [False, True, True]


@pytest.mark.parametrize("words", [["--cursor", "never-issued"], ["--limit", "1001"]])
def test_a_bad_page_is_an_error_and_not_an_empty_list(cli, words):
    assert cli("jobs", "list", *words).error["flag"] == words[0]
