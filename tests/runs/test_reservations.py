import json
import platform
from datetime import UTC, datetime, timedelta

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RunDir
from evalctl.runs.progress import state_of
from evalctl.runs.reservation import Reservation
from tests.extending.words.suite import Toy
from tests.runs.toy import execute
from tests.support.cli import wait_until


@pytest.fixture
def unfinished(tmp_path):
    run = execute(tmp_path / "r", Toy()).run
    run.manifest.unlink()
    return RunDir(run.path)


def reserve(run, age, **fields):
    beat = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()
    run.reservation.write_text(json.dumps({"heartbeat_ts": beat, "ttl_seconds": 3600, "pid": 1, **fields}))


def test_on_the_holders_host_the_lock_decides_however_fresh_the_heartbeat(unfinished):
    reserve(unfinished, 0, host=platform.node(), os_lock=True)
    assert state_of(unfinished) == "stale"
    assert execute(unfinished.path, Toy()).reclaimed
    assert not unfinished.reservation.exists()


@pytest.mark.parametrize("holder", [{"host": "elsewhere", "os_lock": True}, {"host": platform.node()}])
def test_for_another_host_or_upstreams_file_the_heartbeat_decides(unfinished, holder):
    reserve(unfinished, 3000, **holder)
    assert state_of(unfinished) == "running"
    with pytest.raises(EvalctlError) as raised:
        execute(unfinished.path, Toy())
    assert raised.value.code == "E_RUN_BUSY"
    reserve(unfinished, 4000, **holder)
    assert state_of(unfinished) == "stale"
    assert execute(unfinished.path, Toy()).reclaimed


def test_a_held_run_is_running_and_its_heart_beats_on_the_real_clock(unfinished, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")

    def beat():
        return json.loads(unfinished.reservation.read_text())["heartbeat_ts"]

    with Reservation(unfinished, "r", 1):
        first = beat()
        assert state_of(unfinished) == "running"
        assert not first.startswith("1970")
        wait_until(lambda: beat() > first)
    assert state_of(unfinished) == "stale"
