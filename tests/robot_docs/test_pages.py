import re
from pathlib import Path

import pytest

from evalctl.workflows.robot_docs import manual
from evalctl.workflows.robot_docs.moved import MOVED_SECTIONS
from tests.generated import ROOT


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_guide_is_markdown_even_in_a_pipe_and_capabilities_leads_to_it(cli):
    reply = cli.paste(cli("capabilities").data["robot_docs_uri"])
    assert (reply.exit, reply.stdout) == (0, text_of("robot-docs/guide.md"))


@pytest.mark.parametrize(
    "words", ["robot-docs guide --json", "--json robot-docs all", "robot-docs page --json"]
)
def test_a_verb_that_prints_text_refuses_json_and_suggests_no_other_flag(cli, words):
    reply = cli(*words.split())
    assert (reply.exit, reply.error["code"], reply.error["flag"]) == (1, "E_UNKNOWN_FLAG", "--json")
    assert {"did_you_mean", "corrected_command"}.isdisjoint(reply.error)
    assert "--json" not in reply.error["valid_values"]
    assert "--json" not in cli(*words.replace("--json", "").split(), "--help").stdout


def test_capabilities_says_which_verbs_can_spend_and_which_lack_an_envelope(cli):
    verbs = cli("capabilities").data["verbs"]
    paid = {name for name, verb in verbs.items() if verb["paid"]}
    assert paid == {"init", "import", "demo", "run", "replay", "leaderboard", "judge", "probe"}
    # Whatever can be given a provider can call one. `plan` takes the flags of `run` only to price them.
    assert paid == {name for name, verb in verbs.items() if "--provider" in verb["flags"]} - {"plan"}
    assert [name for name, verb in verbs.items() if not verb["json"]] == ["robot-docs"]


def test_all_holds_every_file_whole_under_the_name_that_prints_it(cli):
    files = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("robot-docs/**/*.md")]
    _, *parts = re.split(r"^<!-- page: (.+) -->\n", cli("robot-docs", "all").stdout, flags=re.MULTILINE)
    names, texts = parts[::2], [text.strip() for text in parts[1::2]]
    assert sorted(texts) == sorted(text_of(file).strip() for file in files)
    assert names.index("guide") < names.index("quickstart") < names.index("agents")
    assert [cli("robot-docs", "page", name).stdout.strip() for name in names] == texts
    assert [line.split()[0] for line in cli("robot-docs", "page").stdout.splitlines()[:-2]] == names


@pytest.mark.parametrize("link", ["audit", "audit.md", "docs/audit.md", "../docs/Audit.md"])
def test_a_page_is_found_by_its_name_or_by_a_link(cli, link):
    assert cli("robot-docs", "page", link).stdout == text_of("docs/reference/audit.md")


@pytest.mark.parametrize("words", [["agents", "Python agents"], ["agents.md#python-agents"]])
def test_a_section_runs_past_subheadings_and_comments_in_code_to_the_next_of_its_rank(cli, words):
    page = text_of("docs/reference/agents.md")
    wanted = page[page.index("## Python agents") : page.index("## HTTP agents")]
    assert "\n# agent.py\n" in wanted
    assert cli("robot-docs", "page", *words).stdout == wanted.rstrip() + "\n"


@pytest.mark.parametrize(
    ("words", "meant"), [(["audti"], "audit"), (["audit", "limts"], "limits")], ids=["page", "section"]
)
def test_a_misspelt_name_gets_the_command_that_was_meant(cli, words, meant):
    error = cli("robot-docs", "page", *words).error
    assert (error["code"], error["did_you_mean"]) == ("E_CASE_INVALID", meant)
    assert cli.paste(error["corrected_command"]).stdout.lower().lstrip("# ").startswith(meant)


def test_a_path_prints_no_file_outside_the_manual(cli):
    error = cli("robot-docs", "page", cli.write("private.md", "# Mine")).error
    assert (error["code"], "audit" in error["valid_values"]) == ("E_CASE_INVALID", True)


def test_a_section_that_moved_still_prints_under_its_released_name(cli):
    moved = cli("robot-docs", "page", "domain-format", "lint")

    assert moved.exit == 0
    assert moved.stdout == cli("robot-docs", "page", "grading", "lint").stdout


def test_every_page_and_section_of_the_release_still_prints():
    released = Path(__file__).with_name("released_sections.txt").read_text(encoding="utf-8")
    pages = dict(line.split(": ") for line in released.splitlines())
    links = [f"{name}#{section}" for name, sections in pages.items() for section in sections.split()]
    assert len(links) > 300
    assert [link for link in (*links, *MOVED_SECTIONS) if not manual.page(link, None).startswith("#")] == []


def test_there_are_at_most_twelve_guides_and_they_are_listed_before_the_reference(cli):
    guides = {page.stem for page in ROOT.glob("docs/*.md")} - {"glossary"}
    names = [line.split()[0] for line in cli("robot-docs", "page").stdout.splitlines()[:-2]]
    assert len(guides) <= 12
    assert set(names[: len(guides) + 2]) == {"guide", "readme", *guides}
