"""`--user caller.py`."""

import pytest

import evalctl
from tests.conversation.runs import ALL_PASS, ONLY_A, events, verdicts, why_skipped
from tests.support.cli import ACK
from tests.support.shop import set_up_shop


def caller_that(body, prefix=""):
    return (
        "import time\n"
        "class Caller:\n"
        "    def __init__(self, session):\n"
        "        self.session = session\n"
        f"    {prefix}def reply(self, message):\n"
        f"        {body}\n"
    )


ASKS_ONCE = "return None if message else self.session.instructions.rstrip('.')"


def play(cli, source, *flags):
    cli.write("caller.py", source)
    return cli(*set_up_shop(cli)[:-1], "caller.py", "--run-id", "r", *flags)


@pytest.mark.parametrize("prefix", ["", "async "])
def test_it_plays_each_task_from_its_instructions_and_reports_its_usage(cli, prefix):
    reply = play(cli, caller_that(f"self.session.record_usage('mine', 7); {ASKS_ONCE}", prefix))
    assert (verdicts(cli), [event["text"] for event in events(cli, "caller")]) == (
        ALL_PASS,
        ["Cancel order A1"],
    )
    [spend] = reply.data["usage"]["models"]
    assert (spend["role"], spend["input_tokens"]) == ("caller", 3 * 2 * 7)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("raise KeyError('x')", "The caller raised KeyError: 'x' (caller.py:6)"),
        ("return None", "hung up before it had spoken"),
        ("return 7", "returned int"),
        ("return ' '", "empty text"),
        pytest.param("time.sleep(60)", "took over 1 s", marks=pytest.mark.slow),
    ],
)
def test_a_caller_that_fails_skips_the_trial_and_is_blamed(cli, body, why):
    assert play(cli, caller_that(body), "--tasks", "cancel-a", "--timeout", "1").exit == 4
    assert why_skipped(cli).startswith("E_CALLER_FAILED")
    assert why in why_skipped(cli)


@pytest.mark.parametrize(
    ("source", "said"),
    [("import absent", "Importing it raised"), ("class Mine:\n  def reply(self, m): pass", "caller.py:Mine")],
)
def test_one_that_cannot_be_imported_starts_no_run(cli, source, said):
    error = play(cli, source).error
    assert (error["code"], said in error["message"] + error["hint"]) == ("E_CALLER_UNAVAILABLE", True)
    assert not (cli.cwd / "evals/runs").exists()


def test_a_stored_caller_is_imported_only_on_the_invokers_word_and_only_unchanged(cli):
    play(cli, caller_that("raise OSError"), *ONLY_A)
    resume = ("run", "--resume", "r", "--agent", "agent.py")
    refused = cli(*resume)
    assert (refused.exit, "--user" in refused.error["hint"]) == (2, True)
    assert cli(*resume, ACK).exit == 4
    cli.write("caller.py", caller_that(ASKS_ONCE))
    assert cli(*resume, "--user", "caller.py").error["code"] == "E_RUN_CONFLICT"


def test_the_api_takes_the_class(cli):
    class Caller:
        def __init__(self, session: evalctl.CallerSession):
            self.lines = iter(session.script)

        def reply(self, message):
            return next(self.lines, None)

    set_up_shop(cli)
    assert evalctl.run("shop", agent="agent.py", user=Caller).scores.verdicts.passed == 3


@pytest.mark.cluster
def test_it_travels_to_a_dask_worker(cli):
    play(cli, caller_that(ASKS_ONCE), "--queue", "dask", "--jobs", "1")
    assert verdicts(cli) == ALL_PASS
