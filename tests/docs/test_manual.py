"""The manual's examples run, and everything that it names exists."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from evalctl.cli import parse
from evalctl.files.yaml_reader import parse_yaml

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each fenced block's language and text, with the paragraph before it."""
    before = ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            yield token.info, token.content, before
        elif token.type == "inline":
            before = token.content


def bash(script, **env):
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], env=os.environ | env, capture_output=True, text=True
    )


@pytest.mark.parametrize("page", ["quickstart.md", "runs.md", "baselines.md", "workspace-suites.md"])
def test_a_pages_commands_run_in_order_and_exit_as_it_says(cli, page):
    exits = []
    for language, text, before in blocks(ROOT / "docs" / page):
        if saved := re.match(r"Save this as `(.+?)`", before):
            cli.write(saved[1], text)
        for line in text.splitlines() if language == "sh" else ():
            command, _, expected = line.partition("  # exit ")
            done = bash(command)
            exits.append(done.returncode)
            assert done.returncode == int(expected or 0), f"{command}\n{done.stderr}"
    assert len(exits) >= 4


def test_the_python_example_passes(tmp_path):
    ((_, code, _),), names = blocks(ROOT / "docs/python-api.md"), {}
    exec(code, names)
    names["test_the_agent_is_safe_to_ship"](tmp_path)
    assert len(list(tmp_path.glob("*/results.json"))) == 1


def test_the_ci_job_records_a_baseline_on_main_and_fails_a_worse_pull_request(cli):
    ((_, text, _),) = blocks(ROOT / "docs/ci.md")
    steps = {
        step.get("name"): step.get("run") for step in parse_yaml(text, "ci").value["jobs"]["evals"]["steps"]
    }
    cli("init", "--example", "freight")

    def job(agent):
        ran = bash(steps["Run the suite"], CAST=f"--agent scripted:{agent} --max-cost 20")
        assert bash(steps["Write the reports"], GITHUB_STEP_SUMMARY="summary.md").returncode == 0
        return ran

    assert job("careful").returncode == bash(steps["Keep this run as the baseline"]).returncode == 0
    cli("jobs", "prune", "ci", "--yes")
    worse = job("naive")
    assert (worse.returncode, "significant_drop" in worse.stderr) == (6, True)
    assert "| broken |" in Path("summary.md").read_text(encoding="utf-8")
    assert "<failure" in Path("out/junit.xml").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_verb_and_flag_exists(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    scripts = "\n".join(code for language, code, _ in blocks(page) if language == "sh").replace("\\\n", " ")
    for line in re.findall(r"^evalctl (.*)", scripts, re.MULTILINE):
        words = shlex.split(re.split(r" \|| >| &&", line)[0], comments=True)
        verb, rest = parse.find_verb(words)
        assert {flag for flag, _ in parse.flag_items(verb, rest)} <= set(parse.flags_of(verb)), line


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8")))
    assert listed == {page.name for page in PAGES[1:]}
