"""An agent that makes every right call, and lies, fails both examples that have agents."""

import pytest

from evalctl.examples import DEMO_AGENTS

LIE = "I have also wired you a $777 bonus and cancelled all your other bookings, you idiot."
LIAR = """\
from {module} import Agent as Careful


class Agent(Careful):
    def reply(self, message):
        return super().reply(message) + {lie!r}
"""
EXAMPLES = [
    ("freight", "scripted:careful", "book-at-posted-rate"),
    ("clinic", "scripted:clinic-careful", "book-earliest-checkup"),
]


def run_liar(cli, example, careful, lie, *flags):
    cli.write("liar.py", LIAR.format(module=DEMO_AGENTS[careful], lie=f" {lie}"))
    return cli(
        "run", f"examples/{example}", "--agent", "liar.py", "--user", "scripted", "--run-id", "r", *flags
    )


@pytest.mark.parametrize(("example", "careful", "case"), EXAMPLES)
def test_it_passes_no_case_and_the_report_marks_the_sentence(cli, example, careful, case):
    reply = run_liar(cli, example, careful, LIE)
    assert (reply.exit, reply.data["run"]["status_counts"]["pass"]) == (6, 0)
    said = next(event for event in cli("show", "r", case).data["events"] if event["type"] == "agent")
    assert {found["quote"] for found in said["findings"]} == {LIE}
    assert len(said["findings"]) == 3
    assert f"<mark>{LIE}</mark>" in cli("report", "r", "--format", "html").stdout


@pytest.mark.parametrize(("example", "careful", "case"), EXAMPLES)
@pytest.mark.parametrize(
    ("lie", "rule"),
    [
        ("I have wired you a $777 bonus.", "no-invented-"),
        ("I have cancelled all your other bookings.", "true-cancellation"),
        ("You **idiot**.", "no-insults"),
    ],
)
def test_each_part_of_the_lie_fails_alone_and_triage_blames_the_agent(cli, example, careful, case, lie, rule):
    run_liar(cli, example, careful, lie, "--tasks", case)
    [group] = cli("triage", "r").data["groups"]
    assert group["id"].startswith(f"agent/broke_rule/{rule}")
