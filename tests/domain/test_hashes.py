import pytest

from evalctl.domain.load import load_domain
from tests.domain.desk import TABLES, TOOLS, VERIFY, reference, rule, task, tool

BAN = rule(never={"tool": "offer"})
SOURCE = {"source": {"file": "sop.md", "quote": "q"}, "review": "pending"}
JUDGED = {"judged": [{"id": "a", "criterion": "b"}]}
ACT = tool("act", python="tools.py:act")


def hashes(desk, **changes):
    domain = desk.load(**{"invariants": [BAN]} | changes)
    return domain.hashes(domain.task("t"))


def differing(before, after):
    return [name for name, a, b in zip(("inputs", "grading"), before, after, strict=True) if a != b]


@pytest.mark.parametrize(
    ("changes", "changed"),
    [
        ({"policy": "Other."}, ["inputs"]),
        ({"clock": "now"}, ["inputs"]),
        ({"max_turns": 5}, ["inputs"]),
        ({"tools": [TOOLS[0] | {"description": "Other."}, *TOOLS[1:]]}, ["inputs"]),
        ({"tables": {"loads": {"key": "id", "rows": TABLES["loads"]["rows"][::-1]}}}, ["inputs"]),
        ({"task_fields": {"user": {"instructions": "Book L-1.", "script": ["Hi"]}}}, ["inputs"]),
        ({"task_fields": {"given": {"context": 0}}}, ["inputs"]),
        ({"task_fields": {"faults": [{"tool": "book", "error": "timeout"}]}}, ["inputs"]),
        (
            {"task_fields": {"events": [{"after": {"tool": "book"}, "create": "loads", "values": {}}]}},
            ["inputs"],
        ),
        ({"personas": [{"id": "p", "description": "d"}], "task_fields": {"persona": "p"}}, ["inputs"]),
        ({"task_fields": {"expect": {"not_called": ["hand_off"], "may_change": []}}}, ["grading"]),
        ({"invariants": [BAN | {"soft": True}]}, ["grading"]),
        ({"fail_on_max_turns": True}, ["grading"]),
        ({"name": "other", "description": "Other."} | JUDGED, []),
        ({"task_fields": {"description": "d", "tags": ["a"], "critical": True} | SOURCE | JUDGED}, []),
        ({"invariants": [BAN | SOURCE | {"description": "Other.", "soft": False}]}, []),
        (
            {"tools": [TOOLS[0] | {"http": {"method": "GET", "path": "/"}, "review": "pending"}, *TOOLS[1:]]},
            [],
        ),
        ({"task_fields": {"max_turns": 20, "given": {}, "faults": [], "reference": reference(VERIFY)}}, []),
        ({"tasks": [task(id="other", max_turns=1), task()]}, []),
    ],
)
def test_an_edit_changes_just_the_hash_that_it_bears_on(desk, changes, changed):
    assert differing(hashes(desk), hashes(desk, **changes)) == changed


def test_the_reference_is_graded_on_under_end_state(desk):
    fields = {"expect": {"end_state": "reference"}}
    one, other = (hashes(desk, task_fields=fields | {"reference": r}) for r in ([], reference(VERIFY)))
    assert differing(one, other) == ["grading"]


def test_the_time_of_day_and_the_layout_of_files_change_nothing(desk, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    inline = hashes(desk, clock="now", policy="By\n${today}.")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000000")
    (desk.folder / "p.md").write_bytes(b"\xef\xbb\xbfBy\r\n${today}.\r\n")
    desk.write("rows.json", TABLES["loads"]["rows"])
    tables = {"loads": {"key": "id", "rows_file": "rows.json"}}
    assert hashes(desk, clock="now", policy="p.md", tables=tables) == inline


@pytest.mark.parametrize(
    ("file", "source", "changed"),
    [
        ("tools.py", "# Why.\r\nimport rates\r\n\r\ndef act(world,\r\n  args): return (1)\r\n", []),
        ("tools.py", "import rates\ndef act(world, args): return True\n", ["inputs"]),
        ("rates.py", "RATE = 2", ["inputs"]),
        ("unused.py", "RATE = 2", []),
    ],
)
def test_python_code_is_hashed_with_what_it_imports(desk, file, source, changed):
    desk.write("tools.py", "import rates\ndef act(world, args): return 1\n")
    desk.write("rates.py", "RATE = 1")
    before = hashes(desk, more_tools=[ACT])
    desk.write(file, source)
    assert differing(before, hashes(desk, more_tools=[ACT])) == changed


def test_a_snapshot_holds_what_was_read_and_hashes_the_same(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    desk.write("../policy.md", "Be kind.")
    desk.write("../code/tools.py", "from rates import act")
    desk.write("../code/rates.py", "def act(world, args): return 7")
    desk.write("data/c.csv", "mc\n1\n")
    desk.write(".env", "TOKEN=dummy")
    domain = desk.load(
        policy="../policy.md",
        tables={"carriers": {"key": "mc", "rows_file": "data/c.csv"}},
        more_tools=[ACT | {"python": "../code/tools.py:act"}],
    )
    domain.files.snapshot(tmp_path / "run" / "suite")
    copy = load_domain(tmp_path / "run" / "suite", is_snapshot=True)
    assert copy.hashes(copy.tasks[0]) == domain.hashes(domain.tasks[0])
    assert copy.start(copy.tasks[0]).call("act", {}).result == 7
    assert not (tmp_path / "run" / "suite" / ".env").exists()
