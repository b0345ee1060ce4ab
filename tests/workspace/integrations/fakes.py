"""Stand-ins on PATH: inferctl as its contract describes it, and a spoolctl with a few answers changed."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from tests.support.cli import ACK

REAL_SPOOLCTL = str(Path(sys.executable).with_name("spoolctl"))
UPSTREAM = str(Path(sys.prefix, "upstream", "bin", "evalctl"))

OFFER = {"ok": True, "data": {"contract_version": "0.2", "verbs": [{"name": "route"}, {"name": "preflight"}]}}
DECISION = {"ready": True, "selected_backend": "local", "selected_model": "small", "is_fallback": False}
READY = {"runnable": True, "runnability_status": "runnable", "route_decision": DECISION}
BLOCKED = {"runnability": {"runnable": False, "status": "no_backend"}}


def says(answer, exit=0):
    """A shell command that prints a text or a JSON document."""
    return f"printf %s {shlex.quote(answer if isinstance(answer, str) else json.dumps(answer))}; exit {exit}"


def spoolctl_offer(version="0.4.11", contract="2", flags=("--cwd", "--env", "--max-crashes")):
    return says({"tool_version": version, "contract_version": contract, "verbs": {"add": {"flags": flags}}})


def install(cli, monkeypatch, name, **verbs):
    """Each verb is a shell command, and any other goes to the real spoolctl. Returns the log of its calls."""
    log = cli.write(f"bin/{name}.log", "")
    cases = "".join(f"{verb}) {command};;\n" for verb, command in verbs.items())
    script = f'#!/bin/sh\necho "$@" >> {log}\ncase $1 in\n{cases}*) exec {REAL_SPOOLCTL} "$@";;\nesac\n'
    cli.write(f"bin/{name}", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{cli.cwd / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return log


def install_inferctl(cli, monkeypatch, **verbs):
    answers = {"capabilities": says(OFFER), "preflight": says({"ok": True, "data": READY, "errors": []})}
    return install(cli, monkeypatch, "inferctl", **answers | verbs)


def hide(monkeypatch, name):
    kept = [folder for folder in os.get_exec_path() if not shutil.which(name, path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))


def write_suite(cli, tasks, expect=None, **runner):
    """Each case's task is the shell script that its runner runs. Returns the words that run the suite."""
    runner = {"argv": ["/bin/sh", "$EVALCTL_TASK_FILE"], "env_allowlist": ["PATH"]} | runner
    cli.write("evals/suites/s/suite.json", json.dumps({"runner": runner}))
    cli.write("evals/suites/s/w/file.txt", "before\n")
    expect = expect or {"exit_code": 0}
    cases = ({"id": id, "task": task, "workspace": "w", "expect": expect} for id, task in tasks.items())
    cli.write("evals/suites/s/cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    return "run", "s", ACK


def missing_keys(theirs, ours, at=""):
    """The keys of upstream's answer, at any depth, that ours lacks."""
    if isinstance(theirs, dict):
        return [
            missing
            for key, value in theirs.items()
            for missing in (missing_keys(value, ours[key], f"{at}.{key}") if key in ours else [f"{at}.{key}"])
        ]
    if isinstance(theirs, list) and theirs and isinstance(theirs[0], dict):
        return missing_keys(theirs[0], ours[0], f"{at}[0]") if ours else [f"{at}[0]"]
    return []
