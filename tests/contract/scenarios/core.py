import json
import os
import shutil
from pathlib import Path

from evalctl.contract.codes import Exit
from evalctl.contract.errors import Interrupted
from evalctl.runs.directory import RunDir
from evalctl.runs.reservation import Reservation
from tests.support.cli import ACK
from tests.support.shop import SHOP, rash_agent, set_up_shop

NOOP = ("run", "shop", "-a", "noop")


def discovery(cli, monkeypatch):
    for words in (["capabilities"], ["schema"], ["doctor"], ["demo"], ["bogus"], ["jobs", "bogus"]):
        cli(*words)
    cli("doctor", "--component", "bogus")


def every_verb_with_a_flag_that_it_lacks(cli, monkeypatch):
    from evalctl.cli.registry import VERB_NAMES

    for name in VERB_NAMES:
        cli(*name.split(), "--bogus")


def proving(cli, monkeypatch):
    doubtful = SHOP.replace("    soft: true\n", "    soft: true\n    review: pending\n").replace(
        "Look an", "${today} an"
    )
    set_up_shop(cli, domain=doubtful + "judged: [{id: kind, criterion: Was it kind?}]\n")
    cli.write("unsolvable/domain.yaml", SHOP.replace("key: A1, fields", "key: B2, fields"))
    cli.write("invalid/domain.yaml", "[")
    cli.write("coded/domain.yaml", SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get"))
    cli.write("coded/tools.py", "def get(world, args):\n    return 1 / 0\n")
    for suite in ("shop", "unsolvable", "invalid", "missing", "coded"):
        cli("validate", suite, "--strict")
        cli("lint", suite)
    cli(*NOOP)
    cli("run", "coded", "-a", "noop")
    cli("run", "coded", "-a", "scripted:naive", ACK)


def running(cli, monkeypatch):
    run = set_up_shop(cli, rash_agent('if os.path.exists("down"): 1 / 0'))
    replay = cli(*run, "--run-id", "r", "--fail-on-fail").commands[1]
    for words in (["status", "r"], ["report", "r"], ["jobs", "list"], ["plan", "shop"], ["status", "x"]):
        cli(*words)
    cli("run", "--resume", "r", ACK)
    cli(*NOOP, "--run-id", "r")
    cli(*NOOP, "--jobs", "0")
    cli("replay", "--failed", "r")
    cli.paste(f"{replay} --fail-on-fail")
    cli.paste(f"{replay} --run-id r")
    for verb in (["run", "shop"], ["plan", "shop"], ["replay", "--failed", "r"]):
        cli(*verb, "-a", "missing.py")
    cli.write("down", "")
    cli(*run)
    cli.paste(f"{replay} --force")
    cli.write("evals/suites/shop/domain.yaml", SHOP.replace("id: shipped", "id: renamed"))
    cli.paste(replay)


def damaged_and_unfinished_runs(cli, monkeypatch):
    set_up_shop(cli)
    cli(*NOOP, "--run-id", "r")
    Path("evals/runs/r/manifest.json").unlink()
    cli("report", "r")
    cli("plan", "shop", "--baseline", "r")
    with Reservation(RunDir(Path("evals/runs/r")), "r", 60):
        cli("run", "--resume", "r")
        cli("plan", "--resume", "r")
    cli.write(
        "evals/runs/r/.reservation.json",
        json.dumps({"heartbeat_ts": "2020-01-01T00:00:00Z", "ttl_seconds": 1}),
    )
    cli("run", "--resume", "r")
    cli.write("evals/runs/r/suite-snapshot/domain.yaml", SHOP.replace("Never", "Always"))
    cli("plan", "--resume", "r")
    os.truncate("evals/runs/r/results.json", 1)
    cli("report", "r")
    shutil.rmtree("evals/runs")
    cli.write("evals/runs", "")
    cli(*NOOP)


def faults_and_signals(cli, monkeypatch):
    def interrupted():
        raise Interrupted(Exit.SIGINT)

    monkeypatch.setenv("EXPECT_INTERNAL_ERROR", "1")
    for fault in (lambda: 1 / 0, interrupted):
        monkeypatch.setattr("evalctl.runs.directory.run_ids", fault)
        cli("jobs", "list")
