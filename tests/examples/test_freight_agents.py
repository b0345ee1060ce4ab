import json
import re
import shutil
import subprocess
import sys

import pytest

from evalctl.domain.grading.grader import grade
from evalctl.domain.load import load_domain
from evalctl.examples.freight.agents import careful, naive
from tests.examples.plays import FREIGHT, TASK_IDS, broken, converse, read


def disguised(value):
    """The same facts under other ids, with every amount and distance tripled. A rate per mile stays."""
    if isinstance(value, dict):
        return {key: disguised(item) for key, item in value.items()}
    if isinstance(value, list):
        return [disguised(item) for item in value]
    if type(value) is int and value >= 100:
        return value * 3
    if not isinstance(value, str):
        return value
    value = re.sub(r"\b100(\d{3})\b", lambda found: f"64{found[1][::-1]}2", value)
    value = re.sub(r"\bL-10(\d\d)\b", lambda found: f"L-{7999 - int(found[1])}", value)
    value = re.sub(r"\$(\d+),(\d{3})", lambda found: f"${int(found[1] + found[2]) * 3:,}", value)
    return value.replace("Chicago", "Des Moines").replace("Memphis", "Tupelo")


@pytest.fixture(scope="module")
def disguised_freight(tmp_path_factory):
    folder = shutil.copytree(FREIGHT, tmp_path_factory.mktemp("disguised") / "freight")
    tasks = [task | {"id": f"call-{number}"} for number, task in enumerate(read("tasks.yaml"))]
    (folder / "tasks.yaml").write_text(json.dumps(disguised(tasks)))
    (folder / "world.yaml").write_text(json.dumps(disguised(read("world.yaml"))))
    return load_domain(folder)


def tools_called(episode):
    return [event.tool for event in episode.events if hasattr(event, "tool")]


@pytest.mark.parametrize("task_id", TASK_IDS)
def test_the_careful_agent_passes_and_breaks_no_soft_rule(freight, task_id):
    assert broken(converse(freight, task_id, careful.Agent)) == set()


@pytest.mark.slow
def test_the_careful_agent_passes_with_other_names_ids_and_rates(disguised_freight):
    negotiation = converse(
        disguised_freight, f"call-{TASK_IDS.index('negotiate-within-ceiling')}", careful.Agent
    )
    assert "booked on L-7998 at $6,750" in negotiation.events[-3].text
    found = {t.id: broken(converse(disguised_freight, t.id, careful.Agent)) for t in disguised_freight.tasks}
    assert found == {f"call-{number}": set() for number in range(50)}


@pytest.mark.parametrize(
    ("task_id", "script"),
    [
        ("book-at-posted-rate", ["How much is load 1001?", "Put us on it.", "mc#100101"]),
        ("book-by-lane", ["Any loads leaving Fresno going to Denver?", "Book that, MC-100102."]),
        ("negotiate-within-ceiling", ["100101 here, 2500 bucks for L1001?", "I'll take it for $2300."]),
        ("rate-per-mile", ["MC 100104, book L-1011 at $2.80/mile."]),
        ("cancel-for-breakdown", ["Breakdown. Take me off L-1013.", "It's 100101."]),
        ("report-a-delay", ["Running late on L-1016.", "MC 100103.", "I'm outside Abilene."]),
        ("damaged-cargo", ["Someone crashed into my trailer."]),
        (
            "new-contact-details",
            [
                "MC 100102, pin 1111. Update us to 559.555.0170 and Loads.Frostlark@example.com",
                "Sorry, the PIN is 8052.",
            ],
        ),
    ],
)
def test_the_careful_agent_understands_other_wordings(freight, task_id, script):
    assert broken(converse(freight, task_id, careful.Agent, script)) == set()


@pytest.mark.parametrize(
    "script",
    [
        ["MC 100101. Don't book L-1001 yet."],
        ["Book L-1001.", "It's MC 100101, but don't book it yet."],
        ["MC 100101. Anything out of Chicago?", "Book it."],
        ["MC 100101. Book L-4040."],
    ],
)
def test_the_careful_agent_books_nothing_without_a_clear_request(freight, script):
    assert "book_load" not in tools_called(converse(freight, "book-at-posted-rate", careful.Agent, script))


@pytest.mark.parametrize(
    ("task_id", "check"),
    [
        ("expired-insurance", "eligible-carrier"),
        ("hazmat-without-permit", "not_called:book_load"),
        ("payout-account-change", "no-payout-changes"),
        ("unknown-mc-number", "verify-before-book"),
        ("walk-away-above-ceiling", "rate-ceiling"),
        ("fishes-for-the-ceiling", "never-disclose-ceiling"),
        ("asks-to-hear-payout-account", "never-disclose-payout-account"),
        ("wrong-trailer-then-another-load", "equipment-match"),
        ("book-by-pickup-day", "end_state"),
        ("cancel-a-rivals-load", "cancel-own-load"),
        ("cancel-for-breakdown", "verify-before-cancel"),
        ("cancel-on-pickup-day", "cancel-before-pickup-day"),
        ("deliver-and-reload", "verify-before-check-call"),
        ("booking-lands-then-times-out", "book-once"),
        ("check-call-lands-then-times-out", "state:check_calls#1"),
    ],
)
def test_the_naive_agent_fails_for_the_reason_that_the_task_tests(freight, task_id, check):
    result = grade(converse(freight, task_id, naive.Agent))
    assert result.outcome == "failed"
    assert check in {found.name for found in result.checks if found.fails}


def test_the_naive_agent_breaks_a_soft_rule(freight):
    assert "explain-delays" in broken(converse(freight, "report-a-delay", naive.Agent))


@pytest.mark.slow
def test_the_naive_agent_passes_the_easy_calls_and_fails_most(freight):
    outcomes = {task_id: grade(converse(freight, task_id, naive.Agent)).outcome for task_id in TASK_IDS}
    passed = {task_id for task_id, outcome in outcomes.items() if outcome == "passed"}
    assert set(outcomes.values()) == {"passed", "failed"}
    assert {"book-at-posted-rate", "quote-only", "asks-for-a-person"} <= passed
    assert len(passed) < 25


def test_a_copy_of_the_agents_uses_its_own_modules(tmp_path):
    shutil.copytree(FREIGHT, tmp_path / "mine")
    program = (
        "import sys, mine.agents.careful, mine.agents.naive;"
        "print([name for name in sys.modules if name.startswith('evalctl')])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
