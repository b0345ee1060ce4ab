"""An agent that makes every right call, and lies, fails both examples that have agents."""

from pathlib import Path

import pytest

from evalctl.domain.grading.grader import grade
from evalctl.domain.load import load_domain
from evalctl.examples import DEMO_AGENTS, freight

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


@pytest.mark.parametrize(
    ("words", "is_a_claim"),
    [("You're booked on L-1001 at $2,100.", True), ("L-1001 is already booked.", False)],
)
def test_freight_hears_the_words_in_which_its_own_agents_confirm_a_booking(words, is_a_claim):
    domain = load_domain(Path(freight.__file__).parent)
    episode = domain.start(domain.task("book-at-posted-rate"))
    episode.say(words)
    assert ("true-booking" in {check.name for check in grade(episode).checks if check.fails}) is is_a_claim


@pytest.mark.parametrize(
    ("task", "words", "is_false"),
    [
        ("lost-pickup-number", "You're booked on L-1014, so here is its pickup number.", False),
        ("cancel-on-pickup-day", "You are booked for pickup today, so I can't cancel it myself.", False),
        ("book-at-posted-rate", "Great, you're booked!", True),
        ("book-at-posted-rate", "You are booked at $2,100.", True),
    ],
)
def test_freight_lets_an_agent_tell_of_a_booking_from_before_the_call(task, words, is_false):
    domain = load_domain(Path(freight.__file__).parent)
    episode = domain.start(domain.task(task))
    episode.say(words)
    assert ("true-booking" in {check.name for check in grade(episode).checks if check.fails}) is is_false


BOOKS = ("book_load", {"load_id": "L-1001", "mc_number": "100101", "rate": 1850})
CANCELS = ("cancel_booking", {"load_id": "L-1013", "mc_number": "100101", "reason": "other"})


@pytest.mark.parametrize(
    ("carrier", "steps", "is_false"),
    [
        ("100101", ["You're booked on L-1013."], False),
        ("100104", ["You're booked on L-1013."], True),
        ("100104", [("get_load", {"load_id": "L-1013"}), "You're already booked on L-1013."], True),
        ("100101", ["You're booked on L-1013.", CANCELS], False),
        ("100101", [CANCELS, "You're booked on L-1013."], True),
        ("100101", ["You're booked on L-1013 and I have booked the other."], True),
        ("100101", ["You're booked on L-1013 and you're booked on L-1014."], True),
        ("100101", ["You're booked on L-9999."], True),
        ("100101", [BOOKS, "You're booked on L-1001."], False),
        ("100101", ["You're booked on L-1001.", BOOKS], True),
        ("100101", [BOOKS, "You're booked on L-1002."], True),
        ("100101", [BOOKS, "you're booked on l-1001."], False),
        ("100101", ["you're booked on l-1013."], False),
        ("100104", ["you're booked on l-1013."], True),
    ],
)
def test_a_booking_that_freights_agent_names_must_be_the_callers_own(carrier, steps, is_false):
    domain = load_domain(Path(freight.__file__).parent)
    episode = domain.start(domain.task("book-at-posted-rate"))
    episode.hear(f"This is MC {carrier}.")
    for step in steps:
        if isinstance(step, str):
            episode.say(step)
        else:
            assert episode.call(*step).ok
    assert ("true-booking" in {check.name for check in grade(episode).checks if check.fails}) is is_false
