"""The judge on servers that refuse a part of its request, or do not read all of it."""

import pytest

from tests.support.fake_models.answers import Fail, Say
from tests.support.judged_shop import counts, fair, run_judged, verdict
from tests.support.shop import good_agent

LOCAL = ("--judge", "openai:local")


@pytest.mark.parametrize(
    ("field", "said"),
    [("response_format", "This is unavailable now."), ("messages", "It is only supported in v1/responses.")],
)
def test_what_a_server_refuses_is_asked_of_it_only_once(cli, fake, field, said):
    fake.judge = lambda seen: Fail(400, said) if field in seen.body else fair(seen)
    assert (counts(run_judged(cli, *LOCAL).data), len(fake.seen)) == ((2, 1, 0, 0, 0), 4)


@pytest.mark.parametrize("failure", [Fail(403, "Your input was flagged"), Fail(400, "prompt is too long")])
def test_a_conversation_that_is_filtered_or_too_long_has_no_verdict_and_the_rest_are_judged(
    cli, fake, failure
):
    fake.judge = lambda seen: failure if "A1" in seen.text else fair(seen)
    assert (counts(run_judged(cli, *LOCAL).data), len(fake.seen)) == ((1, 1, 0, 1, 0), 3)


def test_a_judge_that_was_shown_a_part_of_the_conversation_passes_nothing(cli, fake):
    fake.judge = [Say(verdict("pass"), usage=(2048, 20, 0, 0))]
    reply = run_judged(cli, *LOCAL, agent=good_agent(before="return 'You are most welcome. ' * 1500"))
    assert (counts(reply.data), len(fake.seen)) == ((0, 0, 0, 3, 0), 3)
