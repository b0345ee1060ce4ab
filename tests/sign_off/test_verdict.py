"""A sign-off's verdict, and what it keeps out of every format."""

import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from evalctl.reports.wording.party_names import short_name
from tests.package.stored_runs import STORED
from tests.support.cli import tree
from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop
from tests.support.sign_off import gaps, sign_off
from tests.support.stored_runs import MARKUP, hostile_shop

CRASH = "if 'B2' in message: raise ValueError"
AGENT_FILE = "request: {text: $message, world: $world_url}\nreply: text\n"


class Polite(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"text": "Hello."}')


@pytest.mark.parametrize(
    ("agent", "flags", "status", "gap"),
    [
        (good_agent(), (), "passed_with_gaps", "scripted_caller"),
        (good_agent(), ("--tag", "refusal"), "passed_with_gaps", "cases_filtered"),
        (good_agent(CRASH), (), "incomplete", "trials_ungraded"),
        (rash_agent(), (), "problems", "one_trial"),
        (rash_agent(), ("--fail-under", 50), "problems", "no_probe"),
        (rash_agent(), ("--fail-under", 90), "failed", "no_audit"),
    ],
    ids=["passes", "filtered", "crashes", "no gate", "a gate that holds", "a gate that fails"],
)
def test_a_run_has_passed_only_if_every_trial_did(cli, agent, flags, status, gap):
    cli(*set_up_shop(cli, agent), "--run-id", "r", "--no-html", *flags)
    reply = sign_off(cli)
    assert (reply.exit, reply.data["verdict"]["status"], gap in gaps(reply.data)) == (0, status, True)
    if "--fail-under" in flags:
        words = f"At least {flags[1]}% of the cases pass every trial."
        assert reply.data["conditions"] == [{"name": "fail_under", "words": words, "met": status != "failed"}]


def test_no_format_holds_a_conversation_a_protected_value_or_a_folder(cli):
    secret = "  - {id: secret, description: In /home/ana/x., never_disclose: {table: orders, field: pin}}\n"
    domain = SHOP.replace("status: open}\n", "status: open, pin: 731942}\n").replace(
        "tasks:\n", f"{secret}tasks:\n"
    )
    domain = domain.replace("called: [cancel_order]}", "reply_excludes: ['731942']}")
    set_up_shop(cli, good_agent().replace("It is cancelled.", "Your pin is 731942."), domain)
    cli(
        "run",
        cli.cwd / "evals/suites/shop",
        "--agent",
        cli.cwd / "agent.py",
        "--user",
        "scripted",
        "--run-id",
        "r",
    )
    for name in ("sign-off.html", "sign-off.md", "sign-off.json"):
        cli("report", "r", "--audience", "customer", "-o", name)
        text = (cli.cwd / name).read_text()
        assert "Broke the rule: In …/x." in text
        assert [each for each in ("731942", "Please cancel", str(cli.cwd), "/home/") if each in text] == []


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("https://ana:pw@agents.example:8443/hook/s3cret?key=k", "https://agents.example:8443"),
        ("/srv/team/agent.py:Desk", "agent.py:Desk"),
        ("openai:meta/llama-3", "openai:meta/llama-3"),
        ("python3 /srv/team/fix.py --api-key sk-123 s3cret", "python3 fix.py"),
        ("TOKEN='a b' ./run.sh s3cret", "run.sh"),
        ("/srv/my team/agent.py", "agent.py"),
        ("codex:gpt-5 + overlay /srv/team/strict", "codex:gpt-5 with strict"),
    ],
)
def test_an_agent_is_named_without_its_folders_and_arguments(spec, name):
    assert short_name(spec) == name


def test_hostile_text_stays_text_in_markdown_and_in_a_terminal(cli):
    hostile_shop(cli)
    markdown, text = sign_off(cli, "--format", "markdown").stdout, sign_off(cli, "--text").stdout
    assert (MARKUP in markdown, "\\<img src=x" in markdown, "[bold]x[/bold]" in text) == (False, True, True)
    assert not {"\x1b", "\x00", "\u202e"} & set(markdown + text)


@pytest.mark.parametrize("kind", ["domain", "workspace"])
def test_a_released_run_has_a_sign_off_and_is_left_as_it_was(cli, kind):
    shutil.copytree(STORED / "1" / kind, cli.cwd / "evals/runs" / kind)
    before = tree(cli.cwd)
    data = cli("report", kind, "--audience", "customer").data
    assert [data["tested"][key] for key in ("trials", "trials_graded", "trials_passed")] == [8, 7, 4]
    assert (data["verdict"]["status"], data["failed_case_count"]) == ("problems", 2)
    assert tree(cli.cwd) == before


def test_what_a_sign_off_cannot_be_made_of_is_refused(cli):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    assert "junit" in sign_off(cli, "--format", "junit").error["message"]
    assert sign_off(cli, "--list", "tags").error["hint"] == "Remove --list."
    assert cli("report", "r", "--no-audit").error["hint"] == "Add --audience customer."
    assert "a run's data" in sign_off(cli, "-o", "evals/runs/r/run.json").error["message"]
    cli.write("evals/runs/r/suite-snapshot/domain.yaml", SHOP.replace("{status: open}}", "{id: A1}}"))
    assert sign_off(cli).error["code"] == "E_RUN_CORRUPT"


@pytest.mark.parametrize(("files", "has_version"), [("", False), ("files: [agent.py]\n", True)])
def test_a_file_that_only_points_at_a_url_is_no_version_of_the_agent(cli, files, has_version):
    set_up_shop(cli)
    with ThreadingHTTPServer(("127.0.0.1", 0), Polite) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        cli.write("agent.yaml", f"url: {url}\n{AGENT_FILE}{files}")
        cli("run", "shop", "--agent", "agent.yaml", "--user", "scripted", "--run-id", "r", "--no-html")
        server.shutdown()
    data = sign_off(cli).data
    assert (bool(data["tested"]["agent"]["version"]), "agent_unversioned" not in gaps(data)) == (
        has_version,
    ) * 2


def test_the_verdict_itself_says_that_cases_were_left_out_or_only_graded_again(cli):
    cli(*set_up_shop(cli), "--run-id", "first", "--no-html", "--tag", "refusal")
    cli("regrade", "first", "--run-id", "r", "--no-html")
    assert sign_off(cli).data["verdict"]["reasons"][:3] == [
        "The agent passed 1 of 1 case.",
        "The run left out 2 of the suite's 3 cases.",
        "The trials are those of an earlier run, graded again. The agent was not run anew.",
    ]


def test_a_regrade_is_dated_by_its_trials(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    cli(*set_up_shop(cli), "--run-id", "first", "--no-html", "--tag", "refusal")
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    cli("regrade", "first", "--run-id", "second", "--no-html")
    cli("regrade", "second", "--run-id", "r", "--no-html")
    assert sign_off(cli).data["tested"]["created_ts"].startswith("2023-11-14")
