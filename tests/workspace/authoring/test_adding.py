import codecs
import io
import json
import shlex
from pathlib import Path

import pytest

from tests.support.cli import ACK, tree

SUITE = Path("evals/suites/s")
CASES, CONFIG = SUITE / "cases.jsonl", SUITE / "suite.json"
CASE = ("case", "add", "s", "--task", "Fix it", "--workspace", "w", "--expect-json", '{"exit_code": 0}')
SCORER = ("scorer", "add", "s", "--name")
STYLES = [
    (b"", "utf-8", "\n"),
    (codecs.BOM_UTF8, "utf-8", "\r\n"),
    (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
]


@pytest.fixture(autouse=True)
def suite(cli):
    cli("suite", "add", "s", "--runner-argv", "true", "--hide-expect")
    cli.write(SUITE / "w/answer.txt", "wrong")


@pytest.fixture
def pipe(cli, monkeypatch):
    def add(content, *flags):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        return cli("case", "add", "s", "--stdin", *flags)

    return add


def test_a_suite_with_hidden_tests_can_be_written_with_the_verbs_alone(cli):
    cli.write(SUITE / "hidden/check.sh", "grep right answer.txt")
    cli.write(SUITE / "solution/answer.txt", "right")
    tests = (
        *SCORER,
        "tests",
        "--argv",
        "sh check.sh",
        "--protect",
        "*.sh",
        "--also-protect",
        "lib",
        "--timeout",
        60,
    )
    assert [cli(*tests, "--output-regex", "^right").data["created"] for _ in range(2)] == [True, False]
    assert cli.read_json(CONFIG)["scorers"] == [
        {
            "name": "tests",
            "required": True,
            "argv": ["sh", "check.sh"],
            "shell": False,
            "protect": ["*.sh"],
            "also_protect": ["lib"],
            "output_regex": "^right",
            "timeout_seconds": 60,
        }
    ]
    case = (
        *CASE[:7],
        "--hidden",
        "hidden/",
        "--solution",
        "solution",
        "--tag",
        "a",
        "--tag",
        "b",
        "--critical",
    )
    first, second = cli(*case), cli(*case)
    assert (first.data["created"], second.data["created"], first.warnings) == (True, False, [])
    assert cli.read_json(CASES).items() >= {"hidden": "hidden", "tags": ["a", "b"], "critical": True}.items()
    assert cli.paste(first.commands[0]).data["case_count"] == 1
    assert [(c["solvable"], c["noop_passes"]) for c in cli("lint", "s", ACK).data["cases"]] == [(True, False)]
    assert cli("run", "s", ACK, "--tag", "b").exit == 6


@pytest.mark.parametrize(("mark", "encoding", "end"), STYLES)
def test_a_case_is_appended_in_the_style_of_the_file_and_no_byte_before_it_changes(cli, mark, encoding, end):
    before = mark + f'{end}{{ "workspace": "w/", "task": "Á\u2028", "owner": "me" }}'.encode(encoding)
    CASES.write_bytes(before)
    CASES.chmod(0o640)
    cli(*CASE, "--id", "c3a9")
    line = '{"expect":{"exit_code":0},"id":"c3a9","task":"Fix it","workspace":"w"}'
    assert CASES.read_bytes() == before + f"{end}{line}{end}".encode(encoding)
    assert (CASES.stat().st_mode & 0o777, cli("validate", "s").data["case_count"]) == (0o640, 2)


@pytest.mark.parametrize(("mark", "encoding", "end"), STYLES)
def test_a_scorer_leaves_the_other_keys_their_order_and_their_style(cli, mark, encoding, end):
    def styled(config):
        return mark + json.dumps(config, indent="\t", ensure_ascii=False).replace("\n", end).encode(encoding)

    config = {"zeta": "Á", "scorers": [{"name": "exact"}], "runner": {"argv": ["true"]}}
    CONFIG.write_bytes(styled(config))
    assert [cli(*SCORER, name).data["created"] for name in ("exact", "regex")] == [False, True]
    config["scorers"].append({"name": "regex", "required": True})
    assert CONFIG.read_bytes() == styled(config) + end.encode(encoding)


def test_a_linked_cases_file_stays_a_link(cli):
    shared = cli.write("shared.jsonl", "")
    CASES.unlink()
    CASES.symlink_to(shared)
    id = cli(*CASE).data["id"]
    assert (CASES.is_symlink(), cli.read_json(shared)["id"]) == (True, id)


@pytest.mark.slow
def test_writers_that_run_at_once_lose_nothing_and_add_nothing_twice(cli):
    # A long file keeps each writer between its read and its write for long enough to meet the others.
    CASES.write_text("".join(f'{{"id":"old{n}","task":"t","workspace":"w"}}\n' for n in range(5000)))
    commands = [(*CASE, "--id", id) for id in "abcc"]
    commands += [(*SCORER, name) for name in ("exact", "regex", "regex")]
    commands += [("suite", "add", "t", "--runner-argv", "true")] * 2
    created = [cli.finish(child).data["created"] for child in [cli.spawn(*words) for words in commands]]
    assert (sum(created[:4]), sum(created[4:7]), sum(created[7:])) == (3, 2, 1)
    assert sorted(json.loads(line)["id"] for line in CASES.read_text().splitlines()[5000:]) == ["a", "b", "c"]
    assert sorted(scorer["name"] for scorer in cli.read_json(CONFIG)["scorers"]) == ["exact", "regex"]
    assert list(Path("evals").rglob(".*")) == []


def test_piped_records_each_have_their_own_fate(cli, pipe):
    records = [
        {"id": 7, "task": "a\u2028b", "workspace": "w"},
        {"id": "HumanEval/0", "task": "t", "workspace": "w", "tags": ["x"]},
        {"id": "7", "task": "a\u2028b", "workspace": "w"},
        {"id": "typo", "task": "t", "workspace": "w", "expect": {"exit_cod": 0}},
        {"id": "../up", "task": "t", "workspace": "w"},
        {"id": ["list"], "task": "t", "workspace": "w"},
    ]
    content = "\r\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode("utf-8-sig")
    reply = pipe(content)
    assert (reply.exit, reply.data["added"]) == (1, [{"id": "7"}, {"id": "HumanEval/0"}])
    assert [(row["line"], row["id"]) for row in reply.data["rejected"]] == [
        (4, "typo"),
        (5, "../up"),
        (6, None),
    ]
    assert 'Did you mean "exit_code"?' in reply.data["rejected"][0]["message"]
    assert ((again := pipe(content, "--exit-style", "grep")).exit, again.data["counts"]["skipped"]) == (2, 3)
    assert "line 4" in pipe(content, "--text").stdout
    assert pipe(CASES.read_bytes()).data["counts"] == {"added": 0, "skipped": 2, "rejected": 0, "total": 2}


def test_what_would_go_unchecked_is_warned_of(cli):
    assert cli(*CASE[:7]).warnings == ["W_SUITE_SUSPECT"]
    assert cli(*CASE).warnings == []
    (warning,) = cli(*SCORER, "contains").envelope["warnings"]
    assert warning["message"].endswith("rely on: exit-code.")


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("case add examples/freight --task t --workspace w", "is a domain"),
        ("scorer add examples/freight --name exact", "is a domain"),
        ("scorer add examples/bugfix --name exact", "init --example bugfix"),
        ("case add s --task t --workspace w/answer.txt", "no directory"),
        ("case add s --task t --workspace w --hidden w", "workspace itself"),
        ("case add s --task t --workspace w --expect-json '{\"text_contain\": []}'", "text_contains"),
        ("case add s --task t --workspace 'w\\x'", "no backslash"),
        ("scorer add s --name tests", "--argv"),
        ("scorer add s --name tests --argv x --output-regex (", "--output-regex"),
        ("scorer add s --name command --id c --argv x --protect y", "--protect"),
        ('suite add t --runner-argv "\'open"', "quotation"),
    ],
)
def test_a_bad_addition_says_why_and_changes_nothing(cli, command, said):
    before = tree(cli.cwd)
    error = cli(*shlex.split(command)).error
    assert (error["code"], tree(cli.cwd)) == ("E_CASE_INVALID", before)
    assert said in error["message"] + error["hint"]


@pytest.mark.parametrize("line", ["{", "[]"])
def test_a_damaged_cases_file_is_named_and_left_alone(cli, line):
    CASES.write_text(f"\n{line}")
    assert cli(*CASE).error["message"].startswith(f"{CASES}:2: ")
    assert CASES.read_text() == f"\n{line}"
