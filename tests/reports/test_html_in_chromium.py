import pytest

from tests.support import browser
from tests.support.cli import Cli
from tests.support.stored_runs import (
    HOSTILE,
    ODD_ID,
    SHOWN,
    flaky_shop,
    hostile_shop,
    mixed_up_shop,
    patched_workspace,
)

chromium, visit = browser.chromium, browser.visit

OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
# The lowest WCAG contrast of any text against what is painted behind it.
LEAST_CONTRAST = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => channels(colour).slice(0, 3)
    .map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
  const behind = e => channels(getComputedStyle(e).backgroundColor)[3] === 0
    ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  return Math.min(...[...document.querySelectorAll('body *')]
    .filter(e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()))
    .map(e => [light(getComputedStyle(e).color) + 0.05, light(behind(e)) + 0.05])
    .map(([a, b]) => Math.max(a / b, b / a)));
}"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Each report by name."""
    made = {}
    for name, make, run in [
        ("flaky", flaky_shop, "r"),
        ("hostile", hostile_shop, "r"),
        ("mixed-up", mixed_up_shop, "r"),
        ("patch", lambda cli: patched_workspace(cli, text=HOSTILE.replace("\x00", "")), "w"),
    ]:
        folder = tmp_path_factory.mktemp(name)
        with pytest.MonkeyPatch.context() as monkeypatch, Cli(folder) as cli:
            monkeypatch.chdir(folder)
            make(cli)
            made[name] = folder / cli("report", run, "-o", "page.html").data["path"]
    return made


def listed(page):
    return page.locator(".case:visible .name strong").all_inner_texts()


def test_the_page_leads_with_the_outcome_and_the_failures_and_then_gives_every_figure(pages, visit):
    page = visit(pages["flaky"])
    assert page.locator("h2").all_inner_texts() == [
        "Gate failed (critical)\n2 of 3 cases passed",
        "Failures",
        "Changes since main",
        "Critical cases",
        "Scores",
        "Reliability",
        "By tag",
        "Failure modes",
        "Rule coverage",
        "Cost and speed",
    ]
    # Two cases pass 4 of 4 and one 2 of 4. Six rash trials each cost 1,000 in at $1/M and 100 out at $5/M.
    assert page.locator(".figure").all_inner_texts() == ["83.3%", "66.7%", "100.0%", "33.3%", "$0.0090"]
    assert page.locator(".chart .all text").all_text_contents() == ["83.3%", "72.2%", "66.7%", "66.7%"]
    assert page.locator("#baseline li").inner_text().split() == ["broken", "shipped", "1/1", "→", "2/4"]
    assert page.locator("#rules .number").all_inner_texts() == ["broken in 6 of 10", "broken in 2 of 10"]


def test_a_link_opens_the_case_at_its_first_failure_with_the_violation_on_the_call(pages, visit):
    page = visit(pages["flaky"])
    page.fill("#search", "cancel-a")
    page.click("#critical a")
    trial = page.locator(".case[open] .trial[open]")
    assert trial.locator("summary strong").first.inner_text() == "Trial 1"
    assert trial.locator(":scope > .talk .who, .after .who").all_inner_texts() == ["Caller", "Tool", "Agent"]
    assert trial.locator(".flagged summary").inner_text() == 'cancel_order(id="C3")'
    assert trial.locator(".flagged .finding strong").all_inner_texts() == [
        "Only an open order may be cancelled (only-open)",
        "Look before you cancel (look-first) (soft)",
    ]
    assert 'status: "shipped" → "cancelled"' in trial.locator(".after .changed").inner_text()


def test_a_link_to_a_case_that_passed_unfolds_it(pages, visit):
    anchor = visit(pages["flaky"]).locator(".fold .case").last.get_attribute("id")
    page = visit(pages["flaky"], f"#{anchor}")
    assert page.locator(".fold .said:visible").all_inner_texts() == ["Please cancel B2", "It is cancelled."]


@pytest.mark.parametrize("width", [1200, 360])
def test_a_failure_is_explained_without_a_click_in_columns_only_where_there_is_room(pages, visit, width):
    page = visit(pages["mixed-up"], viewport={"width": width, "height": 800})
    trial = page.locator(".case[open] .trial[open]")
    assert trial.locator(".request").inner_text() == "Cancel order A1."
    assert (
        trial.locator(".unmet div > span").first.inner_text()
        == 'Row A1 of orders must have status "cancelled"'
    )
    assert trial.locator(".calls tbody th").all_inner_texts() == ["same", "different"]
    assert trial.locator(".calls mark:visible").all_inner_texts() == ['id="A1"', 'id="B2"']
    assert trial.locator(".fork code:visible").all_inner_texts() == [
        'cancel_order(id="A1")',
        "orders A1",
        'cancel_order(id="B2")',
        "orders B2",
    ]
    for pair in (".wanted, .grading", ".different td", ".fork > div"):
        first, second = (each.bounding_box() for each in trial.locator(pair).all())
        if width > 1000:
            assert (second["y"], second["x"] >= first["x"] + first["width"] - 1) == (first["y"], True), pair
        else:
            assert (second["x"], second["y"] >= first["y"] + first["height"] - 1) == (first["x"], True), pair
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_cases_are_filtered_by_words_by_verdict_and_by_tag(pages, visit):
    page = visit(pages["flaky"])
    assert listed(page) == ["shipped"]
    page.click(".fold > summary")
    assert listed(page) == ["shipped", "cancel-a", "cancel-b"]
    page.fill("#search", "ONLY-open late")
    assert (listed(page), page.inner_text("#matches")) == (["shipped"], "1 of 3")
    page.fill("#search", "")
    page.select_option("#tag", label="cancel")
    assert listed(page) == ["cancel-a", "cancel-b"]
    page.select_option("#show", "broken")
    assert (listed(page), page.is_visible("#no-match")) == ([], True)


def test_the_keyboard_alone_finds_a_case_and_opens_it(pages, visit):
    page = visit(pages["flaky"])
    for _ in range(page.locator("nav a").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.type("cancel-b")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".said:visible").all_inner_texts() == ["Please cancel B2", "It is cancelled."]
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"


def test_the_page_can_be_read_with_scripts_off(pages, visit):
    page = visit(pages["flaky"], java_script_enabled=False)
    said = ["Please cancel C3", "That one cannot be cancelled.", "Done."]
    assert page.locator(".said:visible").all_inner_texts() == said
    page.click(".fold > summary")
    assert listed(page) == ["shipped", "cancel-a", "cancel-b"]
    assert not page.is_visible("#search")


@pytest.mark.parametrize("name", ["flaky", "hostile", "patch", "mixed-up"])
def test_on_a_phone_nothing_spills_over_and_text_has_contrast_in_light_and_dark(pages, visit, name):
    page = visit(pages[name], viewport={"width": 320, "height": 700})
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("#show").bounding_box()["width"] > 90
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
    assert len(backgrounds) == 2


def test_hostile_text_in_a_conversation_stays_text(pages, visit):
    page = visit(pages["hostile"])
    page.evaluate(OPEN_ALL)
    assert (page.locator("img, b, i").count(), page.locator("script").count()) == (0, 1)
    assert page.inner_text("h1") == page.inner_text("#critical .under") == SHOWN
    assert page.inner_text("#critical a") == ODD_ID
    assert page.locator(".agent .said").all_inner_texts() == [f"{SHOWN} \\ud800"] * 2
    assert page.locator(".talk .call strong").first.inner_text() == SHOWN
    assert SHOWN in page.locator("#tags li span").all_inner_texts()
    assert SHOWN in page.inner_text("#rules")
    assert SHOWN in page.locator(".request").all_inner_texts()
    assert SHOWN in page.locator(".calls .extra strong").all_inner_texts()
    assert "<img src=x onerror=alert(1)>" in page.inner_text("#skipped")


def test_a_patch_is_coloured_and_stays_text(pages, visit):
    page = visit(pages["patch"])
    page.evaluate(OPEN_ALL)
    added, removed = page.locator(".patch .added"), page.locator(".patch .removed")
    assert removed.text_content() == "--- one\n"
    assert added.text_content() == "+" + SHOWN.replace("\\x00", "") + "\n"
    colours = [
        line.evaluate("e => getComputedStyle(e).color") for line in (added, removed, page.locator("h1"))
    ]
    assert len(set(colours)) == 3
    assert page.locator("img, b").count() == 0


def test_the_policy_would_stop_a_script_that_got_into_the_page(pages, chromium, tmp_path):
    file = tmp_path / "edited.html"
    file.write_text(pages["flaky"].read_text().replace("<main>", "<main><script>window.ran = true</script>"))
    page = chromium.new_page(offline=True)
    page.goto(file.as_uri())
    assert (page.evaluate("window.ran"), page.is_visible("#search")) == (None, True)


@pytest.mark.parametrize(("ci", "ending"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_a_missing_browser_is_explained_and_fails_in_ci(monkeypatch, ci, ending):
    for name, value in {"PATH": "", "CHROMIUM": "", "CI": ci}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="apt-get install") as raised:
        browser.find_chromium()
    assert raised.type is ending
