"""`import git`, on a small Node repository, and the review of what it writes."""

import json

import pytest

from evalctl.drafting.git.paths import role_of
from tests.support.cli import ACK
from tests.support.repositories import Repo
from tests.support.sandbox import require, settings
from tests.support.workspace import statuses

SUITE = "evals/suites/s"
NODE_TEST = """const test = require("node:test"), assert = require("node:assert"), lib = require("../lib.js");
test("%s", () => assert.strictEqual(%s));
"""


def records(cli):
    return [json.loads(line) for line in (cli.cwd / SUITE / "cases.jsonl").read_text().splitlines()]


def importing(cli, *flags, test="sh {tests}"):
    return cli("import", "git", "project", "-o", SUITE, "--test-argv", test, *flags)


@pytest.fixture
def repo(cli):
    made = Repo(cli.cwd / "project")
    made.commit("Start", {"lib.sh": "WORD=no\n", "README.md": "Hello\n"})
    changes = {
        "lib.sh": "WORD=yes\nfunction_of() { :; }\n",
        "README.md": "Yes\n",
        "more.py": "def shout(): ...\n",
    }
    test = {"tests/test_word.sh": ". ./lib.sh; test $WORD = yes # shout\n"}
    made.fix = made.commit("Say yes\n\nSigned-off-by: A <a@example.test>", changes | test)
    return made


def test_a_node_repository_gives_the_commits_that_prove_something(cli):
    require("node")
    repo, add = Repo(cli.cwd / "project"), "exports.add = (a, b) => a %s b;\n"
    start = repo.commit("Start", {"lib.js": add % "-"})
    fix = repo.commit(
        "Add, and do not subtract",
        {"lib.js": add % "+", "test/add.test.js": NODE_TEST % ("adds", "lib.add(1, 2), 3")},
    )
    repo.commit("Describe it", {"README.md": "Adds.\n"})
    repo.commit("Test zero", {"test/zero.test.js": NODE_TEST % ("zero", "lib.add(0, 0), 0")})
    repo.commit("Tidy", {"lib.js": add % " + ", "test/one.test.js": NODE_TEST % ("one", "lib.add(1, 0), 1")})
    repo.commit("Break", {"lib.js": add % "*", "test/two.test.js": NODE_TEST % ("two", "lib.add(1, 1), 2")})
    data = importing(cli, ACK, test="node --test {tests}").data
    assert {each["title"]: each["reason"] for each in data["left_out"]} == {
        "Start": "no_parent",
        "Describe it": "no_tests",
        "Test zero": "no_code",
        "Tidy": "passes_before",
        "Break": "fails_after",
    }
    [record] = records(cli)
    assert (record["id"], record["workspace"]) == (fix[:10], {"repo": "../../../project", "commit": start})
    assert cli("lint", "s", ACK).data["summary"]["errors"] == 0
    for sign, exit in (("+", 0), ("*", 6)):
        cli.write("agent.sh", f"echo '{(add % sign).strip()}' > lib.js")
        assert cli("run", "s", "--runner-argv", "sh agent.sh", "--fail-on-fail", ACK).exit == exit


def test_the_patches_hold_tests_and_code_and_the_repository_is_left_alone(cli, repo):
    importing(cli, ACK, "--env", "TZ=UTC", "--setup", "touch ready")
    [record] = records(cli)
    hidden, solution = ((cli.cwd / SUITE / record[key]).read_text() for key in ("hidden", "solution"))
    named = [
        [line[6:] for line in patch.splitlines() if line.startswith("+++ b/")] for patch in (hidden, solution)
    ]
    assert named == [["tests/test_word.sh"], ["lib.sh", "more.py"]]
    assert (record["task"], record["env"], record["setup"]["command"]) == (
        "Say yes",
        {"TZ": "UTC"},
        "touch ready",
    )
    assert repo.git("status", "--porcelain") == ""


def test_a_packages_testing_module_is_part_of_the_fix_and_not_given_with_the_tests(cli, repo):
    test = {"tests/test_more.sh": "test -f pkg/testing/fakes.py && test -f pkg/real.py\n"}
    repo.commit("Add a fake", test | {"pkg/testing/fakes.py": "", "pkg/real.py": ""})
    importing(cli, ACK, "--last", "1")
    for made, exit in (("pkg/real.py", 6), ("pkg/real.py pkg/testing/fakes.py", 0)):
        agent = f"sh -c 'mkdir -p pkg/testing; touch {made}'"
        assert cli("run", "s", "--runner-argv", agent, "--fail-on-fail", ACK).exit == exit


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("pkg/api_spec.py", "code"),
        ("pkg/spec/load.py", "code"),
        ("pkg/testing/test_fakes.py", "test"),
        ("tests/spec/helper.py", "test"),
        ("tests/test_spec.py", "test"),
        ("testing/python/collect.py", "test"),
        ("spec/models/user_spec.rb", "test"),
    ],
)
def test_a_python_module_named_spec_is_code(path, role):
    assert role_of(path) == role


def test_a_task_awaits_review_and_accepting_it_changes_no_hash(cli, repo):
    importing(cli, ACK)
    assert cli("validate", "s", "--strict").exit == 6
    before = cli("run", "s", "--runner-argv", "true", "--run-id", "before", ACK)
    assert "W_REVIEW_PENDING" in [each["code"] for each in before.envelope["warnings"]]
    [item] = cli("review", "s").data["pending"]
    assert item["notes"][1].endswith("does not give: shout.")
    assert cli("review", "s", "--accept", "all").error["code"] == "E_CASE_INVALID"
    assert [cli("review", "s", "--accept", item["ref"]).data["changed"] for _ in range(2)] == [True, False]
    assert cli("validate", "s", "--strict").exit == 0
    assert cli("regrade", "before", "--run-id", "after", ACK).exit == 0
    stored = [
        json.loads((cli.cwd / f"evals/runs/{id}/results.json").read_text()) for id in ("before", "after")
    ]
    assert len({(each["cases"][0]["inputs"], each["cases"][0]["grading"]) for each in stored}) == 1


def test_a_merge_that_is_named_stands_for_its_branch(cli, repo):
    repo.git("checkout", "-q", "-b", "trunk", "HEAD^")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the word", "main")
    assert [each["title"] for each in importing(cli, ACK, "--commit", "HEAD").data["cases"]] == [
        "Merge the word"
    ]


def test_no_case_is_exit_6_and_no_suite(cli, repo):
    reply = importing(cli, ACK, "--last", "1", test="no-such-program")
    assert (reply.exit, reply.data["left_out_counts"]) == (6, {"cannot_run": 1})
    assert not (cli.cwd / SUITE).exists()


def test_it_needs_the_acknowledgment_and_replaces_a_suite_only_by_force(cli, repo):
    assert importing(cli, test=f"touch {cli.cwd}/ran").error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert not (cli.cwd / "ran").exists()
    importing(cli, ACK)
    assert importing(cli, ACK).error["code"] == "E_RUN_CONFLICT"
    assert importing(cli, ACK, "--force").data["replaced"]
    assert importing(cli, ACK, "--force", "-o", "project").error["code"] == "E_RUN_CONFLICT"


@pytest.mark.parametrize(
    "flags", [("--commit", "nope"), ("--last", "0"), ("--env", "TZ"), ("--test-argv", "'")]
)
def test_a_bad_value_names_its_flag(cli, repo, flags):
    assert importing(cli, ACK, *flags).error["message"].startswith(flags[0])


@pytest.mark.parametrize("test", ["{tests}", "TZ=UTC sh {tests}", "true && sh {tests}", "sh -c 'sh {tests}'"])
def test_a_test_command_that_needs_a_shell_is_refused_before_anything_runs(cli, repo, test):
    assert importing(cli, ACK, test=test).error["flag"] == "--test-argv"


def test_the_semicolon_that_ends_a_find_command_needs_no_shell(cli, repo):
    test = r"find {tests} ( -exec sh {} \; -o -exec false {} + )"
    assert importing(cli, ACK, test=f"{test} ; true").error["flag"] == "--test-argv"
    assert importing(cli, ACK, test=test).data["case_count"] == 1


def test_a_shell_gets_the_test_files_as_its_arguments(cli, repo):
    assert importing(cli, ACK, test="""sh -c 'true && sh "$@"' sh {tests}""").data["case_count"] == 1


def test_a_container_is_refused_with_a_remedy_that_needs_no_suite(cli, repo):
    assert "--sandbox bubblewrap" in importing(cli, "--sandbox", "container").error["hint"]


def test_with_no_agent_named_no_trial_is_graded(cli, repo):
    importing(cli, ACK)
    assert cli("run", "s", "--run-id", "r", "--fail-on-fail", ACK).exit != 0
    assert statuses(cli) == {repo.fix[:10]: "error"}
    assert "Name your agent" in cli("show", "r", repo.fix[:10], "--text").stdout


@pytest.mark.parametrize(("flags", "is_needed"), [((), False), (("--setup", "true"), True)])
def test_in_a_sandbox_the_acknowledgment_is_advised_only_if_lint_needs_it(cli, repo, flags, is_needed):
    settings("bubblewrap")
    lint = importing(cli, "--sandbox", "bubblewrap", *flags).envelope["commands"][-1]
    assert (ACK in lint["rationale"]) is is_needed
    assert cli.paste(lint["command"]).exit == (2 if is_needed else 0)
