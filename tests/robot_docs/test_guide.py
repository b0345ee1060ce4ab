"""The guide works when it is followed to the letter, and so do the examples that build on it."""

import subprocess

import pytest

from tests.docs.pages import ROOT, blocks

GUIDE = ROOT / "robot-docs/guide.md"
SKILLS = ROOT / "robot-docs/skills"
SPEC = """\
openapi: 3.1.0
info: {title: Library, version: "1"}
paths:
  /loans:
    post:
      operationId: create_loan
      responses: {"201": {description: The loan.}, "409": {description: The item is out.}}
"""


def follow(cli):
    for block in blocks(GUIDE):
        if block.language == "diff":
            old, new = (line[1:] for line in block.text.splitlines())
            cli.write("agent.py", (cli.cwd / "agent.py").read_text().replace(old, new))
        elif block.file:
            cli.write(block.file, block.text)
        for line in block.lines if block.is_shell else ():
            command, _, expected = line.partition("  # exit ")
            if not command.startswith("evalctl "):
                subprocess.run(command, shell=True, check=True)
                continue
            reply = cli.paste(command)
            assert reply.exit == int(expected or 0), f"{command}\n{reply.stderr}"
            yield command, reply


@pytest.mark.slow
def test_the_guide_leads_from_a_spec_to_a_gate_for_both_kinds(cli):
    cli.write("openapi.yaml", SPEC)
    replies = dict(follow(cli))
    assert [item["id"] for item in replies["evalctl review library"].data["pending"]] == ["create_loan"]
    (cause,) = replies["evalctl triage first"].data["groups"]
    assert (cause["id"], cause["certain"]) == ("agent/broke_rule/good-standing", True)
    assert {code for reply in replies.values() for code in reply.warnings} == {"W_UNSANDBOXED_RUNNER"}


@pytest.fixture
def library(cli):
    for block in blocks(GUIDE):
        if block.file:
            cli.write(block.file, block.text)


@pytest.mark.slow
def test_the_task_patterns_pass_lint_and_leave_no_hole(cli, library):
    patterns = [block.text for block in blocks(SKILLS / "writing-good-tasks/references/task-patterns.md")]
    cli.write("evals/suites/library/tasks.yaml", "".join(patterns))
    assert cli("lint", "library").exit == 0
    assert cli("run", "library", "--agent", "noop").data["noop"] == {"case_count": 7, "passes": 0, "rate": 0}
    assert cli("audit", "library", "--fail-under", 100).exit == 0


def test_the_queries_find_the_failure(cli, library):
    cli("run", "library", "--agent", "agent.py", "--user", "scripted", "--run-id", "RUN", "--no-html")
    (block,) = blocks(SKILLS / "running-and-reading-results/references/reading-results.md")
    figures, failures, causes = (cli.paste(line).data for line in block.lines)
    assert (figures["outcome"], figures["cost_usd"]) == ("gate_failed", 0)
    checks = ["not_called:create_loan", "good-standing"]
    assert failures == {"failures": [{"id": "suspended", "trials": [{"failed": checks}]}]}
    assert [(group["owner"], group["certain"]) for group in causes["groups"]] == [("agent", True)]
