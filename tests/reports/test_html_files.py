"""Where reports are written: by a run, and by `report --out`."""

import json
from pathlib import Path

import pytest

from evalctl.workflows.running import publish
from tests.reports.html_reading import text_of
from tests.support import workspace
from tests.support.cli import tree
from tests.support.shop import rash_agent, sessions, set_up_shop
from tests.support.stored_runs import patched_workspace

PAGE = Path("evals/runs/r/report.html")


@pytest.fixture
def run(cli):
    return *set_up_shop(cli, rash_agent()), "--run-id", "r"


@pytest.fixture
def opened(cli, monkeypatch):
    """The addresses that the browser was given."""
    cli.write("browser", f'#!/bin/sh\necho noise; echo "$1" >> "{cli.cwd}/opened"\n').chmod(0o755)
    monkeypatch.setenv("BROWSER", str(cli.cwd / "browser"))
    return lambda: (cli.cwd / "opened").read_text().split()


def test_a_domain_run_writes_its_page_and_out_copies_it(cli, run):
    assert cli(*run, "-o", "out").data["report_html"] == "out/report.html"
    assert Path("out/report.html").read_bytes() == PAGE.read_bytes()
    assert PAGE.read_text() == cli("report", "r", "--format", "html").stdout
    assert f"Report: {PAGE}" in cli(*run, "--text").stdout


def test_the_copy_is_under_this_calls_gates_and_the_runs_own_page_is_left_alone(cli, run):
    cli(*run)
    cli(*run, "--fail-under", 90, "-o", "out")
    assert "Gate failed (fail_under)" in text_of(Path("out/report.html"))
    assert "Gate failed (fail_under)" in text_of(Path(cli(*run, "--fail-under", 90).data["report_html"]))
    assert "Gate failed" not in text_of(PAGE)


def test_no_html_writes_none_and_leaves_no_older_page_beside_new_results(cli, run):
    cli(*run[:-1], "older", "-o", "out")
    mine = cli.write("kept/report.html", "my own page")
    for out in ("out", "kept"):
        assert cli(*run, "--no-html", "-o", out).data["report_html"] is None
    assert (PAGE.exists(), Path("out/report.html").exists(), mine.exists()) == (False, False, True)
    assert cli(*run).data["report_html"] == str(PAGE)


@pytest.mark.parametrize("renderer", ["report_html", "render_markdown"])
def test_a_report_that_cannot_be_rendered_loses_nothing(cli, run, monkeypatch, renderer):
    with monkeypatch.context() as broken:
        broken.setattr(publish, renderer, lambda *_: 1 / 0)
        reply = cli(*run, "--fail-on-fail", "-o", "out")
    assert (reply.exit, reply.warnings) == (6, ["W_REPORT_FAILED"])
    assert cli("status", "r").data["state"] == "completed"
    assert cli.read_json("out/results.json")["outcome"] == "gate_failed"
    assert cli.paste(reply.envelope["warnings"][0]["message"].split("`")[1]).data["path"] == "out/report.html"


@pytest.mark.slow
def test_open_gives_the_page_to_the_browser_and_keeps_stdout_clean(cli, run, opened):
    assert cli.process(*run, "--open").data["outcome"] == "complete"
    assert cli("replay", "--failed", "r", *run[2:6], "--run-id", "again", "--open").warnings == []
    assert opened() == [(cli.cwd / f"evals/runs/{id}/report.html").as_uri() for id in ("r", "again")]


def test_a_workspace_run_gets_a_page_only_to_open_it(cli, opened):
    assert patched_workspace(cli, "r").data["report_html"] is None
    assert not PAGE.exists()
    workspace.run(cli, "--open")
    assert opened() == [(cli.cwd / PAGE).as_uri()]


def test_a_browser_that_fails_is_only_a_warning(cli, run, monkeypatch):
    for name, value in {
        "BROWSER": "no-such-browser",
        "PATH": "",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
    }.items():
        monkeypatch.setenv(name, value)
    reply = cli(*run, "--open")
    assert (reply.exit, reply.warnings) == (0, ["W_BROWSER_UNAVAILABLE"])


def test_open_beside_no_html_is_refused_before_any_trial(cli, run):
    assert cli(*run, "--open", "--no-html").error["flag"] == "--open"
    assert sessions(cli) == []


@pytest.mark.parametrize(
    ("flags", "path", "start"),
    [
        ("--format html -o a/b.html", "a/b.html", "<!doctype html>"),
        ("--format junit -o a/b.XML", "a/b.XML", "<?xml"),
        ("--format junit -o a/b.html", "a/b.html/junit.xml", "<?xml"),
        ("--format markdown -o a", "a/report.md", "# evalctl report"),
        ("--format json -o a", "a/report.json", "{"),
        ("-o b.md", "b.md", "# evalctl report"),
        ("-o b.md/", "b.md/report.html", "<!doctype html>"),
        ("-o v1.2", "v1.2/report.html", "<!doctype html>"),
    ],
)
def test_out_names_a_file_by_its_extension_and_otherwise_a_folder(cli, run, flags, path, start):
    cli(*run, "--no-html")
    data = cli("report", "r", *flags.split()).data
    assert (data["path"], data["bytes"]) == (path, Path(path).stat().st_size)
    assert Path(path).read_text().startswith(start)
    assert not list(Path(path).parent.glob(".*.tmp"))


@pytest.mark.slow
def test_the_json_file_has_every_case(cli):
    workspace.play(cli, *(workspace.case(id=f"c{n}") for n in range(51)))
    cli("report", "r", "-o", "all.json")
    paged = cli("report", "r", "--limit", 51).data
    assert json.loads(Path("all.json").read_text()) == paged


@pytest.mark.parametrize(
    "flags",
    [
        "-o agent.py",
        "-o agent.py/x.html",
        "-o taken.html",
        "-o x --limit 1",
        "-o out/results.json",
        "-o evals/runs/r/run.json",
    ],
)
def test_a_bad_out_is_refused_and_nothing_is_written(cli, run, flags):
    cli(*run, "-o", "out", "--no-html")
    Path("taken.html").mkdir()
    before = tree(cli.cwd)
    assert cli("report", "r", *flags.split()).error["flag"] == "--out"
    assert tree(cli.cwd) == before


@pytest.mark.parametrize("format", ["html", "junit", "markdown"])
def test_without_out_nothing_is_written_and_json_still_gives_the_envelope(cli, run, format):
    cli(*run, "--no-html")
    before = tree(cli.cwd)
    assert cli("report", "r", "--format", format).stdout[0] in "<#"
    assert cli("report", "r", "--format", format, "--json").data["run"]["case_count"] == 3
    assert tree(cli.cwd) == before
