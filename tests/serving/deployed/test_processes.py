"""An agent that evalctl starts."""

import os
import signal
import socket

import pytest

from tests.conversation.runs import (
    ALL_PASS,
    ONLY_A,
    calls,
    everything_written,
    said,
    verdicts,
    why_not_started,
    why_skipped,
    with_script,
)
from tests.serving.deployed.services import FILE, described, free_port, is_alive, pids, started
from tests.support.cli import wait_until

pytestmark = pytest.mark.slow

ONE_JOB = ("--jobs", "1")
WITH_A_CHILD = """
child = subprocess.Popen(["sleep", "600"], process_group=0)
print(child.pid, file=open("pids.log", "a"), flush=True)
"""


def log_of(cli, trial="cancel-a"):
    return (cli.cwd / f"evals/runs/r/cases/{trial}/agent.log").read_text()


def test_eight_jobs_have_eight_processes_and_give_the_report_hash_of_one(cli):
    one = cli(*started(cli, "--trials", "4", *ONE_JOB))
    assert (verdicts(cli), len(pids(cli))) == (ALL_PASS, 1)
    waits_for_all = """
        is_first = not os.path.exists("first") and not open("first", "w").close()
        while not is_first and len(open("pids.log").readlines()) < 9:
            time.sleep(0.01)
    """
    eight = cli(*started(cli, "--trials", "4", "--jobs", "8", "--run-id", "r8", before=waits_for_all))
    assert eight.data["report_hash"] == one.data["report_hash"]
    assert len(pids(cli)) == 9
    assert not any(map(is_alive, pids(cli)))


def test_each_trial_keeps_what_was_printed_for_it(cli):
    cli(*started(cli, *ONE_JOB, top="print('Starting')", before="print('About', order, file=sys.stderr)"))
    assert log_of(cli).splitlines()[1:] == ["Starting", "About A1"]
    assert log_of(cli, "cancel-b").splitlines()[1:] == ["About B2"]


def test_a_flood_of_output_keeps_its_end(cli):
    cli(*started(cli, *ONLY_A, before="print('chatter\\n' * 500_000 + 'The end')"))
    lines = log_of(cli).splitlines()
    assert (lines[1], set(lines[2:-1]), lines[-1]) == (
        "[evalctl: earlier output was left out]",
        {"chatter"},
        "The end",
    )
    assert len(log_of(cli)) < 2**20 + 200


def test_a_process_that_dies_in_a_turn_is_quoted_and_replaced(cli):
    cli(*started(cli, *ONE_JOB, before="if order == 'B2': print('Out of luck'); os._exit(7)"))
    assert why_skipped(cli, "cancel-b") == (
        "E_AGENT_FAILED: The agent's process exited with 7. Its log ends: Out of luck"
    )
    assert (verdicts(cli)["shipped"], len(pids(cli))) == ("passed", 2)


def test_a_process_that_dies_between_turns_fails_its_trial(cli):
    dies_after = """
        self.finish = lambda: os.kill(os.getpid(), signal.SIGSEGV)
    """
    cli(*started(cli, *ONLY_A, before=dies_after, domain=with_script("Cancel A1", "And B2")))
    assert said(cli) == ["It is cancelled."]
    assert "was killed by SIGSEGV. It printed nothing." in why_skipped(cli)


def test_an_exception_in_a_turn_is_quoted_from_the_log(cli):
    cli(*started(cli, *ONLY_A, before="body['customer']"))
    assert why_skipped(cli).endswith("KeyError: 'customer'")


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ("import no_such_module", "exited with 1 before it answered. Its log ends: ModuleNotFoundError: No"),
        ("sys.exit()", "stay in the foreground"),
    ],
)
def test_a_process_that_never_answers_stops_the_run_before_it_exists(cli, top, words):
    assert words in why_not_started(cli, cli(*started(cli, top=top)))


def test_a_process_that_listens_elsewhere_is_given_up_on_and_ended(cli):
    reply = cli(*started(cli, top="time.sleep(600)", file=f"{FILE}start_timeout: 0.5\n"))
    assert "did not answer within 0.5 s" in why_not_started(cli, reply)
    wait_until(lambda: not any(map(is_alive, pids(cli))))


def test_a_program_that_is_missing_is_named(cli):
    reply = cli(*described(cli, FILE.replace("python", "no-such-program")))
    assert '"no-such-program" cannot be run: No such file or directory' in why_not_started(cli, reply)


def test_ready_waits_for_more_than_an_open_port(cli):
    top = """
        asked = []
        def health(self):
            asked.append(self.path)
            self.send_response(200 if len(asked) > 3 else 503)
            self.end_headers()
        Handler.do_GET = health
    """
    cli(*started(cli, *ONLY_A, top=top, before="return str(asked)", file=f"{FILE}ready: /up\n"))
    assert said(cli) == [str(["/up"] * 4)]


@pytest.mark.parametrize("ending", ["time.sleep(600)", "raise ValueError"])
def test_the_stragglers_of_an_unfinished_turn_cannot_reach_the_next_trial(cli, ending):
    before = f"""
        if order == "B2":
            pathlib.Path("old-url").write_text(os.environ["SHOP_URL"])
            {ending}
        if order == "C3":
            try:
                urllib.request.urlopen(open("old-url").read() + "/tools/cancel_order?id=C3", b"")
            except OSError as error:
                return str(error)
    """
    cli(*started(cli, *ONE_JOB, "--timeout", "2", before=before))
    assert (said(cli, "shipped"), calls(cli, "shipped")) == (["HTTP Error 410: Gone"], [])
    assert len(pids(cli)) == 2


def test_the_time_to_start_is_not_the_agents_turn(cli):
    slow_restart = "if len(open('pids.log').readlines()) == 2: time.sleep(2.5)"
    cli(*started(cli, *ONE_JOB, "--timeout", "2", top=slow_restart, file=f"{FILE}process_per: trial\n"))
    assert (verdicts(cli), len(pids(cli))) == (ALL_PASS, 3)


def test_a_process_that_cannot_start_again_skips_its_trials(cli):
    cli(
        *started(
            cli,
            *ONE_JOB,
            top="assert len(open('pids.log').readlines()) == 1",
            file=f"{FILE}process_per: trial\n",
        )
    )
    assert verdicts(cli) == {"cancel-a": "passed", "cancel-b": "skipped", "shipped": "skipped"}
    assert "AssertionError" in why_skipped(cli, "shipped")


def test_a_process_that_ignores_sigterm_is_ended_with_its_children(cli):
    cli(*started(cli, *ONLY_A, top=f"signal.signal(signal.SIGTERM, signal.SIG_IGN){WITH_A_CHILD}"))
    assert len(pids(cli)) == 2
    wait_until(lambda: not any(map(is_alive, pids(cli))))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("when", ["top", "before"])
def test_no_process_outlives_an_evalctl_that_is_killed(cli, how, when):
    hangs = WITH_A_CHILD + "open('hanging', 'w'); time.sleep(600)"
    child = cli.spawn(*started(cli, *ONLY_A, **{when: hangs}))
    wait_until((cli.cwd / "bot/hanging").exists)
    os.kill(child.pid, how)
    cli.finish(child)
    assert len(pids(cli)) == 2
    wait_until(lambda: not any(map(is_alive, pids(cli))), "the agent's processes to end")


def fixed_port(port):
    return FILE.replace('"${port}"', str(port)).replace("${port}", str(port))


def test_an_agent_with_a_fixed_port_takes_one_trial_at_a_time(cli):
    reply = cli(*started(cli, "--jobs", "4", file=fixed_port(free_port())))
    assert (verdicts(cli), len(pids(cli))) == (ALL_PASS, 1)
    assert "Trials go one at a time" in reply.stderr


def test_whatever_holds_a_fixed_port_already_is_never_spoken_to(cli):
    with socket.create_server(("127.0.0.1", 0)) as other:
        reply = cli(*started(cli, file=fixed_port(other.getsockname()[1])))
    assert "Something answers at 127.0.0.1:" in why_not_started(cli, reply)
    assert pids(cli) == []


def test_a_proxy_in_the_environment_does_not_hide_the_world(cli, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    cli(*started(cli, *ONLY_A))
    assert verdicts(cli) == {"cancel-a": "passed"}


def test_no_credential_is_stored_or_printed(cli, monkeypatch):
    secrets = {
        "MODEL_API_KEY": "dummy-inherited-key",
        "DESK": "Bearer dummy-header-value",
        "DATABASE": "postgres://shop:dummy-url-password@db/shop",
        "VAULT": "dummy-renamed-value",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    file = FILE.replace("env: {", "env: {PAY_SECRET: dummy-literal-value, SIGNING_KEY: 'env:VAULT', ")
    before = """
        print(os.environ, self.headers, "Authorization: Bearer dummy-from-its-own-vault")
        if order == "A1":
            return " ".join([os.environ["PAY_SECRET"], os.environ["SIGNING_KEY"], self.headers["X-Desk"]])
        raise ValueError(os.environ["MODEL_API_KEY"])
    """
    cli(*started(cli, before=before, file=f"{file}headers: {{X-Desk: 'env:DESK'}}\n"))
    assert said(cli) == ["*** *** Bearer ***"]
    assert why_skipped(cli, "cancel-b").endswith("ValueError: ***")
    assert "dummy-" not in everything_written(cli)
