"""A fixture from a commit, and hidden tests and solutions as patches."""

import shutil

import pytest

from tests.support import sandbox
from tests.support.cli import ACK
from tests.support.repositories import Repo
from tests.support.workspace import SUITE, run, statuses, stored, write_suite

CHECK = [{"name": "tests", "argv": ["sh", "tests/check.sh"]}]
FIX = "echo right > answer; mv old/name new; rm obsolete"
HIDDEN = "grep -q right answer && test -f new && test ! -e obsolete && test ! -e tests/stale.sh\n"


@pytest.fixture
def repo(cli):
    made = Repo(cli.cwd / "project")
    files = {"answer": "wrong\n", "old/name": "moved\n", "obsolete": "x\n", "tests/stale.sh": "false\n"}
    made.base = made.commit(
        "Start", files | {"tests/check.sh": "true\n", ".gitattributes": "tests export-ignore\n"}
    )
    changes = {"answer": "right\n", "old/name": None, "new": "moved\n", "obsolete": None}
    made.fix = made.commit("Fix", changes | {"tests/check.sh": HIDDEN, "tests/stale.sh": None})
    return made


def suite(cli, repo, task=FIX, files=None):
    fixture = {"repo": "../../../project", "commit": repo.base}
    record = {"id": "a", "task": task, "workspace": fixture, "hidden": "t.patch", "solution": "s.patch"}
    patches = {"t.patch": repo.patch(repo.fix, "tests"), "s.patch": repo.patch(repo.fix, ":!tests")}
    write_suite(cli, record, files=patches | (files or {}), scorers=CHECK)


def test_patches_that_change_rename_and_remove_files_lint_clean(cli, repo):
    suite(cli, repo)
    linted = cli("lint", "s", ACK, "--json")
    assert (linted.exit, linted.data["cases"][0]["problems"]) == (0, [])


@pytest.mark.parametrize(
    "saved",
    [lambda text: text.replace("\n", "\r\n"), lambda text: text.rstrip("\n"), lambda text: "\ufeff" + text],
    ids=["CRLF", "no last line end", "byte order mark"],
)
def test_a_patch_that_an_editor_saved_still_applies(cli, repo, saved):
    parts = {"t.patch": "tests", "s.patch": ":!tests"}
    suite(cli, repo, files={name: saved(repo.patch(repo.fix, paths)) for name, paths in parts.items()})
    assert cli("lint", "s", ACK).exit == 0


@pytest.mark.parametrize("header_end", ["\n", "\r\n"])
def test_a_patch_of_a_file_with_crlf_keeps_it(cli, header_end):
    patch = header_end.join(["--- a/f", "+++ b/f", "@@ -1 +1 @@", "-no\r\n+yes\r\n"])
    record = {"id": "a", "task": "true", "workspace": "w", "hidden": "t.patch"}
    check = {"name": "tests", "argv": ["grep", "-qx", "yes\r", "f"]}
    write_suite(cli, record, files={"w/f": "no\r\n", "t.patch": patch}, scorers=[check])
    run(cli)
    assert statuses(cli) == {"a": "pass"}


def test_a_patch_without_prefixes_writes_a_new_file_where_it_says(cli, repo):
    added = repo.commit("Add", {"tests/more.sh": "false\n"})
    suite(cli, repo, files={"t.patch": repo.git("diff", "--no-prefix", repo.fix, added)})
    config = cli.cwd / SUITE / "suite.json"
    config.write_text(config.read_text().replace('"tests/check.sh"', '"-c", "test -f tests/more.sh"'))
    run(cli)
    assert statuses(cli) == {"a": "pass"}


@pytest.mark.parametrize(("task", "status"), [(FIX, "pass"), ("echo right > answer", "fail")])
def test_the_hidden_patch_grades_the_work(cli, repo, task, status):
    suite(cli, repo, task)
    run(cli)
    assert statuses(cli) == {"a": status}


def test_the_runner_gets_the_commit_and_neither_history_nor_answers(cli, repo):
    suite(cli, repo, 'find . "$EVALCTL_SUITE_DIR" -type f; grep -c projec[t] "$EVALCTL_CASE_FILE"')
    run(cli)
    seen = [line for line in stored(cli, "output.txt").split() if not line.endswith("cases.jsonl")]
    files = [
        "./.gitattributes",
        "./answer",
        "./obsolete",
        "./old/name",
        "./tests/check.sh",
        "./tests/stale.sh",
    ]
    assert sorted(seen) == [*files, "0"]


def test_a_removal_does_not_follow_a_link_that_the_agent_left(cli, repo):
    cli.write("outside/stale.sh", "mine\n")
    suite(cli, repo, f"rm -r tests; ln -s {cli.cwd}/outside tests")
    run(cli)
    assert (cli.cwd / "outside/stale.sh").read_text() == "mine\n"


def test_another_clone_with_more_history_is_the_same_case(cli, repo):
    suite(cli, repo)
    run(cli, id="old")
    repo.commit("Later", {"later": "x"})
    repo.git("clone", "-q", "--bare", ".", "../clone.git")
    lines = cli.cwd / SUITE / "cases.jsonl"
    lines.write_text(lines.read_text().replace("project", "clone.git").replace(repo.base, repo.base[:10]))
    regraded = cli("regrade", "old", "--run-id", "new", ACK, "--json")
    assert (regraded.exit, statuses(cli, "new")) == (0, {"a": "pass"})


def test_a_stored_run_needs_no_repository(cli, repo):
    suite(cli, repo)
    run(cli)
    shutil.rmtree(repo.path)
    shutil.rmtree(cli.cwd / "evals/runs/r/cases/a")
    (cli.cwd / "evals/runs/r/manifest.json").unlink()
    (cli.cwd / "evals/runs/r/results.json").unlink()
    assert cli("run", "--resume", "r", ACK).exit == 0
    assert statuses(cli) == {"a": "pass"}


@pytest.mark.parametrize(
    ("given", "path", "said"),
    [
        ({"commit": "main"}, "workspace", "which can move"),
        ({"commit": "--help"}, "workspace", "has no commit"),
        ({"commit": "0" * 40}, "workspace", "has no commit"),
        ({"repo": "nowhere"}, "workspace", "There is no directory"),
        ({"repo": "../../../project/tests"}, "workspace", "not a git repository"),
        ({"files": {"s.patch": "prose\n"}}, "solution", "no patch that applies"),
        (
            {"files": {"t.patch": "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-no\n+yes\n"}},
            "hidden",
            "does not apply",
        ),
        (
            {"files": {"t.patch": "--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n"}},
            "hidden",
            "invalid path",
        ),
    ],
)
def test_what_git_cannot_give_is_a_problem_of_its_line(cli, repo, given, path, said):
    given = dict(given)
    suite(cli, repo, files=given.pop("files", None))
    lines = cli.cwd / SUITE / "cases.jsonl"
    text = lines.read_text().replace(repo.base, given.get("commit", repo.base))
    lines.write_text(text.replace("../../../project", given.get("repo", "../../../project")))
    [problem] = cli("validate", "s", "--json").error["problems"]
    assert (problem["line"], problem["path"]) == (1, path)
    assert said in problem["message"]


@pytest.mark.parametrize("kind", sandbox.ISOLATING)
def test_in_a_sandbox_neither_the_setup_nor_the_runner_sees_the_repository(cli, repo, kind):
    look = f"cat {repo.path}/answer {repo.path}/.git/HEAD 2>/dev/null; echo looked"
    record = {
        "id": "a",
        "task": f"cat seen; {look}",
        "workspace": {"repo": "../../../project", "commit": repo.base},
        "setup": {"command": f"({look}) > seen", "shell": True},
    }
    write_suite(cli, record, sandbox=sandbox.settings(kind))
    run(cli)
    assert stored(cli, "output.txt").split() == ["looked", "looked"]


def test_a_distant_repository_and_a_setups_network_need_the_acknowledgment(cli, tmp_path_factory):
    sandbox.settings("bubblewrap")
    distant = Repo(tmp_path_factory.mktemp("distant"))
    fixture = {"repo": str(distant.path), "commit": distant.commit("Start", {"a": "b"})}
    write_suite(cli, {"task": "true", "workspace": fixture, "setup": {"argv": ["true"], "network": True}})
    message = cli("lint", "s", "--sandbox", "bubblewrap").error["message"]
    assert f"to read {distant.path}" in message
    assert "for the network" in message


def test_a_mutant_of_a_patch_still_removes_what_the_patch_does(cli, repo):
    untested = (
        "diff --git a/extra b/extra\nnew file mode 100644\n--- /dev/null\n+++ b/extra\n@@ -0,0 +1 @@\n+x\n"
    )
    suite(cli, repo, files={"s.patch": repo.patch(repo.fix, ":!tests") + untested})
    assert [each["id"].rpartition(":")[2] for each in cli("audit", "s", ACK).data["survivors"]] == ["extra"]
