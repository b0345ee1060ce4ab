"""Each program holding the conversation of domain.yaml some number of times, with proof that it did."""

import json
import shutil
import zipfile
from pathlib import Path

from tests.bench.environments import ROOT
from tests.bench.measure import expect, run
from tests.bench.refund.mock import CALLS, MODEL

HERE = Path(__file__).parent


def evalctl(bench, mock, trials, jobs):
    folder = bench.folder()
    (folder / "refund").mkdir()
    shutil.copy(HERE / "domain.yaml", folder / "refund")
    sides = ("--agent", f"openai:{MODEL}", "--openai-base-url", f"{mock.origin}/v1", "--user", "scripted")
    usage = run(
        *(bench.evalctl, "run", "./refund", *sides, "--trials", trials, "--jobs", jobs, "--run-id", "r"),
        cwd=folder,
        env={"OPENAI_API_KEY": "dummy-key-0001"},
    )
    mock.expect_conversations("evalctl", trials)
    stored = folder / "evals" / "runs" / "r"
    [case] = json.loads((stored / "results.json").read_text())["cases"]
    expect("evalctl's passed trials", sum(trial["outcome"] == "passed" for trial in case["trials"]), trials)
    expect("evalctl's transcripts", len(list(stored.rglob("transcript.json"))), trials)
    expect("evalctl's recorded calls", len((stored / "usage.jsonl").read_text().split()), trials * CALLS)
    expect("evalctl's HTML report", (stored / "report.html").exists(), True)
    return usage


def bare_httpx(bench, mock, trials, jobs):
    """Sends the requests that the mock last heard."""
    folder = bench.folder()
    (folder / "requests.json").write_text(json.dumps(mock.requests))
    url = f"{mock.origin}/v1/chat/completions"
    usage = run(bench.python, "-I", HERE / "bare_httpx.py", url, "requests.json", trials, jobs, cwd=folder)
    mock.expect_conversations("bare httpx", trials)
    return usage


def inspect_ai(bench, mock, trials, jobs, *, guarded=False):
    """With `guarded`, no socket can leave loopback. That costs CPU, so such a run is not one to time."""
    folder = bench.folder()
    for name in ("inspect_task.py", "domain.yaml"):
        shutil.copy(HERE / name, folder)
    env = {"HOME": str(folder), "MOCK_BASE_URL": f"{mock.origin}/v1", "MOCK_API_KEY": "dummy-key-0001"}
    # A download or a telemetry call would reach the mock as a stray request, and void the figure.
    env |= {"http_proxy": mock.origin, "https_proxy": mock.origin, "no_proxy": "127.0.0.1"}
    if guarded:
        env["PYTHONPATH"] = str(ROOT / "tests" / "support" / "offline")
    usage = run(
        *(bench.inspect_ai, "eval", "inspect_task.py", "--model", f"openai-api/mock/{MODEL}"),
        *("--epochs", trials, "--max-connections", jobs),
        # Live viewing takes a third of its time, and evalctl has nothing to set against it.
        *("--display", "none", "--no-log-realtime", "--ctl-server", "false"),
        cwd=folder,
        env=env,
    )
    mock.expect_conversations("Inspect AI", trials)
    [log] = (folder / "logs").iterdir()
    with zipfile.ZipFile(log) as archive:
        expect(
            "Inspect AI's samples", sum(name.startswith("samples/") for name in archive.namelist()), trials
        )
    header = run(bench.inspect_ai, "log", "dump", "--header-only", log, cwd=folder, env=env).stdout
    results = json.loads(header)["results"]
    expect("Inspect AI's completed samples", results["completed_samples"], trials)
    expect("Inspect AI's accuracy", results["scores"][0]["metrics"]["accuracy"]["value"], 1)
    return usage
