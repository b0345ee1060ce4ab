import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.shop import SHOP, rash_agent, set_up_shop

VISIBLE = "[bold]<b>x</b> `y` |z\\| *w* [a](http://e.example) @team"
HOSTILE = f"{VISIBLE} \x1b[2J\n# end \u202e"
SHOWN = f"{VISIBLE} \\x1b[2J\\n# end \\u202e"


@pytest.fixture
def hostile(cli):
    quoted = json.dumps(HOSTILE)
    domain = SHOP.replace("name: shop", f"name: {quoted}").replace("[refusal]", f"[{quoted}]")
    domain = domain.replace("id: shipped", f"id: {json.dumps(VISIBLE)}\n    critical: true")
    cli(
        *set_up_shop(cli, rash_agent(f"if 'B2' in message: raise ValueError({HOSTILE!r})"), domain),
        "--run-id",
        "r",
    )


@pytest.mark.parametrize(
    "words", [["report", "r"], ["status", "r"], ["lint", "shop"], ["validate", "shop"], ["plan", "shop"]]
)
def test_in_a_terminal(cli, hostile, words):
    reply = cli(*words, "--text")
    assert "[bold]<b>x</b>" in reply.stdout
    assert not re.search("[\x1b\u202e]|^# end", reply.stdout + reply.stderr, re.MULTILINE)


def test_in_markdown_as_an_independent_parser_reads_it(cli, hostile):
    tokens = MarkdownIt("commonmark").enable("table").parse(cli("report", "r", "--format", "markdown").stdout)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
        "softbreak",
    }
    assert "html_block" not in {token.type for token in tokens}
    assert sum(token.tag == "h1" and token.nesting == 1 for token in tokens) == 1
    texts = [child.content.replace("\u2060", "") for child in inline]
    assert (texts.count(SHOWN), texts.count(VISIBLE)) == (1, 4)
    assert any(text.endswith(f"critical cases failed: {VISIBLE}") for text in texts)
    assert not any("@team" in child.content for child in inline if child.type == "text")


@pytest.mark.slow
def test_the_summary_puts_critical_cases_before_the_score(cli):
    text = cli("run", "examples/freight", "-a", "scripted:naive", "--text").stdout
    assert (
        text.index("Gate failed")
        < text.index("Critical cases")
        < text.index("pass^1")
        < text.index("Failure modes")
    )


def test_an_incomplete_run_never_reads_as_a_clean_100_percent(cli):
    run = set_up_shop(cli, rash_agent('if "#0" not in self.session.id: 1 / 0'))
    text = cli(*run, "-k", 4, "--tasks", "cancel-a", "--text").stdout
    assert "Incomplete: 3 of 4 trials were not graded" in text
    assert re.search(r"pass\^1 +100.0% +graded trials only", text)
    assert re.search(r"pass\^4 +n/a", text)
