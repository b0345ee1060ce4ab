from tests.drafting.drafter.nursery import draft, plant, story, write_chats
from tests.support.fake_models.answers import Fail
from tests.support.fake_models.server import serving


def a_drafter_that_cannot_start_then_fails_then_invents_a_tool(cli, monkeypatch):
    plant(cli)
    write_chats(cli, 1)
    with serving(monkeypatch) as fake:
        fake.caller = [Fail(401), story(called=[{"tool": "invented"}])]
        draft(cli, "--transcripts", "chats")
        draft(cli, "--transcripts", "chats")
        fake.listing = Fail(401)
        draft(cli, "--sop", "shop/policy.md")
