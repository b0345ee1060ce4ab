"""A Python agent's `close()` follows every trial, and never costs one."""

import signal

import pytest

from tests.conversation.runs import ALL_PASS, ONLY_A, play, said, transcript, verdicts
from tests.support.cli import wait_until
from tests.support.shop import SHOP, set_up_shop

AGENT = """\
import asyncio, os, pathlib, signal, sys, threading, time


def log(line):
    with open("closed.log", "a") as file:
        file.write(line + "\\n")


class Agent:
    def __init__(self, session):
        self.session, self.thread = session, threading.get_ident()

    {reply_is}def reply(self, message):
        order = {{"id": message.split()[-1]}}
        if self.session.call("get_order", order).result["status"] == "open":
            self.session.call("cancel_order", order)
        {reply}
        return "Done."

    {close_is}def close(self):
        {close}
"""
LOGS = "log(self.session.id.split('/')[1])"
STYLES = pytest.mark.parametrize(
    ("reply_is", "close_is"), [("", ""), ("async ", "async "), ("", "async "), ("async ", "")]
)


def agent(reply="pass", close=LOGS, reply_is="", close_is=""):
    return AGENT.format(reply=reply, close=close, reply_is=reply_is, close_is=close_is)


def closed(cli):
    log = cli.cwd / "closed.log"
    return sorted(log.read_text().splitlines()) if log.exists() else []


def warning(reply):
    return next(each["message"] for each in reply.envelope["warnings"] if each["code"] == "W_CLOSE_FAILED")


@STYLES
def test_it_is_called_once_for_each_trial_whether_that_passed_or_crashed(cli, reply_is, close_is):
    reply = play(cli, agent("assert 'B2' not in message", LOGS, reply_is, close_is))
    assert closed(cli) == ["cancel-a#0", "cancel-b#0", "shipped#0"]
    assert verdicts(cli) == ALL_PASS | {"cancel-b": "skipped"}
    assert "W_CLOSE_FAILED" not in reply.warnings


@pytest.mark.parametrize("reply_is", ["", "async "])
def test_a_plain_close_runs_on_the_thread_that_made_the_agent(cli, reply_is):
    play(cli, agent(close="log(str(self.thread == threading.get_ident()))", reply_is=reply_is))
    assert closed(cli) == ["True"] * 3


def test_an_async_close_can_leave_a_task_group_that_reply_entered(cli):
    opens = "import anyio; self.group = await anyio.create_task_group().__aenter__()"
    leaves = f"await self.group.__aexit__(None, None, None); {LOGS}"
    assert play(cli, agent(opens, leaves, "async ", "async ")).warnings == []
    assert len(closed(cli)) == 3


def test_a_context_variable_lasts_through_a_trial_and_reaches_no_other(cli):
    source = agent("await asyncio.sleep(0.01); return owner.get()", "pass", "async ").replace(
        "self.session, self.thread =", "owner.set(session.id); self.session, self.thread ="
    )
    play(cli, f"import contextvars\nowner = contextvars.ContextVar('owner')\n{source}")
    assert all(said(cli, trial) == [transcript(cli, trial)["session_id"]] for trial in ALL_PASS)


def test_it_follows_an_async_reply_that_timed_out(cli):
    source = agent("await asyncio.sleep(600)", f"await asyncio.sleep(0); {LOGS}", "async ", "async ")
    reply = play(cli, source, *ONLY_A, "--timeout", "1")
    assert (closed(cli), reply.data["trial_errors"][0]["code"]) == (["cancel-a#0"], "E_AGENT_TIMEOUT")


def test_it_follows_a_blocking_reply_that_timed_out_as_soon_as_that_returns(cli):
    go = cli.cwd / "go"
    waits = f"while not os.path.exists({str(go)!r}): time.sleep(0.01)"
    reply = play(cli, agent(waits), *ONLY_A, "--timeout", "1")
    assert (closed(cli), "still running" in warning(reply)) == ([], True)
    go.touch()
    wait_until(lambda: closed(cli) == ["cancel-a#0"])


@pytest.mark.parametrize(
    ("close", "close_is", "why"),
    [
        ("1 / 0", "", "ZeroDivisionError: division by zero (agent.py:21)"),
        ("sys.exit(0)", "", "SystemExit"),
        ("raise asyncio.CancelledError", "async ", "CancelledError"),
        ("time.sleep(30)", "", "had not ended after 1 s"),
        ("await asyncio.sleep(600)", "async ", "had not ended after 1 s"),
        ("self.session.call('cancel_order', {'id': 'C3'})", "", "TrialOver"),
    ],
)
def test_a_failure_in_it_is_a_warning_and_changes_no_grade(cli, close, close_is, why):
    reply = play(cli, agent(close=close, close_is=close_is), "--timeout", "1", "--jobs", "3")
    assert (reply.exit, verdicts(cli)) == (0, ALL_PASS)
    assert why in warning(reply)
    assert warning(cli("regrade", "r")) == warning(reply)


def test_a_close_that_kills_the_process_costs_no_trial(cli):
    words = set_up_shop(cli, agent("log('played')", "os.kill(os.getpid(), signal.SIGKILL)"))
    assert cli.process(*words, *ONLY_A, "--run-id", "r").exit == -signal.SIGKILL
    assert cli.process("run", "--resume", "r", "--agent", "agent.py").exit == 0
    assert (verdicts(cli), closed(cli)) == ({"cancel-a": "passed"}, ["played"])


def test_it_is_called_when_the_run_is_interrupted(cli):
    source = agent("log('began'); await asyncio.sleep(600)", LOGS, "async ", "async ")
    child = cli.spawn(*set_up_shop(cli, source, SHOP), *ONLY_A)
    wait_until(lambda: closed(cli))
    child.send_signal(signal.SIGINT)
    assert (cli.finish(child).exit, closed(cli)) == (130, ["began", "cancel-a#0"])


def test_it_is_called_on_an_agent_that_was_made_and_never_played(cli):
    assert play(cli, agent().replace("def reply", "def answer")).error["code"] == "E_AGENT_UNAVAILABLE"
    assert closed(cli) == ["cancel-a#0"]


def test_usage_that_it_records_counts(cli):
    reply = play(cli, agent(close="self.session.record_usage('claude-sonnet-5-5', 1000)"), *ONLY_A)
    assert reply.data["usage"]["models"][0]["input_tokens"] == 1000
