from pathlib import Path

import pytest

from evalctl.examples import EXAMPLES
from tests.support.cli import ACK, tree


def test_a_run_alone_does_not_block_init_but_anything_else_does(cli):
    cli.write("evals/runs/demo/run.json", "{}")
    notes = cli.write("evals/notes.txt", "mine")
    before = tree(cli.cwd)
    assert ((reply := cli("init")).exit, reply.error["code"], tree(cli.cwd)) == (5, "E_RUN_CONFLICT", before)
    notes.unlink()
    assert cli("init").data["suite"] == "code-review"
    assert cli("validate").data["case_count"] == 2
    assert cli("init").exit == 5


def test_force_replaces_the_sample_alone_and_counts_what_it_deleted(cli):
    files = cli("init").data["files"]
    cli("suite", "add", "mine", "--runner-argv", "true")
    before = tree(cli.cwd)
    for number in range(100):
        cli.write(f"evals/suites/code-review/extra/{number}", "")
    data = cli("init", "--force").data
    assert (len(data["removed"]), data["removed_count"], data["removed_truncated"]) == (
        100,
        len(files) + 100,
        True,
    )
    assert tree(cli.cwd) == before


@pytest.mark.parametrize("example", EXAMPLES)
def test_any_example_joins_other_suites_and_no_offer_acknowledges_for_the_user(cli, example):
    cli.write("evals/suites/mine/notes.txt", "")
    Path(example).mkdir()
    reply = cli("init", "--example", example)
    assert cli.paste(reply.commands[0]).exit == 0
    assert not any(ACK in command for command in reply.commands)
    runs_code = example not in ("clinic", "freight", "subscriptions")
    assert (ACK in reply.envelope["commands"][1]["rationale"]) == runs_code


def test_the_offered_run_of_the_sample_passes_one_case_and_fails_the_other(cli):
    run = cli("init").commands[1]
    assert cli.paste(run).exit == 2
    report = cli.paste(cli.paste(f"{run} {ACK}").commands[0]).data
    assert {case["id"]: case["status"] for case in report["cases"]} == {"cr-pass": "pass", "cr-fail": "fail"}


@pytest.mark.parametrize("words", [("init", "--force"), ("suite", "add", "s", "--runner-argv", "true")])
def test_a_place_that_cannot_be_written_is_a_declared_error(cli, words):
    cli.write("evals", "a file")
    assert ((reply := cli(*words)).exit, reply.error["code"]) == (3, "E_INIT_UNWRITABLE")


@pytest.mark.parametrize("present", ["README.md", "evals/notes.txt"])
def test_the_doctor_recommends_an_init_that_works(cli, present):
    cli.write(present, "")
    assert cli.paste(cli("doctor").commands[0]).data["suite"] == "code-review"
