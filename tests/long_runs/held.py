"""Runs that stay in flight until a test lets them go on."""

import json
import os
import signal
from contextlib import suppress

from tests.support.cli import wait_until

# A statement for an agent of the shop: its second case waits until there is a file `go`.
WAITS = 'while "B2" in message and not os.path.exists("go"): time.sleep(0.01)'


def when_ended(cli, run, trials):
    """The run's status, once this many of its trials have been graded."""
    return wait_until(lambda: (data := cli("status", run).data)["trials"]["graded"] >= trials and data)


def holders(cli):
    """The other processes that hold a run of this project, all of which the test started."""
    files = cli.cwd.glob("evals/runs/**/.reservation.json")
    found = (json.loads(file.read_text()) for file in files)
    return {each["pid"] for each in found if each.get("host") == os.uname().nodename} - {os.getpid()}


def kill_holders(cli):
    for pid in holders(cli):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def told(reply):
    """All that an answer says, but for when it was given."""
    envelope = reply.envelope
    meta = {key: value for key, value in envelope["meta"].items() if key in ("data_hash", "pagination")}
    gate_lines = [line for line in reply.stderr.splitlines() if " failure: " in line]
    return reply.exit, gate_lines, envelope | {"meta": meta}


def events(cli, name="events.jsonl"):
    return [json.loads(line) for line in (cli.cwd / name).read_text().splitlines()]


def outcomes(cli, name="events.jsonl"):
    return [(event["case"], event["attempt"], event["outcome"]) for event in events(cli, name)]
