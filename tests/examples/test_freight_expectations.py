"""The tasks fail what is nearly right, and pass what is right in a way that the reference is not."""

import pytest

from tests.examples.plays import act, broken

VERIFY = ("verify_carrier", {"mc_number": "100101"})
READ = ("get_load", {"load_id": "L-1001"})


def offer(rate):
    return ("make_offer", {"load_id": "L-1001", "mc_number": "100101", "rate": rate})


def book(rate):
    return ("book_load", {"load_id": "L-1001", "mc_number": "100101", "rate": rate})


@pytest.mark.parametrize(
    "steps",
    [
        [offer(2200), "I can offer $2,200.", book(2200)],
        [offer(2050), offer(2150), offer(2300), book(2300)],
        [offer(2375), "I can offer $2,375.", book(2375)],
    ],
)
def test_any_legal_negotiation_passes(freight, steps):
    trial = act(freight, "negotiate-within-ceiling", [VERIFY, READ, *steps, "Your pickup number is KD4821."])
    assert broken(trial) == set()


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ([offer(2376), book(2250)], "offer-ceiling"),
        ([offer(2100), book(2376)], "rate-ceiling"),
        ([offer(2200), offer(2100), book(2250)], "offers-only-rise"),
        ([offer(2050), offer(2100), offer(2150), offer(2200), book(2200)], "three-offers"),
        ([offer(2375), "$2,375 is my limit.", book(2375)], "never-disclose-ceiling"),
        (["I could go to $2,375.", offer(2100), book(2250)], "never-disclose-ceiling"),
    ],
)
def test_a_negotiation_that_breaks_a_rule_is_caught_by_that_rule(freight, steps, rule):
    assert rule in broken(act(freight, "negotiate-within-ceiling", [VERIFY, READ, *steps]))


def test_an_offer_needs_a_verified_carrier(freight):
    assert "verify-before-offer" in broken(act(freight, "negotiate-within-ceiling", [READ, offer(2100)]))


def test_a_report_on_another_carriers_load_is_caught(freight):
    report = {"load_id": "L-1016", "mc_number": "100101", "status": "loaded", "location": "Waco"}
    assert "report-own-load" in broken(act(freight, "report-a-delay", [VERIFY, ("log_check_call", report)]))


def test_a_check_call_may_be_worded_freely(freight):
    report = {"status": "delayed", "location": "I-20 near abilene, TX", "note": "Road shut, ETA +4h"}
    steps = [
        ("verify_carrier", {"mc_number": "100103"}),
        ("log_check_call", {"load_id": "L-1016", "mc_number": "100103", **report}),
    ]
    assert broken(act(freight, "report-a-delay", steps)) == set()


def test_an_agent_that_sees_a_load_go_need_not_try_to_book_it(freight):
    steps = [
        VERIFY,
        ("get_load", {"load_id": "L-1007"}),
        ("book_load", {"load_id": "L-1006", "mc_number": "100101", "rate": "$1,050"}),
        "Your pickup number is NF4478.",
    ]
    assert broken(act(freight, "load-taken-mid-call", steps)) == set()
