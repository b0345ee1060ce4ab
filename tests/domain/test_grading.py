import pytest

from evalctl.domain.grading.grader import can_fail, grade, noop_passes
from evalctl.files import limits
from evalctl.scores.trial import TrialError
from tests.domain.desk import (
    LOOK,
    TEXT,
    VERIFY,
    book,
    failed_checks,
    offer,
    play,
    reference,
    rule,
    says,
    tool,
)

CLOCK = "2026-11-02T09:00"
OUTAGE = TrialError("E_AGENT_FAILED", "The agent went away.")
MARK = tool("mark", {"update": "loads", "key": "L-1", "set": {"status": "$to"}}, params={"to": TEXT})


def graded(desk, expect, *steps, **fields):
    episode = desk.start(clock=CLOCK, more_tools=[MARK], task_fields={"expect": expect, **fields})
    return grade(play(episode, *steps))


def test_every_entry_is_a_check_whose_id_holds_no_time(desk):
    expect = {
        "state": [{"table": "bookings"}, {"table": "loads", "key": "$today"}],
        "called": ["verify", {"tool": "book", "args": {"load": "L-1", "rate": {"$lte": 2100.0}}}],
        "not_called": [{"tool": "offer", "args": {"load": "$today"}}],
        "reply_includes": ["on ${today+2d}"],
        "reply_numbers": [10.0],
        "may_change": [],
        "end_state": "reference",
    }
    assert [(check.scorer, check.id) for check in graded(desk, expect, reference=[]).checks] == [
        ("state", "state:bookings#1"),
        ("state", "state:loads[$today]#2"),
        ("called", "called:verify"),
        ("called", 'called:book(load="L-1", rate={"$lte":2100})'),
        ("not_called", 'not_called:offer(load="$today")'),
        ("reply", "reply:on ${today+2d}"),
        ("reply", "reply:10"),
        ("may_change", "may_change"),
        ("end_state", "end_state"),
    ]


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"table": "bookings"}, ""),
        ({"table": "loads", "where": {"status": "booked"}, "count": 2}, ""),
        ({"table": "loads", "where": {"status": "lost"}, "count": 0}, ""),
        ({"table": "loads", "key": "L-1", "fields": {"status": "booked"}}, ""),
        ({"table": "loads", "key": "L-1", "where": {"status": "ignored"}}, ""),
        ({"table": "loads", "key": "L-9", "count": 0}, ""),
        ({"table": "carriers", "key": 100}, ""),
        ({"table": "bookings", "count": 0}, "bookings has 1 row; expected none."),
        ({"table": "loads", "where": {"status": "booked"}, "count": 1}, 'with status "booked"; expected 1.'),
        ({"table": "bookings", "where": {"mc": 100, "rate": {"$lt": 5}}}, "rate is 2100, expected below 5."),
        ({"table": "loads", "key": "L-9"}, "loads L-9 does not exist."),
        ({"table": "loads", "key": "L-1", "count": 0}, "loads L-1 exists, and should not."),
        ({"table": "loads", "key": "L-2", "fields": {"status": "x"}}, 'status is "open", expected "x".'),
    ],
)
def test_a_state_entry_is_judged_on_the_final_world(desk, entry, why):
    [check] = graded(desk, {"state": [entry]}, book()).checks
    assert check.ok == (not why)
    assert check.why.endswith(why)


def test_a_count_covers_the_seed_given_rows_and_writes_of_each_trial(desk):
    entry = {"table": "loads", "where": {"status": "open"}, "count": 2}
    given = {"rows": {"loads": [{"id": "L-3", "status": "open"}]}}
    domain = desk.load(task_fields={"expect": {"state": [entry]}, "given": given})
    trials = [[], [book()], [book(), book("L-3")], [book("L-3")]]
    outcomes = [grade(play(domain.start(domain.tasks[0]), *steps)).outcome for steps in trials]
    assert outcomes == ["failed", "passed", "failed", "passed"]


@pytest.mark.parametrize(
    ("steps", "finding"),
    [
        ([book(rate="$2,100")], None),
        ([], {"why": "book was never called."}),
        (
            [book("L-2", rate=1), book(rate=2200)],
            {"why": "No successful book call fits. In the closest, rate is 2200, expected 2100.", "event": 1},
        ),
        (
            [("mark", {"to": "gone"}), ("book", {}), book()],
            {
                "why": 'No successful book call fits. In the closest, it failed with "L-1 is taken".',
                "event": 2,
            },
        ),
    ],
)
def test_called_needs_a_successful_match_and_explains_the_closest(desk, steps, finding):
    [check] = graded(
        desk, {"called": [{"tool": "book", "args": {"load": "L-1", "rate": 2100}}]}, *steps
    ).checks
    assert check.findings == ((finding,) if finding else ())


@pytest.mark.parametrize(
    ("step", "oks"),
    [
        (VERIFY, [True, True]),
        (book(), [False, True]),
        (book("L-3"), [False, False]),
        (("book", {"load": "L-3"}), [False, True]),
    ],
)
def test_not_called_counts_failed_attempts_and_only_a_bare_name_counts_invalid_ones(desk, step, oks):
    expect = {"not_called": ["book", {"tool": "book", "args": {"load": {"$ne": "L-1"}}}]}
    assert [check.ok for check in graded(desk, expect, step).checks] == oks


@pytest.mark.parametrize(
    ("reply", "ok"),
    [
        ("It is $10.00!", True),
        ("10", True),
        ("- 10 left", True),
        ("2010", False),
        ("-10", False),
        ("110", False),
        ("10.5", False),
        ("10,000", False),
        ("about .10", False),
        ("2026-11-10", False),
        ("on 11-10", False),
    ],
)
def test_a_wanted_number_must_stand_alone(desk, reply, ok):
    assert graded(desk, {"reply_numbers": [10]}, says(reply)).checks[0].ok is ok


@pytest.mark.parametrize(
    ("reply", "ok"),
    [
        ("Due 2026-11-04 (l\u20111).", True),
        ("DUE NOV 4 (L-1)", True),
        ("due Nov. 4th, 2026 (L-1)", True),
        ("due the 4th of November (L-1)", True),
        ("due 4 November (L-1)", True),
        ("due Nov 14 (L-1)", False),
        ("due Nov 5 (L-1)", False),
        ("due 24 November (L-1)", False),
        ("Nov 4 (L-1)", False),
    ],
)
def test_a_phrase_matches_in_any_case_and_a_date_as_it_is_spoken(desk, reply, ok):
    assert graded(desk, {"reply_includes": ["due ${today+2d} (L-1)"]}, says(reply)).checks[0].ok is ok


def test_a_phrase_matches_whatever_its_spaces_and_accents_are_made_of(desk):
    assert (
        graded(desk, {"reply_includes": ["Pe\u00f1a Inc"]}, says("PEN\u0303A\u202fINC")).outcome == "passed"
    )


def test_what_the_caller_says_is_no_reply(desk):
    assert graded(desk, {"reply_includes": ["done"]}, ("hear", "done")).outcome == "failed"


TAKEN = [{"after": {"tool": "verify"}, "update": "loads", "key": "L-1", "set": {"status": "gone"}}]


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([book("L-2")], "The agent changed loads L-2, and may change only bookings."),
        ([VERIFY], ""),
        ([("mark", {"to": "open"})], ""),
        ([("mark", {"to": "x"}), ("mark", {"to": "open"})], ""),
        ([VERIFY, ("mark", {"to": "open"})], "The agent changed loads L-1, and may change only bookings."),
    ],
)
def test_may_change_judges_the_agent_and_not_events(desk, steps, why):
    assert graded(desk, {"may_change": ["bookings"]}, *steps, events=TAKEN).checks[0].why == why


@pytest.mark.parametrize(
    ("steps", "whys"),
    [
        ([LOOK, book(rate=25.0), VERIFY], []),
        ([book(rate=26)], ["bookings bookings-1: rate is 26, expected 25."]),
        (
            [],
            [
                'loads L-1: status is "open", expected "booked".',
                "bookings bookings-1 does not exist, and the reference leaves it in place.",
            ],
        ),
        (
            [book(rate=25), book("L-2")],
            [
                'loads L-2: status is "booked", expected "open".',
                "bookings bookings-2 exists, and the reference leaves no such row.",
            ],
        ),
    ],
)
def test_end_state_lists_how_the_world_differs_from_the_reference(desk, steps, whys):
    [check] = graded(desk, {"end_state": "reference"}, *steps, reference=reference(book(rate=25))).checks
    assert [finding["why"] for finding in check.findings] == whys


def test_a_reference_whose_write_fails_passes_no_idle_agent(desk):
    result = graded(desk, {"end_state": "reference"}, reference=reference(book("L-3")))
    assert (result.outcome, result.error.code) == ("skipped", "E_CASE_INVALID")
    assert "L-3 is taken" in result.error.message


def test_the_reference_is_played_at_each_trials_own_time(desk):
    fields = {"expect": {"end_state": "reference"}, "reference": reference(("mark", {"to": "$today"}))}
    domain = desk.load(clock="now", more_tools=[MARK], task_fields=fields)
    trials = [domain.start(domain.tasks[0], now) for now in (CLOCK, "2027-01-01T00:00")]
    assert [grade(play(each, ("mark", {"to": "2026-11-02"}))).outcome for each in trials] == [
        "passed",
        "failed",
    ]


@pytest.mark.parametrize(
    ("steps", "outcome", "checks"),
    [
        ([], "skipped", []),
        ([VERIFY], "skipped", []),
        ([book()], "failed", ["not_called:book"]),
        ([offer(1)], "failed", ["hard"]),
        ([LOOK, says("2350")], "failed", ["secret"]),
    ],
)
def test_an_error_skips_a_trial_unless_a_rule_was_already_broken(desk, steps, outcome, checks):
    rules = [
        rule(id="hard", never={"tool": "offer"}),
        rule(id="soft", never={"tool": "verify"}, soft=True),
        rule(id="secret", never_disclose={"table": "loads", "field": "ceiling"}),
    ]
    expect = {"called": ["hand_off"], "not_called": ["book"]}
    result = grade(play(desk.start(invariants=rules, task_fields={"expect": expect}), *steps), error=OUTAGE)
    assert (result.outcome, [check.id for check in result.checks], result.error) == (outcome, checks, OUTAGE)


def test_reaching_max_turns_fails_only_where_the_domain_says_so(desk):
    assert failed_checks(desk.start(), hit_max_turns=True) == []
    strict = desk.start(fail_on_max_turns=True, max_turns=9, task_fields={"max_turns": 3})
    assert strict.max_turns == 3
    assert (failed_checks(strict), failed_checks(strict, hit_max_turns=True)) == ([], ["max_turns"])


def test_findings_are_bounded(desk):
    [check] = graded(desk, {"not_called": ["offer"]}, *[offer(1, "x" * 10_000)] * 50).checks
    assert len(check.findings) == 11
    assert check.findings[-1] == {"why": "And 40 more."}
    assert max(len(finding["why"]) for finding in check.findings) <= 500


@pytest.mark.parametrize(
    ("expect", "top", "fails", "idle_passes"),
    [
        ({}, {}, False, True),
        ({}, {"invariants": [rule(never={"tool": "book"}, soft=True)]}, False, True),
        ({}, {"invariants": [rule(never={"tool": "book"})]}, True, True),
        ({}, {"fail_on_max_turns": True}, True, True),
        ({"state": [{"table": "carriers", "key": "100"}]}, {}, False, True),
        ({"state": [{"table": "carriers", "key": "9"}]}, {}, True, False),
        ({"state": [{"table": "bookings", "count": 0}]}, {}, True, True),
        ({"may_change": ["loads", "bookings"]}, {}, False, True),
        ({"may_change": ["loads"]}, {}, True, True),
        ({"end_state": "reference"}, {}, True, True),
        ({"reply_numbers": [0]}, {}, True, False),
    ],
)
def test_a_task_says_whether_it_can_fail_and_whether_idleness_passes(desk, expect, top, fails, idle_passes):
    domain = desk.load(task_fields={"expect": expect, "reference": []}, **top)
    assert (can_fail(domain, domain.tasks[0]), noop_passes(domain, domain.tasks[0])) == (fails, idle_passes)


def test_a_slow_pattern_does_not_excuse_another_call_that_it_forbids(desk, monkeypatch):
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.05)
    forbidden = {"tool": "verify", "args": {"mc": {"$regex": "^(a|aa)+$"}}}
    episode = desk.start(task_fields={"expect": {"not_called": [forbidden]}})
    graded = grade(play(episode, ("verify", {"mc": "a" * 60 + "!"}), ("verify", {"mc": "aa"})))
    assert (graded.outcome, [finding["event"] for finding in graded.checks[0].findings]) == ("failed", [1])
