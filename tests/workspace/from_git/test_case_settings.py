"""A case's own `setup`, `env`, test command and timeout, and the keys that do nothing."""

import pytest

from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, play, run, statuses, stored, write_suite


def shell(command, **more):
    return {"command": command, "shell": True, **more}


def warnings(cli):
    return [each["message"] for each in cli("validate", "s", "--strict", "--json").envelope["warnings"]]


def test_a_setup_runs_once_and_each_trial_gets_a_copy_that_is_no_edit(cli):
    setup = shell(f'echo x >> {cli.cwd}/count; mkdir node_modules; echo "$WORD" > node_modules/dep')
    task = "cat node_modules/dep; echo spoilt > node_modules/dep"
    own = {"setup": setup, "env": {"WORD": "built"}}
    cases = [case(task, id, exact="built\n") | own for id in "ab"]
    scorers = [{"name": "exact"}, {"name": "tests", **shell('test "$(cat node_modules/dep)" = "$WORD"')}]
    write_suite(cli, *cases, scorers=scorers)
    run(cli, "--trials", "2")
    assert statuses(cli) == {"a": "pass", "b": "pass"}
    assert (cli.cwd / "count").read_text() == "x\n"
    cli("regrade", "r", "--run-id", "again", ACK)
    assert statuses(cli, "again") == {"a": "pass", "b": "pass"}


def test_what_a_setup_wrote_is_not_the_agents_work(cli):
    play(cli, case(files_changed=["made"]) | {"setup": shell("touch made")})
    assert (statuses(cli), stored(cli, "workspace.patch")) == ({"a": "fail"}, "")


def test_a_setup_that_fails_skips_its_case_and_fails_lint(cli):
    broken = case(f"touch {cli.cwd}/paid", exit_code=0) | {"setup": shell("echo no compiler >&2; exit 4")}
    write_suite(cli, broken, case(id="b", exit_code=0))
    assert run(cli, "--fail-on-fail").exit != 0
    assert statuses(cli) == {"a": "error", "b": "pass"}
    assert not (cli.cwd / "paid").exists()
    assert "setup exited 4. no compiler" in cli("show", "r", "a", "--text").stdout
    assert "setup exited 4" in cli("lint", "s", ACK, "--json").data["cases"][0]["problems"][0]["message"]


def test_a_case_has_its_own_test_command_and_timeout(cli):
    own = case(id="own") | {"tests": shell("true")}
    slow = case("sleep 30", id="slow") | {"tests": shell("true"), "timeout_seconds": 0.1}
    play(cli, case(), own, slow, scorers=[{"name": "tests", "argv": ["false"]}])
    assert statuses(cli) == {"a": "fail", "own": "pass", "slow": "error"}


def test_another_test_command_regrades(cli):
    scorers = [{"name": "tests", "argv": ["false"]}]
    play(cli, case(), scorers=scorers)
    write_suite(cli, case() | {"tests": {"argv": ["true"]}}, scorers=scorers)
    cli("regrade", "r", "--run-id", "again", ACK)
    assert statuses(cli, "again") == {"a": "pass"}


@pytest.mark.parametrize(
    ("own", "path"),
    [
        ({"tests": {"argv": ["true"]}}, "tests"),
        ({"setup": {"command": "make"}}, "setup"),
        ({"setup": {"argv": ["make"], "netwrk": True}}, "setup.netwrk"),
        ({"env": {"EVALCTL_WORKSPACE": "/"}}, "env.EVALCTL_WORKSPACE"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(cli, own, path):
    write_suite(cli, case(exit_code=0) | own)
    assert [each["path"] for each in cli("validate", "s", "--json").error["problems"]] == [path]


@pytest.mark.parametrize("own", [{"setup": "prose"}, {"env": "prod"}, {"review": "done"}, {"tests": ["a"]}])
def test_a_suite_that_used_such_a_name_for_itself_still_runs_and_is_told(cli, own):
    assert play(cli, case(exit_code=0) | own).exit == 0
    assert "evalctl ignores this" in warnings(cli)[0]


@pytest.mark.parametrize(
    ("own", "settings", "said"),
    [
        ({"FAIL_TO_PASS": ["t"]}, {}, 'Did you mean "fail_to_pass"?'),
        ({"difficulty": 3}, {}, '"difficulty", so it changes no grade'),
        ({"network": False}, {}, 'It goes in "sandbox"'),
        ({}, {"network": False}, 'It goes in "sandbox"'),
        ({}, {"runner": {"memory": "1g"}}, '"memory", so it changes no grade'),
        ({}, {"scorers": [{"name": "exit-code", "weight": 2}]}, '"weight", so it changes no grade'),
        ({}, {"scorers": [{"name": "exit-code", "argv": ["x"]}]}, 'scorer does not read "argv"'),
        (
            {},
            {"scorers": [{"name": "exit-code"}, command_scorer("true", protect=["x"])]},
            'not read "protect"',
        ),
    ],
)
def test_a_key_that_does_nothing_is_a_warning(cli, own, settings, said):
    write_suite(cli, case(exit_code=0) | own, **settings)
    [warning] = warnings(cli)
    assert said in warning


def test_a_key_that_a_command_scorer_could_read_is_none(cli):
    write_suite(cli, case() | {"difficulty": 3}, scorers=[command_scorer("true", weight=2)], rubric="x")
    assert warnings(cli) == []
