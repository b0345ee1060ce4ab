"""Upstream evalctl 0.4.5, run as a black box, is the oracle."""

import json
import random
import shutil
import subprocess

import pytest

from tests.support.cli import ACK
from tests.support.workspace import UPSTREAM, case, command_scorer, printing, write_suite

pytestmark = pytest.mark.upstream

# The wording of these is ours.
PROSE = {"message", "rationale", "reason", "command", "alternatives", "warnings", "hint"}

ACTS = [
    "echo all good", "printf 'né 日本'", "echo token=abc123 done", "echo 'id: 42'; echo second", "true",
    "echo oops >&2", "echo new > new.txt", "mkdir -p out/deep; echo 1 > out/deep/a.md", "rm -rf src",
    "echo more >> notes.txt", "rm -f notes.txt; mkdir notes.txt", "ln -sf nowhere link", "chmod +x tool",
    'echo in file > "$EVALCTL_OUTPUT_FILE"', "seq 1 400", 'cat "${EVALCTL_DIFF_FILE:-/dev/null}"',
    "mkfifo pipe", 'echo "$WORD"; echo "${HOME:-no home}"',
]  # fmt: skip
ENDINGS = ["", "", "", "; exit 3", "; kill -9 $$"]
EXPECTATIONS = {
    "text_contains": [["good"], ["né", "[REDACTED]"], ["file", "400"], [], ["no home"]],
    "text_regex": [[r"^id: \d+$"], ["^second$", "(?i)GOOD"], []],
    "exact": ["", "all good\n", "in file\n"],
    "json_schema": [{}],
    "files_exist": [["new.txt"], ["src", "link"], ["out/deep/a.md"], []],
    "exit_code": [0, 3, -9],
    "files_changed": [["*.txt"], ["out/*.md", "src*"], ["tool"], []],
    "files_forbidden": [["src/*"], ["*"], ["notes.tx?", "[lp]*"]],
}
BUILT_IN = "contains regex exact json-schema numeric-threshold file-exists exit-code workspace-diff".split()  # noqa: SIM905
JUDGES = [
    printing({"ok": True, "score": 1, "findings": []}),
    printing({"ok": False, "score": 0.25, "findings": ["thin", {"n": 1.5}], "label": "weak"}, required=False),
    printing({"ok": True, "score": 1, "findings": ["mine"], "error": "down"}),
    command_scorer(
        """grep -q good "$EVALCTL_OUTPUT_FILE" || test -e new.txt && ok=true || ok=false
        echo "{\\"ok\\": $ok, \\"score\\": 0.5, \\"findings\\": []}" """
    ),
]
FILES = {
    "fixture/notes.txt": "one\n",
    "fixture/src/app.py": "x = 1\n",
    "fixture/tool": "",
    "a.diff": "good\n",
}


def generated_case(rng, number):
    if rng.random() < 0.2:
        bound = {rng.choice(["gte", "lte"]): rng.choice([1, 2.5])}
        output = json.dumps({"m": {"v": rng.choice([0, 1, 2.5, 9, True])}})
        record = case(f"echo '{output}'", numeric_threshold={"path": "m.v", **bound}, json_schema={})
    else:
        keys = rng.sample(sorted(EXPECTATIONS), rng.randint(0, 3))
        task = "; ".join(rng.sample(ACTS, rng.randint(1, 3))) + rng.choice(ENDINGS)
        record = case(task, **{key: rng.choice(EXPECTATIONS[key]) for key in keys})
    record |= {"id": rng.choice([f"c{number}", f"Z.{number}", None]), "origin": {"row": number, "ß": 1e-7}}
    record |= {"diff": "a.diff"} if rng.random() < 0.3 else {}
    return {key: value for key, value in record.items() if value is not None}


def generated_suite(cli, seed):
    rng = random.Random(seed)
    scorers = [{"name": name, "required": rng.random() < 0.8} for name in rng.sample(BUILT_IN, 6)]
    runner = {
        "max_output_bytes": rng.choice([40, 5000]),
        "env_allowlist": ["PATH", "WORD"],
        "redact_env_values": rng.choice([[], ["WORD"]]),
        "redact_patterns": [r"(?i)token[=:]\s*\S+", r"^second", "^id"][: rng.randint(0, 3)],
    }
    if seed % 2:
        runner |= {"argv": None, "shell": True, "command": "sh", "stdin": "task", "cwd": "$EVALCTL_WORKSPACE"}
    cases = [generated_case(rng, number) for number in range(25)]
    listed = (
        {"scorers": [*scorers, JUDGES[seed - 1] | {"max_output_bytes": 999}]}
        if seed
        else {"name": "other", "owner": "qa"}
    )
    write_suite(cli, *cases, files=FILES, runner=runner, **listed)


class Pair:
    """Gives each command to both tools, each in its own copy of the project."""

    def __init__(self, cli, theirs):
        assert UPSTREAM.exists(), "`make test-slow` installs upstream evalctl."
        self.cli, self.theirs = cli, theirs
        shutil.copytree(cli.cwd, theirs, dirs_exist_ok=True)

    def upstream(self, *argv):
        done = subprocess.run([UPSTREAM, *argv, "--json"], cwd=self.theirs, capture_output=True, input=b"")
        return done.returncode, json.loads(done.stdout)

    def agree(self, *argv):
        exit, envelope = self.upstream(*argv)
        ours = self.cli(*argv, "--json")
        assert ours.exit == exit, argv
        assert_covers(ours.envelope["data"], envelope["data"], " ".join(argv))
        for mine, other in zip(ours.envelope["errors"], envelope["errors"], strict=True):
            assert (mine["code"], mine.get("did_you_mean")) == (other["code"], other.get("did_you_mean"))
        assert {warning["code"] for warning in envelope["warnings"]} <= set(ours.warnings)
        return envelope["data"]


def assert_covers(ours, theirs, where):
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert key in ours, f"{where}.{key}"
            if key not in PROSE | {"created_ts", "duration_ms"}:
                assert_covers(ours[key], value, f"{where}.{key}")
    elif isinstance(theirs, list):
        assert len(ours) == len(theirs), where
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_covers(*pair, f"{where}[{index}]")
    else:
        assert ours == theirs, where


@pytest.fixture
def pair(cli, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WORD", "good")
    return lambda: Pair(cli, tmp_path_factory.mktemp("upstream"))


@pytest.mark.parametrize("seed", range(len(JUDGES) + 1))
def test_a_generated_suite_gives_the_same_answers_hash_and_files(cli, pair, seed):
    generated_suite(cli, seed)
    both = pair()
    ran = both.agree("run", "s", "--run-id", "r", "--fail-on-fail", ACK)
    both.agree("report", "r")
    if seed < 2:  # The later suites differ in their judge, which neither verb treats in its own way.
        both.agree("plan", "s", "--jobs", "3")
        both.agree("replay", "--failed", "r", "--suite", "s", "--run-id", "again", ACK)

    theirs = both.theirs / "evals/runs/r"
    for file in [theirs / "run.json", theirs / "manifest.json", *theirs.glob("cases/*/*.*")]:
        mine = cli.cwd / file.relative_to(both.theirs)
        if file.name == "state.json":
            assert json.loads(mine.read_bytes())["status"] == json.loads(file.read_bytes())["status"]
        elif file.suffix == ".json":
            assert_covers(json.loads(mine.read_bytes()), json.loads(file.read_bytes()), str(mine))
        else:
            assert mine.read_bytes() == file.read_bytes(), mine
    assert cli("report", "--run-dir", theirs, "--json").data["report_hash"] == ran["report_hash"]


def test_upstreams_own_sample_keeps_its_published_hash_through_every_verb(cli, pair):
    subprocess.run([UPSTREAM, "init"], check=True, capture_output=True)
    both = pair()
    both.agree("validate")
    both.agree("run", "code-review")
    assert both.agree("run", "code-review", "--run-id", "r", ACK)["report_hash"].startswith(
        "sha256:89f6dee9ee25"
    )
    for argv in (
        ("run", "code-review", "--run-id", "r", ACK),
        ("run", "--resume", "r", ACK),
        ("status", "r"),
        ("jobs", "get", "r"),
        ("jobs", "list"),
        ("report", "r", "--limit", "1"),
    ):
        both.agree(*argv)


@pytest.mark.parametrize("runner", [{"timeout_seconds": 1}, {"argv": ["no-such-agent"]}])
def test_a_timeout_and_a_missing_runner_are_the_same_errors(cli, pair, runner):
    slow = case("echo hi; touch f; sleep 60", exit_code=0, text_contains=["hi"], files_exist=["f"])
    write_suite(cli, slow, case(id="b", exact="x"), runner=runner)
    both = pair()
    both.agree("validate", "s")
    assert both.agree("run", "s", "--run-id", "r", ACK)["run"]["status_counts"]["error"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("suite.json", "{"),
        ("suite.json", '{"runner": {"argv": ["a"], "command": "b"}}'),
        ("suite.json", '{"runner": {"argv": ["a"]}, "cases": "none.jsonl"}'),
        ("suite.json", '{"runner": {"argv": ["a"]}, "scorers": [{"name": "contain"}]}'),
        ("cases.jsonl", "{x"),
        ("cases.jsonl", '{"workspace": "fixture"}'),
        ("cases.jsonl", '{"task": "t", "workspace": "none"}'),
        ("cases.jsonl", '{"task": "t", "workspace": "fixture"}\n' * 2),
    ],
)
def test_a_bad_file_gets_the_same_code(cli, pair, file, text):
    (write_suite(cli, case()) / file).write_text(text)
    assert pair().agree("validate", "s") is None


def test_a_run_that_upstream_left_unfinished_is_resumed_without_repeating_a_case(cli):
    log = cli.cwd / "log"
    write_suite(cli, *(case(f"echo {id} >> {log}; echo hi", id, exact="hi\n") for id in "ab"))
    done = subprocess.run([UPSTREAM, "run", "s", "--run-id", "r", ACK], check=True, capture_output=True)
    for name in ("manifest.json", "cases/b/state.json", "cases/b/workspace-after.json"):
        (cli.cwd / "evals/runs/r" / name).unlink()
    assert (
        cli("run", "--resume", "r", ACK).data["report_hash"] == json.loads(done.stdout)["data"]["report_hash"]
    )
    assert sorted(log.read_text().split()) == ["a", "b", "b"]


def test_a_replay_that_upstream_named_is_read_by_its_id(cli):
    write_suite(cli, case(exact="x"))
    subprocess.run([UPSTREAM, "run", "s", "--run-id", "r", ACK], check=True, capture_output=True)
    done = subprocess.run([UPSTREAM, "replay", "--failed", "r", ACK], check=True, capture_output=True)
    theirs = json.loads(done.stdout)["data"]
    assert ":" in theirs["run_id"]
    assert cli("report", theirs["run_id"], "--json").data["report_hash"] == theirs["report_hash"]
    assert cli("run", "--resume", theirs["run_id"], ACK).data["report_hash"] == theirs["report_hash"]
