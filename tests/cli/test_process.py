"""What only a real process shows: its streams, its terminal and its signals."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.support.shop import SHOP, rash_agent, set_up_shop
from tests.workflows.leaderboard.boards import GOOD, set_up


def on_a_terminal(cli, *words, **env):
    ours, theirs = pty.openpty()
    child = cli.spawn(*words, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", **env})
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    child.wait()
    return shown.decode()


@pytest.mark.slow
def test_a_closed_pipe_exits_141_in_silence(cli):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["capabilities"], ["jobs", "list", "--text"]):
        reply = cli.process(*words, stdout=writer)
        assert (reply.exit, reply.stderr) == (141, "")
    os.close(writer)


@pytest.mark.slow
def test_a_closed_stderr_costs_neither_the_envelope_nor_the_work(cli):
    set_up(cli, GOOD)
    reader, writer = os.pipe()
    os.close(reader)
    assert cli.process("bogus", stderr=writer).error["code"] == "E_UNKNOWN_COMMAND"
    assert (
        cli.process("leaderboard", "shop", "-m", "models.yaml", stderr=writer).data["outcome"] == "complete"
    )
    os.close(writer)


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_a_summary_in_colour(cli):
    shown = on_a_terminal(cli, *set_up_shop(cli, rash_agent()))
    assert ("3/3" in shown, "doing nothing passes 33.3%" in shown, "\x1b[31m" in shown) == (True, True, True)


@pytest.mark.parametrize(("flags", "env"), [(["--no-color"], {}), ([], {"NO_COLOR": "1"})])
def test_colour_can_be_turned_off(cli, flags, env):
    shown = on_a_terminal(cli, "doctor", *flags, **env)
    assert ("runtime" in shown, "\x1b" in shown) == (True, False)


@pytest.mark.slow
def test_accents_survive_an_ascii_locale(cli):
    run = set_up_shop(
        cli, rash_agent(), SHOP.replace("name: shop", "name: Á").replace("id: shipped", "id: Ángel")
    )
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    cli.write("agent.py", rash_agent().replace('"a")', '"a", encoding="utf-8")'))
    assert cli.process(*run, "--run-id", "r", env=env).data["run"]["status_counts"]["fail"] == 1
    assert "Ángel" in cli.process("report", "r", "--text", env=env, stderr=subprocess.DEVNULL).stdout


def test_a_fault_of_our_own_is_an_envelope_with_a_traceback_only_on_request(cli, monkeypatch):
    monkeypatch.setenv("EXPECT_INTERNAL_ERROR", "1")
    monkeypatch.setattr("evalctl.runs.directory.run_ids", lambda: 1 / 0)
    quiet = cli("jobs", "list")
    assert (quiet.exit, quiet.error["code"], "Traceback" in quiet.stderr) == (3, "E_INTERNAL", False)
    monkeypatch.setenv("EVALCTL_DEBUG", "1")
    assert "Traceback" in cli("jobs", "list").stderr


SIGNAL_ON_IMPORT = """\
import os, sys

def signal(*_):
    os.kill(os.getpid(), {number})
    for _ in range(1000): pass

class Field:
    __set_name__ = signal

class Doomed:
    __del__ = signal

def watch(event, args):
    if event == "import" and args[0] == "{module}":
        {action}

sys.addaudithook(watch)
"""


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name
)
@pytest.mark.parametrize(
    ("module", "action"),
    [
        ("evalctl.contract.errors", "signal()"),
        ("evalctl.runs.execution.engine", "Doomed()"),
        ("evalctl.runs.execution.engine", "type('Built', (), {'field': Field()})"),
    ],
    ids=["first imports", "in a finalizer", "while a class is built"],
)
def test_a_signal_during_start_up_gets_an_envelope_and_no_traceback(cli, number, module, action):
    run = set_up_shop(cli, rash_agent("time.sleep(5)"))
    cli.write("hook/sitecustomize.py", SIGNAL_ON_IMPORT.format(number=number, module=module, action=action))
    reply = cli.process(*run, env=os.environ | {"PYTHONPATH": "hook"})
    assert (reply.exit, reply.error["code"]) == (128 + number, "E_INTERRUPTED")
    assert "Traceback" not in reply.stderr
