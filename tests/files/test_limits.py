"""Input past a limit is refused by name, in every format, within bounds of memory and CPU time."""

import json
import os
import resource
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from evalctl.contract.errors import EvalctlError
from tests.files.formats import FILES, Refused, data, lay_out, reader_of

YAML, JSON, LINES = (".yaml",), (".json", ".jsonl"), (".jsonl", ".csv")
# These are read a record at a time, and may be of any size.
STREAMED = ("recorded.json", "recorded.jsonl", "logs/b.json", "logs/c.jsonl")


def levels(item, first="[1]"):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {item(f'*a{n}, ' * 9)}\n" for n in range(12))


# The files that each fits, its content, and the words of the refusal.
EXCESSES = {
    "aliases": (YAML, lambda: levels("[{}]".format), "1,000,000 values"),
    "merge keys": (YAML, lambda: levels("{{<<: {{k: [{}]}}}}".format, "{k: 1}"), "1,000,000 values"),
    "aliased text": (YAML, lambda: levels("[{}]".format, "x" * 100_000), "limit of 32 MiB"),
    "nesting": (YAML + JSON, lambda: '{"k": ' + "[" * 10**6, "100 levels"),
    "integer": (YAML + JSON, lambda: f'{{"k": {"9" * 400}}}', "300 digits"),
    "line": (YAML + LINES, lambda: f'"{"x" * 2**25}"', "32 MiB"),
    "cell": ((".csv",), lambda: "id\n" + "x" * 10**6, "131,072 characters"),
    "values": (YAML + JSON + LINES, lambda: '{"k": [' + "0," * (10**7 + 1), "10,000,000 values"),
    "bad lines": (("cases.jsonl", "rows.jsonl"), lambda: "?\n" * 4 * 10**6, "and 199 more"),
    "repeated keys": (YAML, lambda: "k: 1\n" * 10**6, "and 199 more"),
}


@cache
def written(excess):
    Path(excess).write_text(EXCESSES[excess][1]())
    return excess


def refusal(name, make):
    """What is said of a file that `make` puts in its place."""
    Path(name).rename("kept")
    make(name)
    try:
        return f"accepted: {reader_of(name)()}"[:200]
    except Refused as refused:
        return "{code} {message}".format_map(refused.args[0])
    except EvalctlError as error:
        return f"{error.code} {error.message}"
    finally:
        Path("kept").replace(name)


def sparse(name):
    with Path(name).open("wb") as file:
        file.truncate(2**33)


def refusals():
    """Each file with the words that were due, and those that were said."""
    lay_out()
    Path("baseline.json").touch()
    data("run", "cafe", "--agent", "noop", "-o", "idle")
    for name in [*FILES, "baseline.json"]:
        yield name, "is binary" if name in STREAMED else "256 MiB", refusal(name, sparse)
        if name != "piped.jsonl":  # Which is standard input, and so may well be a pipe.
            yield name, "", refusal(name, os.mkfifo)
        yield name, "", refusal(name, lambda name: Path(name).symlink_to("/dev/zero"))
        for excess, (kinds, _, words) in EXCESSES.items():
            if name.endswith(kinds):
                said = refusal(name, lambda name, excess=excess: os.link(written(excess), name))
                yield name, "" if name == "baseline.json" else words, said
    yield "api.json", "accepted", refusal("api.json", lambda name: Path(name).write_text(multiplying_refs()))


def multiplying_refs():
    """A spec whose references stand for 9 to the power of 15 fields."""
    refs = [{"$ref": f"#/components/schemas/S{n}"} for n in range(16)]
    schemas = {
        f"S{n}": {"allOf": [ref] * 9, "oneOf": [ref] * 9, "properties": dict.fromkeys("abcdefghi", ref)}
        for n, ref in enumerate(refs[1:])
    }
    body = {"content": {"application/json": {"schema": refs[0]}}}
    paths = {"/menus": {"post": {"requestBody": body, "responses": {"200": body}}}}
    components = {"schemas": schemas | {"S15": {"type": "string"}}}
    return json.dumps({"openapi": "3.0.0", "paths": paths, "components": components})


@pytest.mark.slow
def test_every_format_refuses_every_excess(tmp_path):
    child = subprocess.run(
        [sys.executable, "-m", "tests.files.test_limits", tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},
    )
    assert child.returncode == 0, child.stderr.decode()[-2000:]
    found = json.loads(child.stdout)
    assert {name for name, _, _ in found} > FILES.keys()
    typed = ("E_SCHEMA_VIOLATION", "E_CASE_INVALID", "E_RUN_", "E_SUITE_NOT_FOUND")
    wrong = [
        (name, due, said)
        for name, due, said in found
        if due not in said or not said.startswith("accepted" if due == "accepted" else typed)
    ]
    assert wrong == []


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    os.chdir(sys.argv[1])
    print(json.dumps(list(refusals())))
