"""Kills, signals, outages and caps at random points of conversations between models."""

import random
import signal
from collections import Counter

import pytest

from tests.drills.model_rig import CALL_USD, ModelRig
from tests.drills.rig import KILLS, SEED
from tests.support.cli import ACK, wait_until
from tests.support.cluster import Cluster
from tests.support.fake_models.answers import HangUp, Say
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import LOOK, OPENAI, careful, run_one
from tests.support.shop import SHOP

ORDERLY = ("outage", "cap", "signal")
KILLING = ("kill", "kill_at_a_step", "kill_in_a_write")
SIZE = {"cases": 9, "turns": 6, "jobs": 4} if KILLS else {"cases": 3, "turns": 4, "jobs": 2}
# Each run meets every one of its kinds of trouble twice, or once in the default size.
ROUNDS = 2 if KILLS else 1


@pytest.fixture
def model_rig(cli, forker, monkeypatch):
    with serving(monkeypatch) as fake:
        yield lambda **how: ModelRig(cli, forker, fake, **SIZE, **how)
    if forker.pid is not None:
        forker.kill()
        forker.wait()


def disturb(rig, trouble, chance, most):
    """One life, which meets the trouble within `most` calls. Returns whether it did."""
    calls = chance.randrange(most)
    if trouble == "outage":
        return rig.live(after=calls).exit == 4
    if trouble == "cap":
        cap = rig.spent() + (calls + 0.5) * CALL_USD
        reply = rig.live(cap=cap)
        assert rig.spent() < cap + rig.jobs * CALL_USD, "The cap was passed by more than the calls in flight."
        return reply.data["incomplete_reason"] == "max_cost"
    if trouble == "signal":
        number = chance.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        return rig.live(after=calls, signal=number).exit == 128 + number
    if trouble == "kill":
        return rig.live(after=calls, signal=signal.SIGKILL).exit < 0
    fault = "kill" if trouble == "kill_at_a_step" else trouble
    return rig.live(fault=(fault, 10 + 2 * calls)).exit < 0  # A call takes two steps.


def drill(rig, troubles, runs, *, abrupt=KILLING, settle=lambda: None):
    """A life that meets `abrupt` trouble may lose the one reply that each job had in flight."""
    totals = Counter()
    for run in range(runs):
        chance, met = random.Random(f"{SEED} {troubles} {run}"), Counter()
        rig.begin(f"r{run}")
        for trouble in chance.sample(troubles * ROUNDS, len(troubles) * ROUNDS):
            met[trouble] += disturb(rig, trouble, chance, rig.calls // (len(troubles) * ROUNDS))
            settle()
        if (reply := rig.live()).exit == 4:  # A trial that met four kills is skipped once.
            reply = rig.live()
        data, ledger = reply.data, rig.ledger()
        assert (data["outcome"], data["report_hash"]) == ("complete", rig.expected["report_hash"])
        assert data["scores"] == rig.expected["scores"]
        broken_off = sum(spend["broken_off"] for spend in ledger)
        assert len(rig.repeats) <= rig.jobs * sum(met[trouble] for trouble in abrupt) + broken_off
        assert all(was_in_flight for _, _, was_in_flight in rig.repeats), rig.repeats
        assert rig.calls <= len(ledger) - broken_off <= rig.answers == rig.calls + len(rig.repeats)
        assert data["usage"]["cost_usd"] == pytest.approx((len(ledger) - broken_off) * CALL_USD)
        assert not list(rig.path.rglob("*journal*.jsonl")) + list(rig.path.glob("journals/*"))
        totals += met + Counter(calls=rig.calls, repeats=len(rig.repeats), broken_off=broken_off)
    print(f"\n{runs} runs: {dict(sorted(totals.items()))}")
    assert all(totals[trouble] for trouble in troubles), f"Some trouble was never met: {totals}"


def test_outages_caps_and_signals_cost_no_call(model_rig):
    drill(model_rig(), ORDERLY, runs=KILLS // 10 or 2)


def test_a_kill_costs_only_the_calls_in_flight(model_rig):
    drill(model_rig(), (*ORDERLY, *KILLING), runs=KILLS // 6 or 2)


def test_the_same_holds_on_a_cluster(model_rig, cluster):
    def settle():
        wait_until(lambda: not cluster.scratch_folders(), "the workers to stop")

    rig = model_rig(flags=cluster.flags)
    drill(rig, (*ORDERLY, "kill"), runs=KILLS // 50 or 1, abrupt=("kill", "signal"), settle=settle)


def test_a_lost_workers_trial_goes_on_where_it_was(cli, tmp_path_factory, monkeypatch):
    with serving(monkeypatch) as fake, Cluster(tmp_path_factory) as cluster:

        def agent(seen):
            if len(fake.seen) == 3:
                cluster.add("next").kill("doomed")
                return HangUp()
            return careful(seen)

        fake.agent = agent
        data = run_one(cli, "--agent", "openai:claude-opus-5-5", *cluster.add("doomed").flags).data

    assert (data["outcome"], data["scores"]["retried_trials"]) == ("complete", 0)
    assert ([len(seen.turns) for seen in fake.seen], data["usage"]["cost_usd"]) == (
        [1, 2, 3, 3],
        0.018,
    )


def test_a_reply_that_crashes_the_process_is_given_up(cli, monkeypatch):
    cli.write(
        "evals/suites/shop/tools.py", "import os\ndef get_order(world, args):\n    os.kill(os.getpid(), 9)\n"
    )
    cli.write(
        "evals/suites/shop/domain.yaml",
        SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get_order"),
    )
    run = ("run", "shop", *OPENAI, "--user", "scripted", "--tasks", "shipped", "--run-id", "r", ACK)
    with serving(monkeypatch) as fake:
        fake.agent = [Say(calls=[LOOK]), "I will not look."]
        children = (cli.spawn(*run) for _ in range(4))
        assert [child.communicate() and child.returncode for child in children] == [-signal.SIGKILL] * 4
        assert (cli(*run).exit, len(fake.seen)) == (4, 1)
        data = cli(*run).data
    assert (data["outcome"], data["scores"]["retried_trials"], len(fake.seen)) == ("complete", 1, 2)
