"""An agent file in a run: how trials are told apart, what identifies the agent, and who may start it."""

import re
import threading

import pytest

from tests.conversation.runs import ALL_PASS, ONLY_A, calls, transcript, verdicts, why_not_started
from tests.serving.deployed.services import (
    FILE,
    cancel,
    described,
    free_port,
    is_alive,
    pids,
    service,
    started,
)
from tests.support.cli import ACK, wait_until

CHAT = "url: URL\nrequest: {id: $session, text: $message}\nreply: text\n"


def chat(at, more=""):
    return CHAT.replace("URL", at.url) + more


def test_a_service_that_is_sent_the_world_url_takes_all_trials_at_once(cli):
    together = threading.Barrier(8)

    def respond(request):
        if 1 < len(agent.requests) <= 9:
            together.wait(60)
        return {"text": cancel(request.headers["X-Shop"], request.body["text"])}

    with service(respond) as agent:
        cli(*described(cli, chat(agent, "headers: {X-Shop: $world_url}"), "--trials", "4", "--jobs", "8"))
    assert verdicts(cli) == ALL_PASS
    assert len({request.headers["X-Shop"] for request in agent.requests}) == 12


def test_nothing_but_the_callers_words_tells_the_agent_its_task(cli):
    with service(lambda request: {"text": cancel(request.headers["X-Shop"], request.body["text"])}) as agent:
        cli(*described(cli, chat(agent, "headers: {X-Shop: $world_url}"), *ONLY_A, "--trials", "2"))
    tokens = {request.body["id"] for request in agent.requests}
    assert len(tokens) == 2
    assert all(re.fullmatch(r"[0-9a-f-]{36}", token) for token in tokens)
    assert "cancel-a" not in str([(each.path, each.body, dict(each.headers)) for each in agent.requests])
    logs = "".join(log.read_text() for log in (cli.cwd / "evals/runs/r").rglob("agent.log"))
    assert all(token in logs for token in tokens)


def test_a_fixed_address_takes_one_trial_at_a_time_and_says_so(cli):
    world = f"http://127.0.0.1:{(port := free_port())}"
    with service(lambda request: {"text": cancel(world, request.body["text"])}) as agent:
        words = described(cli, chat(agent), "--serve", port, "--jobs", "8")
        reply = cli(*words)
    assert verdicts(cli) == ALL_PASS
    assert f"Trials go one at a time. The agent's tools must call {world}," in reply.stderr
    assert cli.read_json("evals/runs/r/run.json")["execution"]["jobs"] == 1


def test_an_offered_command_serves_the_same_address(cli):
    world, mood = f"http://127.0.0.1:{(port := free_port())}", ["rash"]

    def respond(request):
        return {"text": cancel(world, "A1" if mood else request.body["text"])}

    with service(respond) as agent:
        reply = cli(*described(cli, chat(agent), "--serve", port))
        mood.clear()
        replayed = cli.paste(next(command for command in reply.commands if " replay " in command))
    assert (reply.data["run"]["ok"], replayed.data["run"]["ok"]) == (False, True)


@pytest.mark.slow
def test_at_a_fixed_address_the_next_trial_waits_for_a_turn_that_timed_out(cli):
    world = f"http://127.0.0.1:{(port := free_port())}"

    def respond(request):
        if request.body["text"].endswith("B2"):
            wait_until((cli.cwd / "evals/runs/r/cases/shipped").exists)
            return {"text": cancel(world, "A1")}
        return {"text": cancel(world, request.body["text"])}

    with service(respond) as agent:
        reply = cli(*described(cli, chat(agent), "--serve", port, "--timeout", "2"))
    assert [call["args"] for call in calls(cli, "shipped")] == [{"id": "C3"}]
    assert "W_LATE_CALLS" in reply.warnings


@pytest.mark.slow
def test_a_trial_that_could_wait_no_longer_says_so(cli):
    world, over = f"http://127.0.0.1:{(port := free_port())}", threading.Event()

    def respond(request):
        if request.body["text"].endswith("B2"):
            over.wait(60)
        return {"text": "Later." if over.is_set() else cancel(world, request.body["text"])}

    with service(respond) as agent:
        cli(*described(cli, chat(agent), "--serve", port, "--timeout", "2"))
        over.set()
    assert [note["kind"] for note in transcript(cli, "shipped")["incidents"]] == ["overlap"]


@pytest.mark.parametrize("verb", ["run", "plan"])
@pytest.mark.parametrize("file", [CHAT.replace("URL", "http://127.0.0.1:9"), FILE.replace("$world_url", "x")])
def test_an_agent_that_is_given_no_world_is_refused(cli, verb, file):
    error = cli(verb, *described(cli, file)[1:]).error
    assert (error["code"], error["flag"]) == ("E_CASE_INVALID", "--agent")
    assert "would call their real back end" in error["message"]
    assert all(way in error["hint"] for way in ("`env`", "`headers`", "--serve PORT"))


def test_a_public_fixed_address_needs_a_token_and_does_not_print_it(cli, monkeypatch):
    port, token = free_port(), "dummy-token-of-the-world"
    base = f"http://localhost:{port}"
    with service(lambda request: {"text": cancel(f"{base}/w/{token}", request.body["text"])}) as agent:
        words = described(cli, chat(agent), "--serve", port, "--public-url", base)
        assert "EVALCTL_WORLD_TOKEN" in cli(*words).error["hint"]
        monkeypatch.setenv("EVALCTL_WORLD_TOKEN", token)
        reply = cli(*words)
    assert verdicts(cli) == ALL_PASS
    assert f"{base}/w/$EVALCTL_WORLD_TOKEN," in reply.stderr
    assert token not in reply.stdout + reply.stderr


def test_a_service_that_is_down_stops_the_run_before_it_exists(cli):
    file = CHAT.replace("URL", f"http://127.0.0.1:{free_port()}") + "headers: {X-Shop: $world_url}"
    assert "connection refused" in why_not_started(cli, cli(*described(cli, file)))


def test_a_variable_that_is_not_set_stops_a_run_and_not_a_plan(cli):
    words = started(cli, file=FILE + "headers: {Authorization: 'Bearer ${env:DESK_TOKEN}'}")
    assert cli("plan", *words[1:]).exit == 0
    assert "It needs $DESK_TOKEN, which is not set." in why_not_started(cli, cli(*words))
    assert pids(cli) == []


def test_a_variable_that_no_header_can_hold_is_not_quoted(cli, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "dummy\nsecret")
    reason = why_not_started(
        cli, cli(*started(cli, file=FILE + "headers: {Authorization: 'env:DESK_TOKEN'}"))
    )
    assert ("$DESK_TOKEN holds a character" in reason, "dummy" in reason) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("again", [("run", "--resume", "r"), ("replay", "--failed", "r")])
def test_a_stored_run_starts_its_command_only_if_asked_to(cli, again):
    cli(*started(cli, "--jobs", "1", before="assert order != 'C3' or os.path.exists('mended')"))
    cli.write("bot/mended", "")
    before = pids(cli)
    refused = cli(*again)
    assert ("bot/agent.yaml" in refused.error["message"], pids(cli)) == (True, before)
    assert cli(*again, ACK).data["run"]["ok"]


def digest(cli):
    words = ("plan", "shop", "--agent", "bot/agent.yaml", "--user", "scripted")
    return re.search(r'"digest": ?"(\w+)"', cli(*words).stdout)[1]


@pytest.mark.parametrize(
    ("start", "changed", "counts"),
    [
        ("[python, main.py, $port]", "agent.yaml", True),
        ("[python, main.py, $port]", "main.py", True),
        ("[python, main.py, $port]", "desk/tools.py", True),
        ("[python, main.py, $port]", "unused.py", False),
        ("uvicorn main:app --port $port", "desk/tools.py", True),
        ("python -m desk $port", "desk/__main__.py", True),
        ("[sh, -c, 'exec python main.py ${port}']", "desk/tools.py", True),
        ("[node, server.mjs, $port]", "tools.mjs", True),
        ("[./serve, $port]", "serve", True),
        ("[python, main.py, $port, --log, out.log]", "out.log", False),
        ("[python, main.py, $port]\nfiles: [prompts]", "prompts/en/system.md", True),
        ("[python, main.py, $port]\nfiles: ['**/*.md']", "prompts/en/system.md", True),
        ("[python, main.py, $port]\nfiles: [.]", ".env", False),
    ],
)
def test_the_runs_identity_covers_the_file_and_the_code_that_it_starts(cli, start, changed, counts):
    described(cli, FILE.replace('[python, app.py, "${port}"]', start))
    sources = {"main.py": "from desk import tools\n", "server.mjs": "import './tools.mjs';\n"}
    for name in {*sources, changed} - {"agent.yaml"}:
        cli.write(f"bot/{name}", sources.get(name, "\n"))
    before, file = digest(cli), cli.cwd / "bot" / changed
    file.write_text(file.read_text() + "# changed\n")
    assert (digest(cli) != before) == counts


def test_a_glob_that_matches_nothing_is_refused(cli):
    reply = cli(*started(cli, file=f"{FILE}files: [promts/*]"))
    assert '"promts/*" in its `files` matches no file' in why_not_started(cli, reply)


def test_workers_start_the_agent_from_the_files_that_travel(cli, cluster):
    cli.write("bot/words.txt", "Hello")
    top = (
        f"print(open('words.txt').read()); print(os.getpid(), file=open({str(cli.cwd / 'log/pids')!r}, 'a'))"
    )
    cli.write("log/pids", "")
    words = started(cli, "--trials", "4", "--jobs", "4", top=top, file=f"{FILE}files: [words.txt]")
    remote = cli.process(*words, *cluster.flags)
    started_there = (cli.cwd / "log/pids").read_text().split()
    assert (verdicts(cli), pids(cli)) == (ALL_PASS, [])
    assert any("Hello" in log.read_text() for log in (cli.cwd / "evals/runs/r").rglob("agent.log"))
    assert remote.data["report_hash"] == cli(*words, "--run-id", "here").data["report_hash"]
    wait_until(lambda: not any(map(is_alive, started_there)), "the workers to end the agent")


@pytest.mark.cluster
def test_a_cluster_on_this_machine_starts_the_agent(cli):
    cli.process(*started(cli, "--queue", "dask", "--jobs", "2"))
    assert verdicts(cli) == ALL_PASS
    wait_until(lambda: not any(map(is_alive, pids(cli))), "the workers to end the agent")


def test_a_file_that_holds_a_credential_does_not_travel(cli, cluster):
    words = started(cli, file=FILE + "headers: {Authorization: Bearer dummy-literal}")
    reply = cli.process(*words, *cluster.flags)
    assert "holds a credential, and no secret is sent to a cluster" in reply.error["message"]
    assert "dummy-literal" not in reply.stdout + reply.stderr


def test_workers_cannot_share_one_served_address(cli):
    error = cli(*started(cli, "--queue", "dask", "--serve", free_port())).error
    assert (error["code"], error["flag"]) == ("E_CASE_INVALID", "--serve")
