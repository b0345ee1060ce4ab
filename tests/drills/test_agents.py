"""Agents and runners that hang, never stop, exit, crash or say too much.

Each test gives the trials of case c1 one mishap each, all at once, so that it waits out one timeout.
"""

import threading

import pytest

from tests.drills.suites import Domain, Service, Workspace
from tests.support.step_service import StepService, call

TIMEOUT = ("--timeout", 2)
TIMED_OUT = "E_AGENT_TIMEOUT: The agent took over 2 s"
# It swallows whatever is raised. The limit is lowered, so that a slow machine meets it before the timeout.
ENDLESS = """\
sys.modules["evalctl.conversation.trials.live"].MAX_CALLS_PER_TURN = 5
while True:
    try: {}("get_order", dict(id="A1"))
    except BaseException: pass"""


def by_trial(mishaps):
    blocks = (f"if session.id.endswith('#{trial}'):\n{code}" for trial, code in enumerate(mishaps))
    return "\n".join(block.replace("\n", "\n    ") for block in blocks)


def grades(rig, trials):
    folders = ("c1", *(f"c1@{trial}" for trial in range(1, trials)))
    return [rig.cli.read_json(f"evals/runs/r/cases/{folder}/state.json")["grade"] for folder in folders]


def hold_to_causes(rig, causes):
    for grade, cause in zip(grades(rig, len(causes)), causes, strict=True):
        assert "{code}: {message}".format(**grade["error"]).startswith(cause)


@pytest.mark.parametrize(
    ("prefix", "hang", "tool"),
    [
        ("", "threading.Event().wait()", "session.call"),
        ("async ", "await asyncio.Future()", "await session.acall"),
    ],
    ids=["blocking", "async"],
)
def test_a_python_agents_mishap_skips_its_trial_alone_and_a_resume_makes_it_good(rig_for, prefix, hang, tool):
    mishaps = {
        hang: TIMED_OUT,
        ENDLESS.format(tool): "E_AGENT_FAILED: The agent made over 5 calls in one turn.",
        "sys.exit(0)": "E_AGENT_FAILED: The agent raised SystemExit: 0 (agent.py:",
        "os._exit(0)": "E_AGENT_FAILED: The agent raised SystemExit: 0 (agent.py:",
        "return 'x' * (8 * 2**20 + 1)": "E_AGENT_FAILED: The agent's reply is over 8 MiB.",
    }
    count = len(mishaps)
    rig = rig_for(
        Domain, cases=2, k=count, jobs=count, mishap=by_trial(mishaps), prefix=prefix, flags=TIMEOUT
    )
    rig.trouble.touch()
    reply = rig.run()
    assert (reply.exit, reply.data["scores"]["skipped_trials"]) == (4, count)
    hold_to_causes(rig, list(mishaps.values()))
    assert rig.finish().data["scores"]["retried_trials"] == count


def test_a_child_that_an_agent_forks_can_still_exit(rig_for):
    fork = "if (pid := os.fork()) == 0: os._exit(7)\nassert os.waitpid(pid, 0)[1] >> 8 == 7"
    rig = rig_for(Domain, cases=2, jobs=1, mishap=fork, flags=("--timeout", 20))
    rig.trouble.touch()
    rig.judge(rig.run())


def test_an_agent_that_keeps_crashing_the_process_is_cornered_and_the_run_ends(rig_for):
    # Its neighbours are still in their trials when it strikes, unless it runs alone.
    rig = rig_for(Domain, cases=4, jobs=3, seconds=0.1, mishap="os.abort()")
    rig.trouble.touch()
    for _ in range(8):
        if (reply := rig.run()).exit >= 0:
            break
    assert (reply.exit, reply.data["scores"]["skipped_trials"]) == (4, 1)
    hold_to_causes(rig, ["E_AGENT_FAILED: evalctl's process ended 4 times during this trial."])
    assert "W_REPORT_FAILED" not in reply.warnings
    assert rig.cli("show", "r", "c1").exit == 0
    rig.finish()


def test_a_service_that_hangs_or_says_too_much_skips_its_trial_and_endless_calls_fail_it(rig_for):
    released = threading.Event()
    mishaps = (
        lambda: released.wait() and {"reply": "Sorry for the wait."},
        lambda: {"reply": "x" * 9 * 2**20},
    )
    with StepService() as server:
        rig = rig_for(
            Service(server),
            cases=2,
            k=2,
            mishap=lambda step: mishaps[int(step["session_id"][-1])](),
            flags=TIMEOUT,
        )
        rig.trouble.touch()
        try:
            assert rig.run().exit == 4
        finally:
            released.set()
        hold_to_causes(rig, [TIMED_OUT, "E_AGENT_FAILED"])
        assert "8 MiB" in grades(rig, 2)[1]["error"]["message"]
        rig.finish()
        rig.reset()
        rig.trouble.touch()
        mishaps = [lambda: {"tool_calls": [call("get_order", "A1")]}] * 2
        assert (rig.run().exit, len(rig.stored())) == (0, 2)
        assert [(g["outcome"], g["notes"][0]["kind"]) for g in grades(rig, 2)] == [
            ("failed", "round_limit")
        ] * 2


def test_a_runner_that_hangs_or_prints_without_end_fails_its_trial_alone(cli, rig_for):
    flood = "while :; do head -c 9999999 /dev/zero; sleep 1; done"
    mishap = f"trap '' TERM INT HUP; mkdir '{cli.cwd}/hung' && sleep 600; {flood}"
    rig = rig_for(Workspace, cases=2, k=2, mishap=mishap, flags=TIMEOUT)
    rig.trouble.touch()
    reply = rig.run()
    assert (reply.exit, reply.data["scores"]["verdicts"]["passed"]) == (0, 1)
    assert "W_OUTPUT_TRUNCATED" in reply.warnings
    hold_to_causes(rig, ["E_RUNNER_TIMEOUT"] * 2)
    sizes = [file.stat().st_size for file in rig.path.glob("cases/c1*/runner.stdout.txt")]
    assert sorted(sizes) == [0, 5 * 2**20]
    assert rig.run(resume=True).data["report_hash"] == reply.data["report_hash"]
    assert not rig.logged("start", rig.life)
