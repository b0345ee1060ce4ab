"""Writes goldens/runs/<format version>/: a run of each kind, for every later release to open.

    python -m tests.package.stored_runs [--force]

`make generate` leaves these alone. Once a format is released, its runs are never written again.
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

from evalctl.runs.record import FORMAT_VERSION
from tests.support import workspace
from tests.support.cli import ACK, Cli
from tests.support.shop import SHOP, good_agent

ROOT = Path(__file__).parents[2]
STORED = ROOT / "goldens/runs"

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


def play(cli):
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


def write(target):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as tally:
        env = {"SOURCE_DATE_EPOCH": "1700000000", "PATH": os.defpath, "TALLY": tally}
        with chdir(folder), mock.patch.dict(os.environ, env, clear=True), Cli(Path(folder)) as cli:
            play(cli)
        runs = Path(folder, "evals/runs")
        shutil.copy(Path(folder, "agent.py"), runs)
        require_portable(runs, [folder, tally, str(ROOT), sys.prefix, f'"{socket.gethostname()}"'])
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(runs, target)


def require_portable(folder, private):
    for path in folder.rglob("*"):
        if path.is_dir():
            assert any(path.iterdir()), f"git would drop the empty folder {path}."
        else:
            text = path.read_text(encoding="utf-8")
            assert not [word for word in private if word in text], f"{path} names this machine."


def main(argv=None, stored=STORED):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--force", action="store_true", help="Replace the runs of a format not yet released.")
    target = stored / str(FORMAT_VERSION)
    if not parser.parse_args(argv).force and target.exists():
        sys.exit(f"{target} exists. If no release has stored this format, --force replaces it.")
    write(target)
    print(f"Wrote {target}.")


if __name__ == "__main__":
    main()
