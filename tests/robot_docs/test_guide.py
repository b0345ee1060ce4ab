"""The guide works when it is followed to the letter, and so do the examples that build on it."""

import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.generated import ROOT

SPEC = """\
openapi: 3.1.0
info: {title: Library, version: "1"}
paths:
  /loans:
    post:
      operationId: create_loan
      responses: {"201": {description: The loan.}, "409": {description: The item is out.}}
"""


def fences(name):
    """Each fenced block's language and text, with the file that the paragraph before it names last."""
    tokens = MarkdownIt().parse((ROOT / "robot-docs" / name).read_text(encoding="utf-8"))
    for index, token in enumerate(tokens):
        if token.type == "fence":
            named = re.search(r"(?:Save this as|Change this in) `(.+)`:$", tokens[index - 2].content)
            yield token.info, token.content, named and named[1]


def follow(cli, steps):
    for language, text, file in steps:
        if language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            cli.write(file, (cli.cwd / file).read_text().replace(old, new))
        elif file:
            cli.write(file, text)
        for line in text.splitlines() if language == "sh" else ():
            command, _, expected = line.partition("  # exit ")
            if not command.startswith("evalctl "):
                subprocess.run(command, shell=True, check=True)
                continue
            reply = cli.paste(command)
            assert reply.exit == int(expected or 0), f"{command}\n{reply.stderr}"
            yield command, reply


def test_the_guide_leads_from_a_spec_to_a_gate_for_both_kinds(cli):
    cli.write("openapi.yaml", SPEC)
    replies = dict(follow(cli, fences("guide.md")))
    assert [item["id"] for item in replies["evalctl review library"].data["pending"]] == ["create_loan"]
    (cause,) = replies["evalctl triage first"].data["groups"]
    assert (cause["id"], cause["certain"]) == ("agent/broke_rule/good-standing", True)
    assert {code for reply in replies.values() for code in reply.warnings} == {"W_UNSANDBOXED_RUNNER"}


@pytest.fixture
def library(cli):
    for language, text, file in fences("guide.md"):
        if file and language != "diff":
            cli.write(file, text)


def test_the_task_patterns_pass_lint_and_leave_no_hole(cli, library):
    patterns = [text for _, text, _ in fences("skills/writing-good-tasks/references/task-patterns.md")]
    cli.write("evals/suites/library/tasks.yaml", "".join(patterns))
    assert cli("lint", "library").exit == 0
    assert cli("run", "library", "--agent", "noop").data["noop"] == {"cases": 7, "passes": 0, "rate": 0}
    assert cli("audit", "library", "--fail-under", 100).exit == 0


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed.")
def test_the_queries_find_the_failure(cli, library):
    cli("run", "library", "--agent", "agent.py", "--user", "scripted", "--run-id", "RUN")
    ((_, script, _),) = fences("skills/running-and-reading-results/references/reading-results.md")
    printed = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=True).stdout
    assert ('"outcome": "gate_failed"' in printed, '"cost": 0' in printed) == (True, True)
    assert printed.splitlines()[-4:] == [
        "suspended\tfailed\t0\t1",
        "suspended\t0\tnot_called:create_loan\tgood-standing",
        "suspended",
        "agent\ttrue\t1\tThe agent broke good-standing: Lend only to a member in good standing.",
    ]
