"""One script, played to upstream evalctl and to ours, gives the same exits, data and files."""

import io
import json
import shlex
import subprocess

import pytest

from tests.workspace.integrations.fakes import UPSTREAM, missing_keys

pytestmark = pytest.mark.upstream

SCRIPT = """
suite add s --runner-argv "echo 'a b'"
suite add s --runner-argv "echo 'a b'"
suite add s --runner-argv other
suite add t --runner-command "echo a | cat" --shell
suite add u --runner-command true
suite add u --runner-argv true --shell
suite add u --runner-argv '["python3", "run.py"]'
suite add a/b --runner-argv true
suite add fixtures-only --runner-argv true
case add s --task Á --workspace w
case add s --task Á --workspace ./w/
case add s --task t --workspace w --id a --diff d.diff --expect-json '{"exit_code": 0}'
case add s --task other --workspace w --id a
case add s --task t --workspace missing
case add s --task t --workspace ../s/w
case add s --task t --workspace /tmp
case add s --task t --workspace .
case add s --task t --workspace w --id a/b
case add s --task t --workspace w --expect-json []
case add s --task t
case add nope --task t --workspace w
case add s --stdin --task t
case add s --stdin
scorer add s --name contains
scorer add s --name contains --required
scorer add s --name contains --advisory
scorer add s --name regex --id r --advisory
scorer add s --name exact --required --advisory
scorer add s --name exact --timeout 3
scorer add s --name nope
scorer add s --name command --argv x
scorer add s --name command --id c --argv "x y" --timeout 4
scorer add s --name command --id c --argv z
scorer add s --name command --id d --command "x y" --shell
suite add s --runner-argv "echo 'a b'"
"""
RECORDS = """{"task": "Á", "workspace": "w"}

{"id": "a", "task": "changed", "workspace": "w"}
{"id": "n", "task": "t", "workspace": "w"}
{"id": "n", "task": "t", "workspace": "w"}
{"id": null, "task": "t", "workspace": "w/", "diff": null, "expect": null}
not JSON
[]
{"id": "extra", "task": "t", "workspace": "w", "colour": 1}
{"task": "", "workspace": "w"}
{"id": "lost", "task": "t", "workspace": "missing"}
""".encode()


def gist(exit, envelope):
    for row in (envelope["data"] or {}).get("rejected", ()):
        del row["message"]
    warnings = [warning["code"] for warning in envelope["warnings"] if warning["code"] != "W_SUITE_SUSPECT"]
    return exit, envelope["ok"], envelope["data"], warnings, [error["code"] for error in envelope["errors"]]


def play(words, cli, monkeypatch, theirs):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(RECORDS)))
    upstream = subprocess.run([UPSTREAM, *words], cwd=theirs, input=RECORDS, capture_output=True)
    ours = cli(*words)
    if (envelope := ours.envelope)["ok"]:
        del envelope["data"]["suite_name"]  # Upstream has only `suite`.
    return gist(ours.exit, envelope), gist(upstream.returncode, json.loads(upstream.stdout))


def test_the_add_verbs_match(cli, monkeypatch, tmp_path_factory):
    theirs = tmp_path_factory.mktemp("upstream")
    for number, line in enumerate(SCRIPT.strip().splitlines()):
        mine, upstream = play(shlex.split(line), cli, monkeypatch, theirs)
        assert mine == upstream, line
        for root in (cli.cwd, theirs) if number == 0 else ():
            (root / "evals/suites/s/w").mkdir()
            (root / "evals/suites/s/d.diff").touch()
            (root / "evals/suites/fixtures-only/w").mkdir(parents=True)
    for name in ("s/suite.json", "s/cases.jsonl", "t/suite.json"):
        assert (cli.cwd / "evals/suites" / name).read_bytes() == (theirs / "evals/suites" / name).read_bytes()


def test_init_has_every_key_and_exit(cli, monkeypatch, tmp_path_factory):
    theirs = tmp_path_factory.mktemp("upstream")
    for words, exit in ((["init"], 0), (["init"], 5), (["init", "--force"], 0)):
        mine, upstream = play(words, cli, monkeypatch, theirs)
        assert (mine[0], upstream[0], mine[4]) == (exit, exit, upstream[4])
        assert missing_keys(upstream[2], mine[2]) == []
