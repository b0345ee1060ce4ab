from pathlib import Path

import jsonschema
import msgspec
import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.domain.lint import lint
from evalctl.domain.load import load_domain
from evalctl.domain.spec.domain import DomainFile
from tests.domain.desk import TABLES, TOOLS, rule, spec, task, tool

TASKS = """\
# Two tasks.
- id: first
  user: {instructions: Ask.}
  expect: {called: [verify]}
- id: second
  review: pending
  user: {instructions: Ask again.}
  judged: [{id: polite, criterion: Is polite.}]
  expect:
    called:
      - tool: book
        args: {load: L-1}
"""


def places(problems):
    return [(Path(problem.file).name, problem.line, problem.path) for problem in problems]


def test_sections_can_be_included_from_other_files(desk):
    desk.write("rules.md", "# Rules\nBe kind.\n")
    desk.write("parts/tasks.yml", TASKS)
    desk.write("world.yaml", {"tables": TABLES})
    desk.write("none yet.yaml", "# Nothing here.\n")
    domain = desk.load(
        policy="rules.md", tasks="parts/tasks.yml", world="./world.yaml", personas="none yet.yaml"
    )
    assert "# Rules\nBe kind." in domain.start(domain.task("second")).system
    assert [(p.kind, p.id, Path(p.file).name, p.line) for p in domain.pending] == [
        ("task", "second", "tasks.yml", 5)
    ]
    assert (domain.judged_count, domain.runs_code, domain.warnings) == (1, False, ())
    problem = domain.problem(domain.task("second"), ("expect", "called", 0), "Odd.")
    assert places([problem]) == [("tasks.yml", 11, "tasks[1].expect.called[0]")]


def test_every_problem_is_listed_in_the_file_that_has_it(desk):
    faulty = TASKS.replace("[verify]", "[verfy]").replace("review", "reveiw").replace("load:", "lod:")
    desk.write("tasks.yaml", faulty)
    desk.write("policy.md", "One.\nBy ${today+2h}.\n")
    desk.write("rules.yaml", "- id: a\n  description: [\n")
    desk.write("tools.yaml", [*TOOLS, {"name": "half"}])
    desk.write(
        "domain.yaml",
        "name: d\npolicy: policy.md\nworld: gone.yaml\ntools: tools.yaml\ntasks: tasks.yaml\n"
        "invariants: rules.yaml\nmax_turns: 0\nclock: now\n",
    )
    with pytest.raises(EvalctlError) as raised:
        load_domain(desk.folder)
    found = places(raised.value.problems)
    assert found[:-1] == [
        ("domain.yaml", 3, "world"),
        ("domain.yaml", 7, "max_turns"),
        ("policy.md", 2, "policy"),
        ("rules.yaml", 3, ""),
        ("tasks.yaml", 4, "tasks[0].expect.called[0]"),
        ("tasks.yaml", 6, "tasks[1].reveiw"),
        ("tasks.yaml", 12, "tasks[1].expect.called[0].args.lod"),
    ]
    assert found[-1][::2] == ("tools.yaml", "tools[5]")
    assert raised.value.problems[6].message == 'book has no argument "lod". Did you mean "load"?'


def test_a_faulty_tool_is_not_also_reported_as_missing(desk):
    problems = desk.problems(more_tools=[{"name": "half"}], task_fields={"expect": {"called": ["half"]}})
    assert [problem.path for problem in problems] == ["tools[5]"]


def test_the_main_file_has_either_name_but_not_both(desk):
    desk.write("sandtable.yaml", spec())
    assert load_domain(desk.folder).name == "desk"
    assert "only one" in desk.problems()[0].message
    with pytest.raises(EvalctlError) as raised:
        load_domain(desk.folder.parent)
    assert raised.value.code == "E_SUITE_NOT_FOUND"


def test_an_unknown_task_gets_a_suggestion(desk):
    with pytest.raises(EvalctlError) as raised:
        desk.load(tasks=[task(id="first")]).task("frist")
    assert raised.value.failure.did_you_mean == "first"


def test_an_include_cannot_leave_the_suite_and_the_current_directory(desk, monkeypatch):
    desk.write("../outside.md", "Secret.")
    desk.write("inside.md", "")
    monkeypatch.chdir(desk.folder)
    assert "leads outside" in desk.problems(policy="../outside.md")[0].message


def test_ids_that_lose_digits_are_warned_about(desk):
    desk.write(
        "world.yaml",
        "tables:\n  t:\n    key: id\n    rows:\n    - {id: 1.10, price: 1.50}\n    - {id: b, zip: 02134}\n",
    )
    domain = desk.load(world="world.yaml", tools=[tool("hand_off", {"respond": 1})])
    assert places(domain.warnings) == [
        ("world.yaml", 5, "world.tables.t.rows[0].id"),
        ("world.yaml", 6, "world.tables.t.rows[1].zip"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "key", "row"),
    [
        ("c.csv", "mc;trucks\n007;3\n", "mc", {"mc": "007", "trucks": 3}),
        ("c.jsonl", '{"mc": "007"}\n', "mc", {"mc": "007"}),
        ("c.json", '[{"mc": "007"}]', "mc", {"mc": "007"}),
        ("c.json", '{"007": {"trucks": 3}}', None, {"trucks": 3}),
        ("c.json", '{"007": {"trucks": 3}}', "mc", {"mc": "007", "trucks": 3}),
    ],
)
def test_rows_can_come_from_a_file(desk, name, content, key, row):
    desk.write(name, content)
    episode = desk.start(tables={"carriers": {"rows_file": name} | ({"key": key} if key else {})})
    assert episode.call("verify", {"mc": "007"}).result == row


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("c.csv", "mc,n\n1,2\n\n1,3\n", ("c.csv", 4, "[1].mc")),
        ("c.json", '[\n{"mc": 1},\n\n{"MC": 2}]', ("c.json", 4, "[1]")),
        ("c.json", '{"a": {"mc": "a"},\n "b": {"mc": "c"}}', ("c.json", 2, "b.mc")),
    ],
)
def test_a_bad_row_is_placed_in_its_own_file(desk, name, content, place):
    desk.write(name, content)
    assert places(desk.problems(tables={"carriers": {"key": "mc", "rows_file": name}})) == [place]


def test_a_file_with_no_rows_is_warned_about(desk):
    desk.write("c.jsonl", "")
    [warning] = desk.load(tables={"carriers": {"key": "mc", "rows_file": "c.jsonl"}}).warnings
    assert "holds no rows" in warning.message


def test_a_slip_in_every_row_is_not_listed_for_every_row(desk):
    desk.write("c.csv", "MC\n" + "1\n" * 1000)
    problems = desk.problems(tables={"carriers": {"key": "mc", "rows_file": "c.csv"}})
    assert len(problems) == 21
    assert "980 more rows" in problems[-1].message


def test_the_schema_for_editors_describes_every_field_and_takes_includes():
    schema = msgspec.json.schema(DomainFile)
    fields = [field for shape in schema["$defs"].values() for field in shape["properties"].values()]
    assert len(fields) > 100
    assert [field for field in fields if not field.get("description")] == []
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(spec(tasks="tasks.yaml", invariants=[rule(never={"tool": "book"})]))
    assert not validator.is_valid(spec(taks=[]))


def test_the_manuals_example_is_valid_and_lints_clean(desk):
    manual = (Path(__file__).parents[2] / "docs/reference/domain-format.md").read_text("utf-8")
    desk.write("domain.yaml", manual.split("```yaml\n")[1].split("```")[0])
    domain = load_domain(desk.folder)
    summary = lint(domain).summary
    assert (domain.warnings, summary.case_count, summary.errors, summary.warnings) == ((), 2, 0, 0)
