"""Has a real coding agent solve a bugfix case against the scripted model, and records its logs.

    python real_programs.py RUNNER MODEL SANDBOX [RECORD_INTO]

Run it in an empty folder, with an empty environment and home, and in a network namespace with loopback alone.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

from scripted_model import CACHED, FRESH, OUTPUT, ScriptedModel

from evalctl import examples

BUGFIX = Path(examples.__file__).parent / "bugfix"


def fixing_command():
    cases = map(json.loads, (BUGFIX / "cases.jsonl").read_text().splitlines())
    (solution,) = (BUGFIX / next(each for each in cases if each["id"] == "last-page")["solution"]).glob(
        "*.py"
    )
    return f"printf %s {shlex.quote(solution.read_text())} > {solution.name}"


def attempt(runner, model, sandbox, replies):
    server, run_id = ScriptedModel(fixing_command(), replies), f"{runner}-{sandbox}-{replies}"
    env = os.environ | dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), "dummy-key-0001")
    env |= {"ANTHROPIC_BASE_URL": server.url, "OPENAI_BASE_URL": f"{server.url}/v1"}
    words = ["run", "examples/bugfix", "--tasks", "last-page", "--run-id", run_id, "--overlay", "overlay"]
    words += ["--runner", runner, "-m", model, "--sandbox", sandbox, "--acknowledge-unsandboxed-runner"]
    ended = subprocess.run([Path(sys.executable).with_name("evalctl"), *words], env=env, capture_output=True)
    assert json.loads(ended.stdout)["ok"], ended.stdout
    return server, json.loads(ended.stdout)["data"], Path("evals/runs", run_id, "cases/last-page/artifacts")


def trimmed(log):
    """Without the program's own prompts and settings, and this machine's paths."""
    if log.suffix == ".jsonl":
        lines = log.read_text().splitlines(keepends=True)
        return "".join(line for line in lines if json.loads(line).get("subtype") != "init")
    trajectory = json.loads(log.read_text())
    del trajectory["info"]["config"], trajectory["messages"][:2]
    trajectory["messages"][-1]["extra"].pop("traceback", None)
    return json.dumps(trajectory) + "\n"


def main(runner, model, sandbox, record_into=None):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "This must not reach any network."
    Path("overlay").mkdir(exist_ok=True)
    for name in ("AGENTS.md", "CLAUDE.md"):
        Path("overlay", name).write_text("Mind the zebra.\n")
    for name, replies in {"solved": 9, "refused-later": 1, "refused": 0}.items():
        server, data, artifacts = attempt(runner, model, sandbox, replies)
        saw_overlay = any("Mind the zebra" in request for request in server.requests)
        print(runner, sandbox, name, data["usage"], data["trial_errors"], f"{saw_overlay=}", flush=True)
        if name == "solved":
            (spend,) = data["usage"]["models"]
            counted = [spend[key] for key in ("input_tokens", "cache_read_tokens", "output_tokens")]
            assert data["run"]["ok"] and counted == [server.answered * n for n in (FRESH, CACHED, OUTPUT)]
        else:
            assert [error["code"] for error in data["trial_errors"]] == ["E_RUNNER_OUTAGE"]
        if record_into:
            (log,) = artifacts.iterdir()
            Path(record_into, f"{runner}.{name}{log.suffix}").write_text(trimmed(log))


if __name__ == "__main__":
    main(*sys.argv[1:])
