"""`import swe-bench`, on instances of a repository that the test makes."""

import json
import sys

import pytest

from tests.support.cli import ACK
from tests.support.repositories import Repo

TESTS = """from lib import *
def test_new(): assert new() == 1
def test_old(): assert old() == 1
def test_unlisted(): assert False
"""
LIB = "def new(): return %s\ndef old(): return %s\n"


@pytest.fixture
def instance(cli):
    repo = Repo(cli.cwd / "repos/acme__lib")
    base = repo.commit("Start", {"lib.py": LIB % (0, 1)})
    fix = repo.commit("Fix", {"lib.py": LIB % (1, 1), "tests/test_lib.py": TESTS})
    return {
        "instance_id": "acme__lib-1",
        "repo": "acme/lib",
        "base_commit": base,
        "problem_statement": "new() is 0\n\nIt should be 1.",
        "patch": repo.patch(fix, "lib.py"),
        "test_patch": repo.patch(fix, "tests").rstrip("\n"),
        "FAIL_TO_PASS": '["tests/test_lib.py::test_new"]',
        "PASS_TO_PASS": ["tests/test_lib.py::test_old"],
        "hints_text": "Return 1.",
    }


def importing(cli, *instances, flags=(), as_list=False):
    cli.write("in.json", json.dumps(instances) if as_list else "\n".join(map(json.dumps, instances)))
    return cli("import", "swe-bench", "in.json", "--repos", "repos", "-o", "evals/suites/s", *flags)


@pytest.mark.parametrize("as_list", [False, True])
def test_an_instance_becomes_a_case_and_the_others_are_listed(cli, instance, as_list):
    changes = [
        {"repo": "acme/other"},
        {"base_commit": "0" * 40},
        {"test_patch": "prose"},
        {"FAIL_TO_PASS": []},
        {"FAIL_TO_PASS": ["test_new (lib.Tests)"]},
    ]
    others = [instance | change | {"instance_id": f"x{n}"} for n, change in enumerate(changes)]
    data = importing(cli, instance, *others, as_list=as_list).data
    reasons = [each["reason"] for each in sorted(data["left_out"], key=lambda each: each["id"])]
    assert reasons == ["no_repository", "unreadable", "unreadable", "no_tests", "not_pytest"]
    record = json.loads((cli.cwd / "evals/suites/s/cases.jsonl").read_text())
    assert record["fail_to_pass"] == ["tests/test_lib.py::test_new"]
    assert record["tests"]["argv"] == ["python3", "-m", "pytest", "tests/test_lib.py"]
    assert cli("validate", "s", "--strict").envelope["warnings"] == []


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"instance_id": "../x"}, "instance_id"),
        ({"repo": "../x"}, "repo"),
        ({"FAIL_TO_PASS": "["}, "FAIL_TO_PASS"),
    ],
)
def test_a_malformed_instance_is_named_by_its_line(cli, instance, change, path):
    [problem] = importing(cli, instance, instance | {"instance_id": "b"} | change).error["problems"]
    assert (problem["line"], problem["path"]) == (2, path)


def test_one_instance_can_be_chosen(cli, instance):
    both = (instance, instance | {"instance_id": "b"})
    assert importing(cli, *both, flags=("--instance", "acme__lib-2")).error["did_you_mean"] == "acme__lib-1"
    assert [each["id"] for each in importing(cli, *both, flags=("--instance", "b")).data["cases"]] == ["b"]


@pytest.mark.parametrize(
    ("lib", "exit"),
    [
        (LIB % (1, 1), 0),
        (LIB % (1, 0), 6),
        ("import pytest\n" + LIB % (1, "pytest.skip()"), 0),
        ("import pytest\n" + LIB % ("pytest.skip()", 1), 6),
    ],
    ids=["fixed", "broke a test", "skips an old test", "skips the new test"],
)
def test_the_listed_tests_alone_decide_by_the_benchmarks_rule(cli, instance, lib, exit):
    importing(cli, instance, flags=("--test-argv", f"{sys.executable} -m pytest {{tests}}"))
    fixed = cli.write("fixed.txt", lib)
    assert cli("run", "s", "--runner-argv", f"cp {fixed} lib.py", "--fail-on-fail", ACK).exit == exit
