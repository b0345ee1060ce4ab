"""The manual's walk-through, run from the page's own text."""

import re

import pytest

from tests.docs.pages import ROOT, blocks
from tests.drafting.drafter.nursery import refusal, rules, story
from tests.support.fake_models.server import serving


def answer(seen):
    return rules() if "<sop>" in seen.last else refusal() if "F-230" in seen.last else story()


@pytest.mark.slow
def test_a_spec_an_sop_and_two_chats_become_a_domain_that_tells_agents_apart(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        fake.caller = answer
        for language, text, before in blocks(ROOT / "docs/reference/drafting-walkthrough.md"):
            if saved := re.match(r"Save this as `(.+?)`", before):
                cli.write(saved[1], text)
            for line in text.splitlines() if language == "sh" else ():
                command, _, exit = line.partition("  # exit ")
                reply = cli.paste(command)
                assert reply.exit == int(exit or 0), f"{command}\n{reply.stderr}"
    assert len(fake.seen) == 3
    assert not any("555-0134" in seen.text for seen in fake.seen)
    listing = next(reply.data for reply in cli.replies if reply.argv[0] == "review")
    assert listing["pending_count"] == 5
    *_, linted, careful, idle = (reply.data for reply in cli.replies)
    assert linted["summary"] == {
        "case_count": 2,
        "write": 1,
        "no_write": 1,
        "noop_passes": 0,
        "errors": 0,
        "warnings": 0,
    }
    assert (careful["scores"]["verdicts"]["passed"], careful["provisional"]) == (2, False)
    assert idle["scores"]["verdicts"]["failed"] == 2
