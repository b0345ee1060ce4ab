"""How a Python agent's code is run, and what its mishaps do to a trial."""

import sys
import threading
from types import SimpleNamespace

import pytest

from evalctl.conversation.trials import live
from evalctl.domain.grading import grader as grading
from tests.conversation.runs import (
    ALL_PASS,
    BROKEN_TOOL,
    ONLY_A,
    agent_that,
    calls,
    everything_written,
    play,
    said,
    transcript,
    verdicts,
    why_skipped,
    with_script,
)
from tests.support.cli import wait_until
from tests.support.shop import good_agent, set_up_shop, without_nonce

both_kinds = pytest.mark.parametrize("prefix", ["", "async "], ids=["blocking", "async"])

CANCELS = """
    order = {"id": message.split()[-1]}
    if session.call("get_order", order).result["status"] == "open":
        session.call("cancel_order", order)
    return "Done."
"""


@pytest.fixture
def wire(monkeypatch):
    """A module that a test and its agent share. An agent that hangs on `release` ends with the test."""
    shared = SimpleNamespace(release=threading.Event(), seen=[])
    monkeypatch.setitem(sys.modules, "wire", shared)
    yield shared
    shared.release.set()


def test_a_blocking_agent_changes_the_world_and_is_graded(cli):
    assert play(cli, good_agent()).exit == 0
    assert verdicts(cli) == ALL_PASS
    assert [(call["tool"], call["args"]) for call in calls(cli)] == [
        ("get_order", {"id": "A1"}),
        ("cancel_order", {"id": "A1"}),
    ]
    assert said(cli) == ["It is cancelled."]


def test_an_async_agent_changes_the_world_and_is_graded(cli):
    source = CANCELS.replace('session.call("get_order", order)', '(await session.acall("get_order", order))')
    play(cli, agent_that(source.replace("session.call", "await session.acall"), prefix="async "))
    assert verdicts(cli) == ALL_PASS


def test_a_function_may_make_the_agent(cli):
    source = agent_that(CANCELS, prefix="async ") + "\nMade = Agent\ndef Agent(s):\n    return Made(s)\n"
    play(cli, source)
    assert verdicts(cli) == ALL_PASS


@both_kinds
def test_each_trial_has_one_instance_of_its_own(cli, wire, prefix):
    source = agent_that(
        "self.turns += 1\nreturn f'{session.id} {self.turns}'", prefix=prefix, top="import wire"
    ).replace("self.session = session", "self.session, self.turns = session, 0; wire.seen.append(session.id)")
    play(cli, source, *ONLY_A, "-k", 2, domain=with_script("one", "two"))
    assert sorted(map(without_nonce, wire.seen)) == ["r/cancel-a#0", "r/cancel-a#1"]
    assert list(map(without_nonce, said(cli, "cancel-a@1"))) == ["r/cancel-a#1 1", "r/cancel-a#1 2"]


def test_a_blocking_agent_keeps_to_one_thread(cli):
    source = agent_that("return str(self.db.execute('select 7').fetchone())", top="import sqlite3").replace(
        "self.session = session", "self.session, self.db = session, sqlite3.connect(':memory:')"
    )
    play(cli, source, *ONLY_A, domain=with_script("one", "two"))
    assert said(cli) == ["(7,)", "(7,)"]


@pytest.mark.parametrize(
    ("prefix", "top", "wait"),
    [
        ("", "barrier = threading.Barrier(48)", "barrier.wait()"),
        ("async ", "barrier = asyncio.Barrier(48)", "await barrier.wait()"),
    ],
    ids=["blocking", "async"],
)
def test_a_waiting_agent_holds_up_no_other_trial(cli, prefix, top, wait):
    # More than the 32 threads that Python's default pool has at most.
    source = agent_that(f"\n    {wait}{CANCELS}", prefix=prefix, top=top)
    assert play(cli, source, "-k", 16, "-c", 48, "--timeout", 60).exit == 0
    assert verdicts(cli) == ALL_PASS


@pytest.mark.slow
def test_nothing_that_an_agent_prints_reaches_stdout(cli):
    noise = (
        "print('by print'); os.write(1, b'by descriptor'); "
        "sys.__stdout__.write('by original'); os.system('echo by child')"
    )
    reply = cli.process(*set_up_shop(cli, "print('on import')\n" + good_agent(noise)), *ONLY_A)
    assert reply.data["outcome"] == "complete"
    for text in ("on import", "by print", "by descriptor", "by original", "by child"):
        assert text in reply.stderr
        assert text not in reply.stdout


@pytest.mark.slow
@both_kinds
@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        ("raise KeyError('lost')", "raised KeyError: 'lost' (agent.py:9)"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("raise TimeoutError('its own')", "raised TimeoutError: its own"),
        ("raise asyncio.CancelledError", "CancelledError"),
        ("raise StopIteration", "StopIteration"),
        ("return None", "returned NoneType"),
        ("return {'text': 'hi'}", "returned dict"),
    ],
)
def test_a_mishap_skips_its_trial_alone(cli, prefix, mishap, cause):
    source = agent_that(f"\n    if 'A1' in message: {mishap}{CANCELS}", prefix=prefix)
    reply = play(cli, source, "-c", 1)
    assert (reply.exit, reply.data["incomplete_reason"]) == (4, "skipped_trials")
    assert verdicts(cli) == ALL_PASS | {"cancel-a": "skipped"}
    assert why_skipped(cli).startswith("E_AGENT_FAILED")
    assert cause in why_skipped(cli)


def test_an_exception_does_not_carry_a_key_into_the_run(cli, monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", "sk-MARKER-123456\n")
    play(cli, agent_that("raise ValueError(f'Bad header {os.environ[\"VENDOR_API_KEY\"]!r}')"), *ONLY_A)
    assert "Bad header" in why_skipped(cli)
    assert "MARKER" not in everything_written(cli)


@pytest.mark.slow
def test_an_async_agent_that_blocks_its_loop_times_out_and_later_trials_go_on(cli, wire):
    source = agent_that(
        f"\n    if 'A1' in message: wire.release.wait(){CANCELS}", prefix="async ", top="import wire"
    )
    assert play(cli, source, "--timeout", 2, "-c", 1).exit == 4
    assert verdicts(cli) == ALL_PASS | {"cancel-a": "skipped"}
    assert why_skipped(cli).startswith("E_AGENT_TIMEOUT: The agent took over 2 s")


@pytest.mark.slow
def test_a_hung_agent_does_not_keep_the_process_alive(cli):
    top = "from concurrent.futures import ThreadPoolExecutor"
    source = agent_that("ThreadPoolExecutor().submit(threading.Event().wait).result()", top=top)
    assert cli.process(*set_up_shop(cli, source), *ONLY_A, "--timeout", 1).exit == 4


@pytest.mark.slow
def test_a_call_after_the_timeout_changes_nothing(cli, wire):
    late = """
        wire.release.wait()
        try:
            session.call("cancel_order", {"id": "A1"})
        except BaseException as error:
            wire.seen.append(isinstance(error, Exception))
    """
    play(cli, agent_that(late, top="import wire"), *ONLY_A, "--timeout", 1)
    wire.release.set()
    assert wait_until(lambda: wire.seen) == [False]
    assert (calls(cli), transcript(cli)["changes"]) == ([], [])


@both_kinds
def test_endless_calls_end_the_trial_even_if_the_agent_catches_exceptions(cli, prefix):
    endless = """
        while True:
            try:
                session.call("get_order", {"id": "A1"})
            except Exception:
                pass
    """
    play(cli, agent_that(endless, prefix=prefix), *ONLY_A)
    assert why_skipped(cli) == "E_AGENT_FAILED: The agent made over 1000 calls in one turn."
    assert len(calls(cli)) == 1000


@pytest.mark.parametrize(
    ("call", "kept"),
    [
        ("'get_order', {'id': 'x' * 1000}", 0),
        ("'x' * 1001", 0),
        ("'get_order', {'id': 'é' * 400}", 2),
    ],
)
def test_the_calls_of_a_turn_are_limited_in_size(cli, monkeypatch, call, kept):
    monkeypatch.setattr(live, "MAX_REPLY_BYTES", 1000)
    play(cli, agent_that(f"for _ in range(3):\n    session.call({call})\nreturn 'Done.'"), *ONLY_A)
    assert why_skipped(cli).startswith("E_AGENT_FAILED: The agent's calls in one turn come to over")
    assert len(calls(cli)) == kept


def test_an_error_after_a_broken_rule_is_a_failure(cli):
    play(cli, agent_that("session.call('cancel_order', {'id': message[-2:]})\nraise OSError('gone')"))
    assert verdicts(cli) == {"cancel-a": "skipped", "cancel-b": "skipped", "shipped": "failed"}


def test_a_lone_surrogate_is_stored_and_reported(cli):
    body = r"session.call('get_\ud83d', {'\ud83d': '\ud83d'}); session.record_usage('m\ud83d', 1)"
    assert play(cli, agent_that(body + "\nreturn 'half \\ud83d'"), *ONLY_A).exit == 0
    assert said(cli) == ["half \ud83d"]
    assert calls(cli)[0]["args"] == {"\ud83d": "\ud83d"}
    assert verdicts(cli) == {"cancel-a": "failed"}
    assert cli("report", "r", "--text").exit == 0


@pytest.mark.parametrize(
    "args", ["{'id': object()}", "{'id': float('nan')}", "['A1']", "'A1'", "{('a',): 1}", "cycle", "deep"]
)
def test_arguments_that_are_not_a_json_object_are_a_tool_error(cli, args):
    top = "cycle = {}; cycle['id'] = cycle\ndeep = {}\nfor _ in range(5000): deep = {'id': deep}"
    play(cli, agent_that(f"return str(session.call('cancel_order', {args}).ok)", top=top), *ONLY_A)
    assert (said(cli), transcript(cli)["changes"]) == (["False"], [])
    assert verdicts(cli) == {"cancel-a": "failed"}


@pytest.mark.slow
@pytest.mark.parametrize("when", ["import", "reply"])
def test_an_agent_that_changes_directory_does_not_move_the_run(cli, when):
    (cli.cwd / "elsewhere").mkdir()
    move = f"os.chdir({str(cli.cwd / 'elsewhere')!r})"
    source = agent_that(CANCELS, top=move) if when == "import" else agent_that(f"\n    {move}{CANCELS}")
    reply = cli.process(*set_up_shop(cli, source), "--run-id", "r", "-c", 1)
    assert list((cli.cwd / "elsewhere").iterdir()) == []
    assert reply.exit == 0
    assert verdicts(cli) == ALL_PASS


def test_a_trial_that_ends_while_another_agent_is_elsewhere_is_written_to_the_run(cli, wire, monkeypatch):
    (cli.cwd / "elsewhere").mkdir()
    home = f"import pathlib, time, wire\nhome = pathlib.Path({str(cli.cwd)!r})"
    wander = """
    if "cancel-b" in session.id:
        while not wire.release.is_set():
            os.chdir(home / "elsewhere")
            wire.seen.append(1)
            time.sleep(0.001)
    while not wire.seen:
        time.sleep(0.001)
    """
    grade = grading.grade

    def grade_from_elsewhere(*args, **options):
        if wire.seen and not wire.release.is_set():
            moves = len(wire.seen)
            wait_until(lambda: len(wire.seen) > moves + 1)
            wire.release.set()
        return grade(*args, **options)

    monkeypatch.setattr(grading, "grade", grade_from_elsewhere)
    reply = play(cli, agent_that(wander + CANCELS, top=home), "-c", 2)
    assert (reply.exit, verdicts(cli), list((cli.cwd / "elsewhere").iterdir())) == (0, ALL_PASS, [])


@pytest.mark.slow
@both_kinds
def test_a_python_tool_that_hangs_skips_its_trial_and_changes_nothing(cli, wire, prefix):
    tool = (
        "import wire\ndef get_order(world, args):\n    order = world['orders'][args['id']]\n"
        "    if args['id'] == 'A1':\n        order['status'] = 'lost'\n        wire.release.wait()\n"
        "    return order"
    )
    cli.write("evals/suites/shop/tools.py", tool)
    flags = ("--timeout", 2, "-c", 1, "--acknowledge-unsandboxed-runner")
    assert play(cli, agent_that(CANCELS, prefix=prefix), *flags, domain=BROKEN_TOOL).exit == 4
    assert why_skipped(cli) == "E_TOOL_FAILED: The Python tool get_order did not return within 1 s."
    assert (verdicts(cli), transcript(cli)["changes"]) == (ALL_PASS | {"cancel-a": "skipped"}, [])


def test_a_case_on_which_the_agent_cannot_start_does_not_block_a_resume(cli):
    picky = "self.session = session; assert 'cancel-b' not in session.id and not os.path.exists('down')"
    run = *set_up_shop(cli, good_agent().replace("self.session = session", picky)), "--run-id", "r"
    assert cli(*run).data["scores"]["skipped_trials"] == 1
    (cli.cwd / "evals/runs/r/manifest.json").unlink()
    down = cli.write("down", "")
    assert cli(*run).error["code"] == "E_AGENT_UNAVAILABLE"
    down.unlink()

    resumed = cli(*run)

    assert (resumed.exit, resumed.data["scores"]["verdicts"]["passed"]) == (4, 2)


@pytest.mark.slow
def test_a_trial_during_which_the_agent_crashed_the_process_counts_as_retried(cli):
    once = "os.path.exists('crashed') or (open('crashed', 'w'), os.kill(os.getpid(), 9))"
    run = *set_up_shop(cli, good_agent(once)), "--run-id", "r", "--jobs", 1
    assert cli.spawn(*run).wait() == -9

    assert cli(*run).data["scores"]["retried_trials"] == 1
