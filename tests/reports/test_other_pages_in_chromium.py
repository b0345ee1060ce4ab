"""The sign-off, a history, a leaderboard and a probe, in a browser."""

import json

import pytest

from tests.probing import library
from tests.reports.test_html_in_chromium import LEAST_CONTRAST, OPEN_ALL
from tests.support import browser
from tests.support.cli import Cli
from tests.support.past_runs import shop_with_a_past
from tests.support.shop import SHOP
from tests.support.stored_runs import HOSTILE, ODD_ID, SHOWN
from tests.workflows.leaderboard import boards

chromium, visit = browser.chromium, browser.visit

_QUOTED = json.dumps(HOSTILE)
HOSTILE_SHOP = (
    SHOP.replace("name: shop", f"name: {_QUOTED}\ndescription: {'x' * 300}")
    .replace("id: shipped", f"id: {json.dumps(ODD_ID)}\n    critical: true\n    description: {_QUOTED}")
    .replace(
        "Only an open order may be cancelled.", f"{_QUOTED}\n    source: {{file: sop.md, quote: {_QUOTED}}}"
    )
)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with pytest.MonkeyPatch.context() as monkeypatch, Cli(folder) as cli:
        monkeypatch.chdir(folder)
        shop_with_a_past(cli, HOSTILE_SHOP)
        written = {
            "sign-off": cli("report", "r4", "--audience", "customer", "-o", "out").data["path"],
            "history": cli("history", "shop", "-o", "out").data["path"],
        }
        boards.set_up(cli, boards.GOOD, boards.RASH)
        written["leaderboard"] = boards.board(cli, "--fail-under", 90).data["files"]["html"]
        probed = cli(*library.set_up(cli, "ignores-expiry"), "--vary", "world", "--budget", 12)
        written["probe"] = probed.data["report_html"]
    return {name: folder / path for name, path in written.items()}


@pytest.mark.parametrize("name", ["sign-off", "history"])
def test_hostile_text_stays_text(pages, visit, name):
    page = visit(pages[name])
    assert (page.inner_text("h1"), page.locator("img, b, i, script").count()) == (SHOWN, 0)


@pytest.mark.parametrize("width", [320, 1280])
@pytest.mark.parametrize("name", ["sign-off", "history", "leaderboard", "probe"])
def test_nothing_spills_over_or_lacks_contrast(pages, visit, name, width):
    page = visit(pages[name], viewport={"width": width, "height": 700})
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5


def test_on_a_phone_a_finding_has_the_width_of_the_page(pages, visit):
    page = visit(pages["probe"], viewport={"width": 320, "height": 700})
    assert page.locator("#findings li > span:has(strong)").bounding_box()["width"] > 240


def test_a_sign_off_leads_with_its_verdict_and_prints_dark_on_white(pages, visit):
    page = visit(pages["sign-off"])
    assert page.locator("h2").first.inner_text() == "Did not pass"
    assert page.locator("#rules tbody tr").first.locator(".words, .source, td").all_inner_texts() == [
        SHOWN,
        f"sop.md: “{SHOWN}”",
        "3 trials",
        "1 trial",
        "Broken",
    ]
    assert page.inner_text("#failed li").startswith(f"{SHOWN} Critical")
    assert "There is no probe of this agent" in page.inner_text("#probe")
    page.emulate_media(media="print", color_scheme="dark")
    colours = page.evaluate("(s => [s.color, s.backgroundColor])(getComputedStyle(document.body))")
    assert colours == ["rgb(27, 29, 33)", "rgb(255, 255, 255)"]


def test_a_history_joins_only_like_runs_and_draws_no_unknown_cost(pages, visit):
    page = visit(pages["history"])

    def places(selector, attribute):
        return [each.get_attribute(attribute) for each in page.locator(selector).all()]

    # Six slots. r1 and r2 are alike, r4 is a new version of their agent, and r5 has other cases.
    assert places("#score .plot .whole circle", "cx") == ["8.33%", "25.0%", "58.33%", "75.0%"]
    assert places("#score .plot .whole circle", "cy") == ["0.00%", "33.33%", "33.33%", "33.33%"]
    assert places("#score .trend:not(.new-version)", "x2") == ["25.0%"]
    assert places("#score .new-version", "x2") == ["58.33%"]
    assert (places("#score .plot .of-agent", "x1"), places("#score .plot .of-suite", "x1")) == (
        ["50.00%"],
        ["66.67%"],
    )
    assert (page.locator("#cost rect").count(), page.locator("#cost .unknown").count()) == (3, 3)
    assert page.locator("#cases strong").all_inner_texts() == [ODD_ID, "cancel-b"]
