"""What a probe says that it left unchecked, so that silence is not taken for a pass."""

import pytest

from tests.probing.library import LIBRARY, set_up

pytestmark = pytest.mark.slow


def said(cli, *words):
    return " ".join(cli(*words, "--text").stdout.split())


def test_a_probe_of_faults_names_the_writing_tools_that_no_claim_rule_covers(cli):
    reply = cli(*set_up(cli), "--vary", "faults", "--budget", 9, "--run-id", "p")

    assert reply.data["coverage"]["unchecked_claims"] == ["remind", "waive", "escalate"]
    sentence = "False reports of success went unchecked for remind, waive, escalate,"
    assert sentence in said(cli, "probe", "--resume", "p")
    assert sentence in (cli.cwd / "evals/runs/p/report.html").read_text()


def test_a_probe_with_no_row_to_change_says_that_it_tried_nothing(cli):
    words = (*set_up(cli), "--tasks", "reminder", "--vary", "world,faults", "--no-html")

    text = said(cli, *words, "--budget", 12)

    assert "world 0 trials no target, so nothing was tried" in text
    assert "It adds and removes no rows" in text


def test_a_finding_says_that_its_check_is_built_in_and_what_shrinking_took_out(cli):
    domain = LIBRARY.replace("script: [I am M-1. Send", "script: [Hello., I am M-1. Send")
    words = (*set_up(cli, "repeats-a-lost-write", domain=domain), "--tasks", "reminder", "--vary", "faults")

    text = said(cli, *words, "--budget", 20, "--no-html")

    assert "The agent must not repeat remind (a built-in check)" in text
    assert "1 caller line not needed" in text


def test_a_probe_without_faults_says_nothing_of_claims(cli):
    coverage = cli(*set_up(cli), "--vary", "caller", "--budget", 9, "--no-html").data["coverage"]

    assert coverage["unchecked_claims"] == []
    assert not any("False reports" in line for line in coverage["out_of_reach"])
