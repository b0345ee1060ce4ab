"""A scorer finds the same modes, times and links in a copy of the work as the runner left."""

import os
import signal

import pytest

from tests.support.cli import ACK, wait_until
from tests.support.workspace import case, command_scorer, play, statuses, write_suite

# What `make` does: a product is built again only if its source is newer.
BUILD_AND_TEST = "for f in calc check; do [ $f.c -nt $f.o ] && cp $f.c $f.o; done; cmp calc.o check.o"
SOURCES = {"fixture/calc.c": "right\n", "fixture/calc.o": "right\n", "hidden/check.c": "right\n"}
WORK = 'chmod 666 notes.txt; mkdir -m 770 d; touch -t 199901010000 z; ln -s "$PWD/notes.txt" current'
AS_LEFT = (
    '[ -n "$(find notes.txt -perm 666)" ] && [ -n "$(find d -perm 770)" ] '
    "&& [ notes.txt -nt z ] && [ current -ef notes.txt ]"
)
VERDICT = """echo '{"ok": true, "score": 1, "findings": []}'"""


def as_tests(script):
    return {"name": "tests", "command": script, "shell": True}


def as_command(script):
    return command_scorer(f"{script} && {VERDICT}")


def test_build_output_that_is_out_of_date_is_not_what_gets_tested(cli):
    tasks = {
        "idle": "true",
        "builds-then-breaks": "touch -t 200101010000 calc.o; echo wrong > calc.c",
        "postdates-a-build": "echo wrong | tee calc.c calc.o > check.o; touch -t 209901010000 check.o",
    }
    cases = (case(task, id) | {"hidden": "hidden"} for id, task in tasks.items())
    scorer = as_tests(f"[ -e check.o ] || cp check.c check.o; {BUILD_AND_TEST}")

    first = play(cli, *cases, files=SOURCES, scorers=[scorer])

    assert statuses(cli) == {"idle": "pass", "builds-then-breaks": "fail", "postdates-a-build": "fail"}
    assert cli("regrade", "r", ACK).data["report_hash"] == first.data["report_hash"]


@pytest.mark.parametrize("scorer", [as_tests, as_command])
@pytest.mark.parametrize("can_move", [True, False], ids=["moved", "copied"])
def test_a_run_and_its_regrade_see_the_work_as_it_was_left(cli, monkeypatch, scorer, can_move):
    def rename(source, target, real=os.rename):
        if str(source).endswith("/workspace"):
            raise OSError("another file system")
        real(source, target)

    if not can_move:
        monkeypatch.setattr(os, "rename", rename)

    first = play(cli, case(WORK), case("true", "idle"), scorers=[scorer(AS_LEFT)])

    assert (statuses(cli)["a"], statuses(cli)["idle"] == "pass") == ("pass", False)
    assert cli("regrade", "r", ACK).data["report_hash"] == first.data["report_hash"]


@pytest.mark.slow
@pytest.mark.parametrize("scorer", [as_tests, as_command])
def test_an_interrupt_during_scoring_does_not_change_the_grade(cli, scorer):
    scoring, runs = cli.cwd / "scoring", cli.cwd / "runs"
    waits_once = f"[ -e {scoring} ] || {{ touch {scoring}; sleep 60; }}; {AS_LEFT}"
    write_suite(cli, case(f"echo ran >> {runs}; {WORK}; sleep 1"), scorers=[scorer(waits_once)])
    child = cli.spawn("run", "s", "--run-id", "r", ACK)
    wait_until(scoring.exists)
    child.send_signal(signal.SIGTERM)
    assert cli.finish(child).exit == 143

    resumed = cli("run", "--resume", "r", "--fail-on-fail", ACK)

    assert (resumed.exit, runs.read_text()) == (0, "ran\n")


def test_a_fixtures_files_are_all_as_old_as_each_other_and_older_than_any_edit(cli):
    same = "! [ a -nt big ] && ! [ big -nt a ] && touch -t 200101010000 later && [ later -nt a ]"
    for id, size in ("crumbs", 1), ("large", 2**22):
        write_suite(cli, case(same, exit_code=0), files={"fixture/a": "", "fixture/big": "x" * size})
        assert cli("run", "s", "--run-id", id, "--fail-on-fail", ACK).exit == 0


def test_a_protected_file_is_newest_only_if_it_is_a_source_that_the_agent_changed(cli):
    files = {"fixture/test_kept.c": "", "fixture/test_edited.c": "", "fixture/test_rebuilt": "\0"}
    task = "echo x | tee test_edited.c test_rebuilt > calc.c"
    order = "[ calc.c -nt test_kept.c ] && [ calc.c -nt test_rebuilt ] && [ test_edited.c -nt calc.c ]"

    play(cli, case(task), files=files, scorers=[as_tests(order)])

    assert statuses(cli) == {"a": "pass"}


def test_a_mode_that_a_scorer_set_is_not_taken_for_the_agents_work_by_a_regrade(cli):
    play(cli, case(), scorers=[as_tests("test -x notes.txt"), as_command("chmod +x notes.txt")])

    assert cli("regrade", "r", "--fail-on-fail", ACK).exit == 6
