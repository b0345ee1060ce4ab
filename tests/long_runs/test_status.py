"""`status` of a run in flight. The times are set by the test, so nothing here waits."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from evalctl.runs.directory import RunDir
from evalctl.runs.reservation import Reservation
from tests.cli.test_start_up import LIST_MODULES, SLOW
from tests.support.shop import rash_agent, set_up_shop

RUN = Path("evals/runs/r")
HOUR = 3600


@pytest.fixture
def four_of_six(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "-k", 2, "--no-html")
    for file in ("manifest.json", "cases/cancel-a@1/state.json", "cases/cancel-b@1/state.json"):
        (RUN / file).unlink()


def test_the_time_left_goes_by_the_trials_of_the_present_holder(cli, four_of_six):
    now = time.time()
    os.utime(RUN / "cases/cancel-a/state.json", (now - 99 * HOUR,) * 2)
    began, beat = (datetime.fromtimestamp(moment, UTC).isoformat() for moment in (now - 30 * HOUR, now))
    holder = {"host": "elsewhere", "started_ts": began, "heartbeat_ts": beat, "ttl_seconds": HOUR}
    (RUN / ".reservation.json").write_text(json.dumps(holder))
    # Three trials in 30 hours, and two to go.
    assert round(cli("status", "r").data["seconds_left"] / HOUR) == 20
    assert cli("status", "r", "--text").stdout.splitlines()[:5] == [
        "r is running.",
        "6 trials: 4 graded (2 passed, 2 failed), 0 skipped, 2 pending.",
        "Cost: no model call has been recorded.",
        "Time left: about 20.0 h.",
        "Failed so far: shipped",
    ]


def test_filters_narrow_the_counts_in_flight_and_the_cases_afterwards(cli, four_of_six):
    trials = cli("status", "r", "--tag", "cancel").data["trials"]
    assert trials == {"total": 4, "graded": 2, "passed": 2, "failed": 0, "skipped": 0, "pending": 2}
    assert cli("status", "r", "--tasks", "shiped").error["did_you_mean"] == "shipped"
    cli("run", "--resume", "r", "--agent", "agent.py", "--no-html")
    data = cli("status", "r", "--tasks", "shipped").data
    assert ([case["id"] for case in data["cases"]], data["trials"]["failed"]) == (["shipped"], 2)


@pytest.mark.slow
def test_the_status_of_a_held_run_imports_nothing_slow(four_of_six):
    with Reservation(RunDir(RUN), "r", 60):
        exit, *modules = subprocess.check_output(
            [sys.executable, "-c", LIST_MODULES, "status", "r"], text=True
        ).split()
    assert (exit, set(modules) & set(SLOW.split())) == ("0", set())
