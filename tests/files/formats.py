"""A small file of each format that evalctl reads, and what evalctl makes of it."""

import io
import json
import sys
from pathlib import Path
from unittest.mock import patch

import msgspec

from evalctl.cli.dispatch import dispatch
from evalctl.drafting.sop.step import read_sop
from evalctl.drafting.transcripts.reading import Transcripts
from evalctl.models.prices import load_prices
from tests.support.cli import ACK

MESSAGES = [{"role": "user", "content": "Café, for José."}, {"role": "assistant", "content": "Olé."}]
LOOK = {"id": "1", "function": {"name": "find", "arguments": '{"id": "José"}'}}
RECORDS = [
    {"task_id": "café", "trial": n, "messages": [MESSAGES[0], {"role": "assistant", "tool_calls": [LOOK]}]}
    for n in range(2)
]
ROWS = [{"id": "José", "rate": 19.5}, {"id": "Zoë", "rate": 1200}]
DOMAIN = """\
name: cafe
policy: règles.md
tasks: tasks.yaml
world:
  tables:
    people: {key: id, rows_file: rows.csv}
    listed: {key: id, rows_file: rows.json}
    lined: {key: id, rows_file: rows.jsonl}
tools:
  - name: find
    description: Finds a patron of the café.
    params: {id: {type: string}}
    ops: [{get: people, key: $id}]
"""
TASKS = """\
- id: café
  user: {instructions: Ask for José., script: [José]}
  expect: {called: [{tool: find, args: {id: José}}]}
"""
SPEC = {
    "openapi": "3.0.0",
    "info": {"title": "Café"},
    "paths": {
        "/menus": {"get": {"summary": "Menus à la carte.", "responses": {"200": {"description": "x"}}}}
    },
}
SPEC_YAML = """\
openapi: 3.0.0
info: {title: Café}
paths:
  /menus:
    get:
      summary: Menus à la carte.
      responses: {"200": {description: x}}
"""
CASES = [
    {"id": id, "task": "Make a café.", "workspace": "fixture", "expect": {"text_contains": [text]}}
    for id, text in [("a", "ok"), ("b", "no")]
]


def _json(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def _lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


FILES = {
    "cafe/domain.yaml": DOMAIN,
    "cafe/tasks.yaml": TASKS,
    "cafe/règles.md": "Serve José first.\nThen Zoë.\n",
    "cafe/rows.csv": "id,rate\nJosé,19.5\nZoë,1200\n",
    "cafe/rows.json": _json(ROWS),
    "cafe/rows.jsonl": _lines(ROWS),
    "work/suite.json": _json({"name": "work", "runner": {"argv": ["/bin/echo", "ok"]}}),
    "work/cases.jsonl": _lines(CASES),
    "piped.jsonl": _lines(case | {"id": f"new-{case['id']}"} for case in CASES),
    "recorded.json": _json(RECORDS),
    "recorded.jsonl": _lines(RECORDS),
    "prices.json": _json({"modèle": {"input": 1.25, "output": 10}}),
    "models.yaml": "k: 2\nmodels:\n  - {label: naïve, agent: 'scripted:naive'}\n",
    "api.json": _json(SPEC),
    "api.yaml": SPEC_YAML,
    "sop.md": "# Café\nServe José first.\n",
    "logs/a.txt": "Caller: Un café.\nAgent: Voilà.\n",
    "logs/b.json": _json({"messages": MESSAGES}),
    "logs/c.jsonl": _lines(MESSAGES[::-1]),
}


class Refused(Exception):
    """Holds the error of the envelope."""


def lay_out():
    """Writes every file into the current directory."""
    for name, text in (FILES | {"work/fixture/notes.txt": "one\n"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def data(*argv):
    out = io.StringIO()
    with patch.object(sys, "stderr", io.StringIO()):
        dispatch([*argv, "--json"], out)
    envelope = json.loads(out.getvalue())
    if not envelope["ok"]:
        raise Refused(envelope["errors"][0])
    return envelope["data"]


def _run(id, *argv):
    data(*argv, "--run-id", id, "-o", id)
    results = json.loads(Path(id, "results.json").read_bytes())
    return results["report_hash"], [
        (c["id"], c["inputs"], c["grading"], c["passes"]) for c in results["cases"]
    ]


def _piped():
    with open("piped.jsonl") as file, patch.object(sys, "stdin", file):  # noqa: PTH123
        added = data("case", "add", "work", "--stdin")
    if added["rejected"]:
        raise Refused(added["rejected"][0] | {"code": added["rejected"][0]["reason"]})
    return added["counts"], _run("longer", "run", "work", ACK, "--tasks", "new-a")


def _drafted(spec):
    data("init", "--openapi", spec, "-o", f"from-{spec}")
    return Path(f"from-{spec}/domain.yaml").read_text("utf-8")


# What reads the files whose names start with each key.
READERS = {
    "cafe/": lambda: _run("idle", "run", "cafe", "--agent", "noop"),
    "work/": lambda: _run("work-run", "run", "work", ACK),
    "recorded.jsonl": lambda: _run("lines", "import", "trajectories", "cafe", "recorded.jsonl"),
    "recorded.json": lambda: _run("list", "import", "trajectories", "cafe", "recorded.json"),
    "prices.json": lambda: repr(load_prices("prices.json").of("modèle")),
    "models.yaml": lambda: data("leaderboard", "cafe", "-m", "models.yaml", "--dry-run"),
    "api.json": lambda: _drafted("api.json"),
    "api.yaml": lambda: _drafted("api.yaml"),
    "sop.md": lambda: msgspec.to_builtins(read_sop(Path("sop.md"))),
    "logs/": lambda: msgspec.to_builtins(Transcripts("logs").sources),
    "baseline.json": lambda: data("compare", "baseline.json", "idle/results.json")["baseline"],
    "piped.jsonl": _piped,
}


def reader_of(name):
    return next(reader for start, reader in READERS.items() if name.startswith(start))
