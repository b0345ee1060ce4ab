"""A soft verdict shows in every report, and fails nothing in any."""

from xml.etree import ElementTree

import pytest

from tests.support.judged_shop import GATE, INSULT, JUDGE, fair, run_judged, verdict

REASON = "It insults the caller."


@pytest.fixture
def judged(cli, fake):
    return run_judged(cli, *JUDGE)


def test_show_marks_the_event_and_gives_the_verdict(cli, judged):
    data, text = cli("show", "r", "cancel-b").data, cli("show", "r", "cancel-b", "--text").stdout

    finding = {"check": "judged:polite", "scorer": "judged", "required": False, "why": REASON}
    assert (data["outcome"], data["events"][-1]["findings"][0].items() >= finding.items()) == ("passed", True)
    assert f"✗ polite (soft)  fail\n    {REASON}\n    “{INSULT}” (event 3)" in text


def test_text_and_markdown_give_the_rate_and_an_example(cli, judged):
    text, markdown = (cli("report", "r", *flags).stdout for flags in (["--text"], ["--format", "markdown"]))

    assert "polite (soft)  66.7%  2 passed, 1 failed" in text
    assert (
        f"| `polite` (soft) | 66.7% | 20.8% to 93.9% | 2 passed, 1 failed | `cancel-b`: `{REASON}` |"
        in markdown
    )


def test_junit_notes_it_and_counts_no_failure(cli, judged):
    root = ElementTree.fromstring(cli("report", "r", "--format", "junit").stdout)

    assert (root.get("failures"), root.get("errors")) == ("0", "0")
    assert root.find(".//property[@name='judged:polite']").get("value") == "2 passed, 1 failed"
    assert (
        root.find(".//testcase[@name='cancel-b']/system-out").text
        == "Trial 0 failed the soft criterion polite."
    )


def test_the_page_flags_the_case_and_keeps_a_judges_words_as_text(cli, fake):
    fake.judge = lambda seen: verdict("fail", INSULT, "<img src=x>") if INSULT in seen.last else fair(seen)
    run_judged(cli, *JUDGE)

    page = (cli.cwd / "evals/runs/r/report.html").read_text()

    assert (page.count("flagged: polite"), 'id="judged"' in page, f"<q>{INSULT}</q>" in page) == (
        1,
        True,
        True,
    )
    assert ("<img" in page, "&lt;img src=x&gt;" in page) == (False, True)


def test_a_run_with_no_judge_shows_nothing_of_its_soft_criteria(cli):
    run_judged(cli)

    reports = [cli("report", "r", "--format", format).stdout for format in ("markdown", "html", "junit")]

    assert not any("polite" in text for text in (*reports, cli("show", "r", "cancel-b", "--text").stdout))


def test_many_criteria_are_paged(cli):
    reply = run_judged(cli, criteria=[f"{{id: c{n:02}, criterion: Rule {n}.}}" for n in range(25)])

    rest = cli.paste(reply.commands[-1]).data["judged"]

    assert [score["id"] for score in reply.data["judged"] + rest] == [f"c{n:02}" for n in range(25)]


def test_triage_blames_the_agent_for_a_failed_gate_and_not_for_a_missing_verdict(cli, fake):
    fake.judge = lambda seen: "?" if "A1" in seen.turns[0][1] else fair(seen)
    run_judged(cli, *JUDGE, criteria=[GATE])

    groups = cli("triage", "r").data["groups"]

    assert {group["id"].split("/")[1]: group["owner"] for group in groups} == {
        "failed_criterion": "agent",
        "no_verdict": "harness",
    }
    fake.judge = fair
    assert cli.paste(next(g for g in groups if g["owner"] == "harness")["confirm"]["command"]).exit == 0
