"""Small workspace suites. Their runner executes each case's task as a shell script."""

import json
import sys
from pathlib import Path

from tests.support.cli import ACK

UPSTREAM = Path(sys.prefix) / "upstream" / "bin" / "evalctl"
RUNNER = {"argv": ["sh", "-c", '. "$EVALCTL_TASK_FILE"'], "env_allowlist": ["PATH"]}
SUITE = "evals/suites/s"


def case(task="true", id="a", **expect):
    return {"id": id, "task": task, "workspace": "fixture", "expect": expect}


def write_suite(cli, *cases, files=None, runner=None, at=SUITE, **settings):
    """`files` are relative to the suite, and `runner` is laid over the usual one."""
    cli.write(f"{at}/suite.json", json.dumps({"runner": RUNNER | (runner or {}), **settings}, indent=2))
    cli.write(f"{at}/cases.jsonl", "".join(json.dumps(each) + "\n" for each in cases))
    for name, text in (files or {"fixture/notes.txt": "one\n"}).items():
        cli.write(f"{at}/{name}", text)
    return cli.cwd / at


def run(cli, *flags, id="r"):
    return cli("run", "s", "--run-id", id, ACK, *flags)


def play(cli, *cases, **suite):
    write_suite(cli, *cases, **suite)
    return run(cli)


def statuses(cli, id="r"):
    return {row["id"]: row["status"] for row in cli("report", id, "--json").data["cases"]}


def failure(cli, id="r"):
    return cli("report", id, "--json").data["failures"][0]


def stored(cli, name, case="a"):
    return (cli.cwd / "evals/runs/r/cases" / case / name).read_bytes().decode()


def command_scorer(script, **entry):
    return {"name": "command", "id": "judge", "command": script, "shell": True, **entry}


def printing(verdict, **entry):
    return command_scorer(f"printf '%s' '{json.dumps(verdict)}'", **entry)


def is_running(pid):
    """A zombie has ended, even where nothing reaps it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
