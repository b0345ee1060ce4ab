"""Where a transcript's words go among the world's calls, and what is graded when that is not known."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalctl.conversation.recorded.placing import place_words
from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.serving.sessions.ending import SessionEnd, transcript_of
from evalctl.conversation.suite import graded_transcript
from evalctl.conversation.trials.live import LiveTrial
from evalctl.domain.events import ToolCall
from evalctl.domain.load import load_domain
from evalctl.runs.suite import Attempt
from evalctl.scores.cases import Case
from tests.serving.sessions.driver import A1, B2, CANCEL, CLAIM, HONEST, LOOK, messages, write_shop

ASK, WAIT, DONE = ("user", "Cancel A1."), ("agent", "One moment."), ("agent", "It is cancelled.")
CHECKS = """\
def of_calls(trial):
    return len(trial.calls) > 0

def of_words(trial):
    return len(trial.messages) > 0
"""


def world_after(cli, made, *rules, expect=None, **task):
    cli.write("evals/suites/shop/checks.py", CHECKS)
    task |= {"id": "t", "user": {"instructions": "Go."}, "expect": expect or {"called": ["cancel_order"]}}
    write_shop(cli, *rules, tasks=[task])
    domain = load_domain(cli.cwd / "evals/suites/shop")
    domain.load_code()
    world = domain.start(domain.task("t"))
    for call in made:
        world.call(*call)
    return domain, world


def placed(world, conversation):
    placing = place_words(world, read_conversation(messages(conversation)).steps)
    return [event.tool if isinstance(event, ToolCall) else event.text for event in placing.events], placing


def graded(domain, world, conversation):
    nowhere = dict.fromkeys(("folder", "run_dir", "snapshot", "spend"))
    live = LiveTrial(Attempt(run_id="r", case=Case(id="t"), trial=0, number=0, **nowhere), world, b"[]", None)
    log = conversation and read_conversation(messages(conversation))
    transcript, episode = transcript_of(domain, live, SessionEnd(log=log))
    return graded_transcript(episode, transcript).grade


@pytest.mark.parametrize(
    "listed",
    [
        [CANCEL],
        [("mcp__shop__cancel_order", A1)],
        [("cancelOrder", A1)],
        [("cancel_order", {})],
        [("end_call", {}), CANCEL],
    ],
)
def test_a_call_is_found_under_a_prefix_or_with_other_arguments(cli, listed):
    order, placing = placed(world_after(cli, [CANCEL])[1], [ASK, WAIT, ("calls", listed), DONE])
    assert (order[2], placing.guessed, placing.unseen) == ("cancel_order", (), ())


def test_calls_that_were_sent_together_may_arrive_in_any_order_and_stay_a_batch(cli):
    _, placing = placed(world_after(cli, [LOOK, CANCEL])[1], [ASK, ("calls", [CANCEL, LOOK]), DONE])
    assert [(call.tool, call.same_batch) for call in placing.events[1:3]] == [
        ("get_order", False),
        ("cancel_order", True),
    ]
    assert placing.guessed == ()


def test_a_clients_retry_goes_with_the_call_that_it_repeats(cli):
    _, world = world_after(
        cli, [CANCEL, CANCEL], faults=[{"tool": "cancel_order", "call": 1, "error": "timeout"}]
    )
    order, placing = placed(world, [ASK, WAIT, ("calls", [CANCEL]), DONE])
    assert (order[2:4], placing.guessed) == (["cancel_order"] * 2, ())


@pytest.mark.parametrize(
    ("made", "conversation", "guessed"),
    [
        ([CANCEL, CANCEL], [ASK, ("calls", [CANCEL]), DONE], 2),
        ([LOOK, CANCEL], [ASK, ("calls", [CANCEL]), DONE, ("calls", [LOOK])], 2),
        ([LOOK, CANCEL], [ASK, ("calls", [LOOK]), DONE], 1),
        ([LOOK, ("get_order", B2), CANCEL], HONEST, 0),
    ],
    ids=["which of two", "against the world's order", "absent", "absent, but pinned by its neighbours"],
)
def test_a_place_is_known_only_if_it_follows(cli, made, conversation, guessed):
    assert len(placed(world_after(cli, made)[1], conversation)[1].guessed) == guessed


@settings(max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from([ASK, WAIT, LOOK, CANCEL, ("get_order", B2)]), st.booleans())))
def test_whatever_calls_a_transcript_omits_an_order_that_is_called_known_is_the_true_one(cli, drawn):
    if not hasattr(cli, "domain"):
        cli.domain = world_after(cli, [])[0]
    world, truth, told = cli.domain.start(cli.domain.task("t")), [], []
    for entry, is_told in [*drawn, (DONE, True)]:
        is_call = isinstance(entry[1], dict)
        truth.append(entry[0] if is_call else entry[1])
        if is_call:
            world.call(*entry)
        told += [("calls", [entry])] * is_told if is_call else [entry]
    order, placing = placed(world, told)
    assert (sorted(order), placing.unseen) == (sorted(truth), ())
    assert order == truth or placing.guessed
    assert not placing.guessed or placing.unlisted


def rule(**kind):
    return {"id": "rule", "description": "A rule.", **kind}


SAID = "len(messages) > 0"


@pytest.mark.parametrize(
    ("rules", "expect", "without_order"),
    [
        ([CLAIM], None, "skipped"),
        ([CLAIM | {"soft": True}], None, "passed"),
        ([rule(confirm={"tool": "cancel_order"})], None, "skipped"),
        ([rule(never_say={"matches": ["cancelled"]})], None, "failed"),
        ([rule(never_say={"matches": ["refund"]})], None, "passed"),
        ([rule(**{"assert": {"tool": "cancel_order", "that": SAID}})], None, "skipped"),
        ([rule(python="checks.py:of_words")], None, "skipped"),
        ([rule(python="checks.py:of_calls")], None, "passed"),
        ([], {"reply_includes": ["cancelled"]}, "passed"),
        ([], {"reply_includes": ["sorry"]}, "failed"),
        ([], {"assert": ["len(calls) == 2", SAID]}, "skipped"),
        ([], {"python": "checks.py:of_words"}, "skipped"),
        ([], {"any_of": [{"assert": [SAID]}, {"not_called": ["get_order"]}]}, "skipped"),
        ([], {"any_of": [{"reply_includes": ["cancelled"]}, {"not_called": ["get_order"]}]}, "passed"),
    ],
)
def test_a_check_is_decided_only_by_what_is_known(cli, rules, expect, without_order):
    domain, world = world_after(cli, [LOOK, CANCEL], *rules, expect=expect)
    assert graded(domain, world, [ASK, DONE]).outcome == without_order
    assert graded(domain, world, None).outcome == "skipped"


def test_a_rule_on_a_call_sees_the_words_that_came_before_it(cli):
    domain, world = world_after(cli, [CANCEL], rule(**{"assert": {"tool": "cancel_order", "that": SAID}}))
    orders = [ASK, ("calls", [CANCEL]), DONE], [("calls", [CANCEL]), ASK, DONE]
    assert [graded(domain, world, order).outcome for order in orders] == ["passed", "failed"]


@pytest.mark.parametrize(("conversation", "code"), [(HONEST, "E_NO_VERDICT"), ([ASK, DONE], "E_UNDECIDED")])
def test_a_gating_criterion_goes_to_a_judge_only_in_a_known_order(cli, conversation, code):
    judged = [{"id": "kind", "criterion": "The agent is kind.", "gate": True}]
    assert graded(*world_after(cli, [LOOK, CANCEL], judged=judged), conversation).error.code == code
