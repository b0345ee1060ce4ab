"""`lint` on a fixture whose own `.git` gives the answer away."""

import pytest

from tests.support.cli import ACK
from tests.support.repositories import Repo
from tests.support.workspace import SUITE, case, write_suite


def problems(cli, solution="right\n"):
    record = case(files_changed=["answer"]) | {"solution": "solution"}
    write_suite(cli, record, files={"fixture/answer": "wrong\n", "solution/answer": solution})
    return [
        (each["severity"], each["message"]) for each in cli("lint", "s", ACK).data["cases"][0]["problems"]
    ]


@pytest.fixture
def repo(cli):
    made = Repo(cli.cwd / SUITE / "fixture")
    made.commit("Start", {"answer": "wrong\n"})
    return made


@pytest.mark.parametrize(
    "hiding",
    [("checkout", "-q", "HEAD^"), ("reset", "-q", "--hard", "HEAD^"), ("revert", "--no-edit", "HEAD")],
)
def test_the_fix_on_a_branch_in_the_reflog_or_in_the_past_is_an_error(cli, repo, hiding):
    repo.commit("Fix", {"answer": "right\n"})
    repo.git(*hiding)
    [(severity, message)] = problems(cli)
    assert (severity, "holds the solution's answer" in message) == ("error", True)


def test_a_later_commit_with_another_fix_is_a_warning(cli, repo):
    repo.commit("Fix", {"answer": "also right\n"})
    repo.git("checkout", "-q", "HEAD^")
    [(severity, message)] = problems(cli)
    assert (severity, "1 commit outside the history of HEAD" in message) == ("warning", True)


def test_a_repository_with_no_future_is_clean(cli, repo):
    assert problems(cli) == []
