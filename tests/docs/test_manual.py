"""The manual's examples run. One that cannot says so in its first line, as in `# Needs a paid model.`"""

import ast
import os
import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from evalctl.files.formats.yaml_reader import parse_yaml
from tests.docs.pages import MANUAL, ROOT, blocks, name_of
from tests.support import sandbox

# Their examples meet a fake model or a service, in a test of their own.
RUN_ELSEWHERE = {
    "docs/reference/agents.md": "tests/conversation/test_agents_page.py",
    "docs/reference/drafting-walkthrough.md": "tests/drafting/test_walkthrough.py",
}
# Whatever else a page starts might install something, reach a network, or run these tests again.
PROGRAMS = ("cat", "cp", "echo", "evalctl", "git", "install", "ls", "mkdir", "printf", "sed", "spoolctl")
# The page in whose directory a guide's example goes on, in the order of the README's table.
FOLLOWS = {
    "docs/connect-your-agent.md": "docs/from-openapi.md",
    "docs/writing-tasks.md": "docs/connect-your-agent.md",
    "docs/find-bugs.md": "docs/writing-tasks.md",
}


def examples(page):
    return [block for block in blocks(page) if block.is_shell or block.language == "python"]


def bash(script, **env):
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def run_line(cli, line, *, as_text):
    """What the line prints. It exits 0, unless it ends in a comment such as `# exit 6`."""
    words = shlex.split(line, comments=True)
    if words[0] == "make":  # It is what runs these tests, so it only shows that it knows the target.
        subprocess.run([*words, "--dry-run"], cwd=ROOT, capture_output=True, check=True)
        return ""
    assert words[0] in PROGRAMS, (
        f"Start the block with a line `# Needs ...`, to keep this from running: {line}"
    )
    if words[0] == "evalctl" and not re.search(r"[|<>&;$*~]", " ".join(words)):
        reply = cli(*words[1:], *(["--text"] if as_text and "--json" not in words else []))
        exit, stdout, stderr = reply.exit, reply.stdout, reply.stderr
    else:
        done = bash(line)
        exit, stdout, stderr = done.returncode, done.stdout, done.stderr
    stated = re.search(r" # exit (\d+)", line)
    assert exit == int(stated[1] if stated else 0), f"{line}\n{stderr}"
    return stdout


def assert_quotes(quote, printed):
    """Each part of the quote was printed, in its order. `…` stands for anything, and spacing is ignored."""
    rest = "".join(printed.split())
    for part in re.split("…|\n", quote):
        wanted = "".join(part.split())
        assert wanted in rest, f"The page quotes {part!r}, but its commands printed:\n{printed}"
        rest = rest[rest.index(wanted) + len(wanted) :]


def run_python(cli, code):
    names = {"__name__": "example"}
    exec(code, names)
    for name, function in names.items():
        if name.startswith("test_"):
            function(cli.cwd)


def run_page(cli, page):
    """A block in the language `output` quotes what the shell block before it prints on a terminal."""
    for block, following in pairwise([*blocks(page), None]):
        if block.file:
            cli.write(block.file, block.text)
        if block.is_shell and not (block.needs_more or block.file):
            is_quoted = following is not None and following.language == "output"
            printed = "".join(run_line(cli, line, as_text=is_quoted) for line in block.lines)
            if is_quoted:
                assert_quotes(following.text, printed)
        elif block.language == "python" and not block.needs_more:
            run_python(cli, block.text)


def run_with_earlier_pages(cli, name):
    if name in FOLLOWS:
        run_with_earlier_pages(cli, FOLLOWS[name])
    run_page(cli, ROOT / name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in MANUAL if examples(page) and name_of(page) not in RUN_ELSEWHERE], ids=name_of
)
def test_a_pages_examples_run_in_order_and_exit_as_it_says(cli, monkeypatch, page):
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("HOME", str(cli.cwd))
    cli.write(".gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n")
    if any("--sandbox bubblewrap" in block.text and not block.needs_more for block in examples(page)):
        sandbox.settings("bubblewrap")  # Skips the test where that cannot start.
    run_with_earlier_pages(cli, name_of(page))


@pytest.mark.parametrize(
    "block",
    [
        "sh\nevalctl status absent",
        "sh\nevalctl jobs list  # exit 6",
        "sh\nevalctl status absent | cat",
        "sh\ntrue",
        "sh\necho one two\n```\n```output\ntwo … one",
        "python\ndef test_it(tmp_path):\n    assert not tmp_path.exists()",
    ],
)
def test_a_wrong_example_fails(cli, block):
    with pytest.raises(AssertionError):
        run_page(cli, cli.write("page.md", f"```{block}\n```\n"))


def test_an_example_that_is_not_run_here_is_parsed():
    for page in MANUAL:
        for block in blocks(page):
            assert block.language or not re.match(r"evalctl [a-z]", block.text), (
                f"{page}: mark it sh or text."
            )
            if block.language == "python":
                ast.parse(block.text, name_of(page))
            elif block.is_shell and block.needs_more:
                checked = subprocess.run(["bash", "-n"], input=block.text, capture_output=True, text=True)
                assert checked.returncode == 0, f"{page}: {checked.stderr}"
    for page, test in RUN_ELSEWHERE.items():
        assert Path(page).name in (ROOT / test).read_text(encoding="utf-8")


def ci_steps(job):
    files = (block for block in blocks(ROOT / "docs/ci.md") if block.language == "yaml")
    workflows = (parse_yaml(block.text, "ci").value["jobs"] for block in files)
    [steps] = [jobs[job]["steps"] for jobs in workflows if job in jobs]
    return {step.get("name"): step.get("run") for step in steps}


@pytest.mark.slow
def test_the_nightly_probe_fails_on_a_finding_and_leaves_its_report_and_its_task(cli):
    cli("init", "--example", "freight")
    flags = "--agent scripted:hasty --tasks damaged-cargo --vary faults --budget 30 --max-cost 20"

    assert (
        bash(
            ci_steps("probe")["Probe the agent"], SUITE="freight", FLAGS=flags, GITHUB_RUN_NUMBER="7"
        ).returncode
        == 6
    )
    assert Path("out/report.html").exists()
    assert cli("review", "freight").data["pending_count"] == 1


@pytest.mark.slow
def test_the_ci_job_records_a_baseline_on_main_and_fails_a_worse_pull_request(cli):
    steps = ci_steps("evals")
    cli("init", "--example", "freight")

    def job(agent):
        flags = f"--agent scripted:{agent} --tag negotiation"  # Enough cases for a drop to be significant.
        ran = bash(steps["Run the suite"], SUITE="freight", FLAGS=flags)
        assert bash(steps["Write the reports"], GITHUB_STEP_SUMMARY="summary.md").returncode == 0
        return ran

    assert job("careful").returncode == bash(steps["Keep this run as the baseline"]).returncode == 0
    cli("jobs", "prune", "ci", "--yes")
    with Path("evals/suites/freight/policy.md").open("a", encoding="utf-8") as policy:
        policy.write("Thank the caller at the end.\n")
    assert job("careful").returncode == 0
    cli("jobs", "prune", "ci", "--yes")
    worse = job("naive")
    assert (worse.returncode, "significant_drop" in worse.stderr) == (6, True)
    assert "| broken |" in Path("summary.md").read_text(encoding="utf-8")
    assert "<failure" in Path("out/junit.xml").read_text(encoding="utf-8")
