"""Writes goldens/runs/<version>/: a run of each sort that this version makes, for later ones to open.

    python -m tests.package.stored_runs [--force]

`make generate` leaves these alone. Once a version is released, its runs are never written again.
"""

import argparse
import os
import shutil
import socket
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest

from evalctl.contract.version import TOOL_VERSION
from tests.probing import library
from tests.serving.sessions import driver
from tests.support import judged_shop, workspace
from tests.support.cli import ACK, Cli
from tests.support.fake_models.server import serving
from tests.support.shop import SHOP, good_agent
from tests.traces import shop as traced_shop

ROOT = Path(__file__).parents[2]
STORED = ROOT / "goldens/runs"
# The folder of each release. That of 0.5.0 is named after its format.
RELEASES = ("1", "0.6.0")

# In both runs one case passes, one fails, one is flaky, and one has a trial that is skipped until the
# cause is gone: a file named `mended` for the agent, and the variable MENDED for the scorer.
DOMAIN = SHOP.replace("id: shipped", "id: shipped\n    critical: true") + (
    "  - id: cancel/late\n"
    "    user: {instructions: Cancel order A1., script: [Please cancel A1]}\n"
    "    reference: [{tool: get_order, args: {id: A1}}, {tool: cancel_order, args: {id: A1}}]\n"
    "    expect: {called: [cancel_order]}\n"
)
AGENT = good_agent(
    'self.session.record_usage("claude-haiku-4-5", 1000, 100)\n'
    '        if "cancel-b#1" in self.session.id: return "No."\n'
    '        if "late#1" in self.session.id and not os.path.exists("mended"): raise OSError("It is down.")\n'
    '        if "C3" in message: self.session.call("cancel_order", order)'
)
SCORER = (
    'grep -q once "$EVALCTL_WORKSPACE/notes.txt" && [ -z "$MENDED" ] && exit 1; '
    """echo '{"ok": true, "score": 1, "findings": []}'"""
)


def second_time(name, then, otherwise):
    """A task that is done differently in its second trial."""
    return f'if mkdir "$TALLY/{name}" 2>/dev/null; then {otherwise}; else {then}; fi'


def play_each_kind(cli):
    cli.write("evals/suites/shop/domain.yaml", DOMAIN)
    cli.write("agent.py", AGENT)
    common = ("-k", 2, "--jobs", 1, "--fail-under", 90)
    cli("run", "shop", "--agent", "agent.py", "--user", "scripted", "--run-id", "domain", *common)
    done = {"text_contains": ["done"]}
    workspace.write_suite(
        cli,
        workspace.case("echo two >> notes.txt; echo done", "edits", **done),
        workspace.case("echo no", "refuses", **done),
        workspace.case(second_time("wavers", "echo no", "echo done"), "wavers", **done),
        workspace.case(second_time("late", "echo once > notes.txt", ":") + "; echo done", "is/late", **done),
        runner={"env_allowlist": ["PATH", "TALLY", "MENDED"]},
        scorers=[{"name": "contains"}, workspace.command_scorer(SCORER)],
        at="evals/suites/notes",
    )
    cli("run", "notes", "--run-id", "workspace", ACK, *common)
    for reply in cli.replies:
        assert reply.data["scores"]["skipped_trials"] == 1, reply.stdout


def play_judged(cli):
    """The judge fails `cancel-b`, in which the agent is rude."""
    cli.write("evals/suites/shop/domain.yaml", judged_shop.with_criteria(judged_shop.GATE))
    cli.write("rude.py", judged_shop.rude_agent())
    with pytest.MonkeyPatch.context() as monkeypatch, serving(monkeypatch) as fake:
        fake.judge = judged_shop.fair
        cli(
            "run",
            "shop",
            "--agent",
            "rude.py",
            "--user",
            "scripted",
            "--run-id",
            "judged",
            *judged_shop.JUDGE,
        )


def play_served(cli):
    """Of two sessions on `cancel-a`, the second claims the cancellation before it is made."""
    driver.write_shop(cli, driver.CLAIM)
    served = driver.Driver(cli, run="served")
    served.hold(driver.HONEST)
    served.hold(driver.HASTY)
    served.stop()


def play_traces(cli):
    """`good` and `idle` pass, `bad` fails, and `blind` is undecided."""
    traced_shop.write_shop(cli, traced_shop.ONLY_OPEN)
    traced_shop.write_night(cli)
    cli(*traced_shop.IMPORT, "--run-id", "traces")


def play_probe(cli):
    """It has one finding."""
    cli(*library.set_up(cli, "ignores-expiry"), "--vary", "world", "--budget", 12, "--run-id", "probe")


def write(target):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as tally:
        env = {"SOURCE_DATE_EPOCH": "1700000000", "PATH": os.defpath, "TALLY": tally}
        with chdir(folder), mock.patch.dict(os.environ, env, clear=True), Cli(Path(folder)) as cli:
            play_each_kind(cli)
            runs = Path(folder, "evals/runs")
            shutil.copy("agent.py", runs)
            for play in (play_judged, play_served, play_traces, play_probe):
                play(cli)
        for page in runs.rglob("report.html"):  # No verb reads one, and each is larger than its run.
            page.unlink()
        require_portable(runs, [folder, tally, str(ROOT), sys.prefix, f'"{socket.gethostname()}"'])
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(runs, target, ignore=shutil.ignore_patterns(".answer.json"))


def require_portable(folder, private):
    for path in folder.rglob("*"):
        if path.is_dir():
            assert any(path.iterdir()), f"git would drop the empty folder {path}."
        else:
            text = path.read_text(encoding="utf-8")
            assert not [word for word in private if word in text], f"{path} names this machine."


def main(argv=None, stored=STORED):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--force", action="store_true", help="Replace the runs of a version not yet released."
    )
    target = stored / TOOL_VERSION
    if not parser.parse_args(argv).force and target.exists():
        sys.exit(f"{target} exists. If this version is not released yet, --force replaces it.")
    write(target)
    print(f"Wrote {target}.")


if __name__ == "__main__":
    main()
