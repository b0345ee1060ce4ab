"""The plugin has the shape that Claude Code loads, and points only at what is there."""

import json
import re

import pytest

from evalctl.contract.version import TOOL_VERSION
from evalctl.files.formats.yaml_reader import parse_yaml
from tests.generated import ROOT

PLUGIN = ROOT / "robot-docs"
SKILLS = ["drafting-a-domain", "running-and-reading-results", "writing-good-tasks"]
TEXTS = sorted(PLUGIN.rglob("*.md"))


def front_matter_and_body(file):
    before, front, body = file.read_text(encoding="utf-8").split("---\n", 2)
    assert before == ""
    return parse_yaml(front, file.name).value, body


def test_the_marketplace_offers_the_plugin_at_the_packages_version():
    market = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())
    (offer,) = market["plugins"]
    plugin = json.loads((ROOT / offer["source"] / ".claude-plugin/plugin.json").read_bytes())
    assert (market["name"], offer["name"], plugin["name"]) == ("evalctl",) * 3
    assert (offer["source"], plugin["version"]) == ("./robot-docs", TOOL_VERSION)
    assert sorted(folder.name for folder in (PLUGIN / "skills").iterdir()) == SKILLS


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_says_when_it_applies_and_checks_the_version_first(name):
    front, body = front_matter_and_body(PLUGIN / "skills" / name / "SKILL.md")
    assert (front["name"], set(front)) == (name, {"name", "description"})
    assert " Use when " in front["description"]
    assert len(front["description"]) <= 1024
    first_section = body.split("\n## ")[1]
    for words in (f"evalctl {TOOL_VERSION}.", "`tool_version`", f"`evalctl robot-docs page {name}`"):
        assert words in first_section


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_links_to_each_of_its_references_and_to_nothing_that_an_install_lacks(name):
    folder = PLUGIN / "skills" / name
    links = {
        (file.parent / link).resolve()
        for file in folder.rglob("*.md")
        for link in re.findall(r"\]\(([^)]+)\)", file.read_text(encoding="utf-8"))
    }
    assert links == {file.resolve() for file in (folder / "references").iterdir()}


def test_the_triager_can_only_read():
    front, body = front_matter_and_body(PLUGIN / "agents/failure-triager.md")
    assert (front["name"], front["tools"]) == ("failure-triager", "Read, Grep, Glob")
    assert f"evalctl {TOOL_VERSION}." in body


def test_every_page_and_section_that_is_pointed_to_prints(cli):
    text = " ".join(" ".join(file.read_text(encoding="utf-8").split()) for file in TEXTS)
    lists = re.findall(r"\b[Pp]ages? ((?:`[a-z][a-z -]*`(?:, and |, | and )?)+)", text)
    pointers = {
        *re.findall(r"`(.+?)`", "".join(lists)),
        *re.findall(r"robot-docs page ([a-z][a-z -]*)`", text),
    }
    assert {"ci", "grading expectations", "drafting what-is-scrubbed"} <= pointers
    assert [words for words in pointers if cli("robot-docs", "page", *words.split()).exit] == []
