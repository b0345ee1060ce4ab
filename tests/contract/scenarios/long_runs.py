import json
from datetime import UTC, datetime
from pathlib import Path

from tests.probing import library
from tests.support.shop import good_agent, rash_agent, set_up_shop
from tests.workflows.leaderboard import boards

_RUN = ("--jobs", "1", "--no-html", "--run-id")


def runs_that_are_waited_for_and_cancelled(cli, monkeypatch):
    cli(*set_up_shop(cli, rash_agent()), *_RUN, "r", "--fail-on-fail")
    cli("wait", "r")
    cli("cancel", "r")
    Path("evals/runs/r/manifest.json").unlink()
    cli("wait", "r")
    holder = {"heartbeat_ts": datetime.now(UTC).isoformat(), "ttl_seconds": 3600}
    cli.write("evals/runs/r/.reservation.json", json.dumps(holder))
    cli("wait", "r", "--timeout", "0")
    cli("cancel", "r")


def files_that_are_spoiled_during_a_run(cli, monkeypatch):
    spoil = 'if "A1" in message: os.remove("events"); os.mkdir("events")'
    cli(*set_up_shop(cli, good_agent(spoil)), *_RUN, "events", "--events", "events")
    cli("wait", "events")
    cli(*set_up_shop(cli, good_agent('open("out", "w").close()')), *_RUN, "out", "--out", "out")
    cli("wait", "out")


def a_probe_whose_agent_or_suite_is_edited_meanwhile(cli, monkeypatch):
    cli(*library.set_up(cli, before='open("agent.py", "a").write("#")'), *_RUN, "edited", "--budget", "6")
    cli("wait", "edited")
    coded = library.LIBRARY.replace("ops: [{create: tickets, values: {}}]", "python: tools.py:escalate")
    cli.write("coded/domain.yaml", coded)
    cli.write("coded/tools.py", "def escalate(world, args):\n    return {}\n")
    swap = '__import__("shutil").copytree("coded", "evals/suites/library", dirs_exist_ok=True)'
    cli(*library.set_up(cli, before=swap), *_RUN, "coded", "--budget", "6", "--add")
    cli("wait", "coded")


def a_board_that_fails_a_gate(cli, monkeypatch):
    boards.set_up(cli, boards.RASH)
    boards.board(cli, "--tasks", "shipped", "--fail-on-fail")
