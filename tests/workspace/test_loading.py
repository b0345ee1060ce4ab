import json
import os
import shutil

import pytest
from jsonschema import Draft202012Validator

from tests.schemas import FILE_SCHEMAS
from tests.support.cli import ACK
from tests.support.workspace import SUITE, case, command_scorer, play, run, statuses, stored, write_suite


def places(reply):
    return [(os.path.split(p["file"])[1], p["line"], p["path"]) for p in reply.error["problems"]]


def suspicions(reply):
    return [w["detail"]["path"] for w in reply.envelope["warnings"] if w.get("detail")]


@pytest.mark.parametrize("scorers", [[], [command_scorer("true")]])
def test_a_misspelt_expectation_is_refused_with_the_right_name(cli, scorers):
    reply = play(cli, case(), case(id="b", text_contain=["x"]), scorers=scorers)
    assert (reply.error["code"], reply.error["did_you_mean"]) == ("E_CASE_INVALID", "text_contains")
    assert places(reply) == [("cases.jsonl", 2, "expect.text_contain")]


@pytest.mark.parametrize(("scorers", "exit"), [([], 1), ([command_scorer("true")], 0)])
def test_an_expectation_of_ones_own_needs_a_command_scorer(cli, scorers, exit):
    write_suite(cli, case(rubric="be kind"), scorers=scorers)
    assert cli("validate", "s").exit == exit


@pytest.mark.parametrize(
    ("record", "path"),
    [
        (case(text_contains="hello"), "expect.text_contains"),
        (case(exit_code="0"), "expect.exit_code"),
        (case(numeric_threshold={"path": "a", "gt": 1}), "expect.numeric_threshold.gt"),
        (case(numeric_threshold={"gte": 1}), "expect.numeric_threshold"),
        (case(json_schema={"type": "text"}), "expect.json_schema.type"),
        (case(json_schema={"$ref": "http://127.0.0.1:9/schema.json"}), "expect.json_schema"),
        (case() | {"hidden": "none"}, "hidden"),
        (case() | {"solution": "./fixture/"}, "solution"),
        (case() | {"workspace": "../../../.."}, "workspace"),
        (case() | {"diff": "fixture"}, "diff"),
        (case() | {"critical": "yes"}, "critical"),
        ([1], ""),
    ],
)
def test_a_case_that_cannot_mean_what_it_says_is_refused_at_its_place(cli, record, path):
    reply = play(cli, record)
    assert (reply.error["code"], places(reply)) == ("E_CASE_INVALID", [("cases.jsonl", 1, path)])


def test_every_bad_line_is_listed_at_once(cli):
    (write_suite(cli) / "cases.jsonl").write_text(f"{{\n\n7\n{json.dumps(case())}\n{json.dumps(case())}\n")
    assert [line for _, line, _ in places(cli("validate", "s"))] == [1, 3, 5]


@pytest.mark.parametrize(("value", "indent"), [([case()], None), ([case()], 2), (case(), 2)])
def test_cases_saved_as_ordinary_json_get_one_problem_that_says_so(cli, value, indent):
    (write_suite(cli) / "cases.jsonl").write_text(json.dumps(value, indent=indent))
    (problem,) = cli("validate", "s").error["problems"]
    assert "on one line" in problem["message"]


def test_faults_in_suite_json_name_their_lines(cli):
    (write_suite(cli, case()) / "suite.json").write_text(
        '{"runner": {\n"argv": ["a"],\n"redact_patterns": ["a",\n"("]},\n"scorers": [\n'
        '{"name": "tests", "argv": ["a"]},\n{"name": "tests", "argv": ["b"]},\n'
        '{"name": "command", "argv": ["c"]}]}'
    )
    assert [place[1:] for place in places(cli("validate", "s"))] == [
        (4, "runner.redact_patterns[1]"),
        (7, "scorers[1]"),
        (8, "scorers[2]"),
    ]


@pytest.mark.parametrize(
    ("record", "settings", "path"),
    [
        (case(exact="", exit_code=0), {"scorers": [{"name": "exact"}]}, "expect.exit_code"),
        (case(), {}, "expect"),
        (case(exact=""), {"scorers": [{"name": "exact", "required": False}]}, "expect"),
        (case(exact="") | {"critcal": True}, {}, "critcal"),
        (case(exact=""), {"hide_expects": True}, "hide_expects"),
        (case(files_forbidden=["src/"]), {}, "expect.files_forbidden[0]"),
        (case(text_regex=["("]), {}, "expect.text_regex[0]"),
        (case(numeric_threshold={"path": "a"}), {}, "expect.numeric_threshold"),
        (case(exact="") | {"hidden": "tests"}, {}, "hidden"),
    ],
)
def test_what_does_less_than_it_seems_to_is_a_warning(cli, record, settings, path):
    write_suite(cli, record, files={"fixture/a": "", "tests/a": ""}, **settings)
    assert suspicions(cli("validate", "s")) == [path]


def test_an_empty_suite_is_a_warning_to_validate_and_refused_by_run(cli):
    assert play(cli).error["code"] == "E_CASE_INVALID"
    assert cli("validate", "s").warnings == ["W_SUITE_SUSPECT"]
    assert cli("lint", "s", ACK).exit == 6


@pytest.mark.parametrize(
    ("argv", "found"),
    [
        (["./notes.txt"], True),
        (["./agent"], False),
        (["$X"], True),
        (["sh", "$EVALCTL_SUITE_DIR/no.sh"], False),
    ],
)
def test_validate_looks_for_the_runner_where_it_will_start(cli, argv, found):
    write_suite(cli, case(exact=""), runner={"argv": argv})
    assert cli("validate", "s").warnings == ([] if found else ["W_RUNNER_UNRESOLVED"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_the_same_suite(cli, encoding):
    suite = write_suite(cli, case("printf 'Á\u2028'", exact="Á\u2028"))
    assert run(cli).data["run"]["ok"]
    for file in (suite / "suite.json", suite / "cases.jsonl"):
        text = json.dumps(json.loads(file.read_text()), ensure_ascii=False)
        file.write_bytes(f"\r\n{text}\r\n".encode(encoding))
    assert run(cli).data["existing"]


def test_ids_may_be_integers_or_hold_slashes(cli):
    play(cli, case(id=7), case(id="HumanEval/0"))
    assert statuses(cli) == {"7": "pass", "HumanEval/0": "pass"}
    assert cli("status", "r").data["progress"]["pending"] == 0


def test_the_published_schemas_accept_a_suite_and_flag_a_fault(cli):
    suite = write_suite(cli, case(exact=""), scorers=[command_scorer("true")])
    for name in ("suite.json", "cases.jsonl"):
        validator = Draft202012Validator(FILE_SCHEMAS[name]())
        assert validator.is_valid(json.loads((suite / name).read_text()))
        assert not validator.is_valid({})


FILES = {
    "fixture/a": "1",
    "hidden/t": "1",
    "a.diff": "1",
    "agent.sh": "true",
    "judge.sh": "1",
    "data.txt": "1",
}


def full_suite(cli):
    return write_suite(
        cli,
        case() | {"hidden": "hidden", "diff": "a.diff"},
        files=FILES,
        runner={"argv": ["sh", "$EVALCTL_SUITE_DIR/agent.sh"]},
        scorers=[{"name": "tests", "argv": ["cat", "$EVALCTL_SUITE_DIR/judge.sh"]}],
    )


@pytest.mark.parametrize(
    ("file", "differs"),
    [
        ("fixture/a", ["inputs"]),
        ("a.diff", ["inputs"]),
        ("hidden/t", ["grading"]),
        ("judge.sh", ["grading"]),
        ("data.txt", ["inputs", "grading"]),
        ("agent.sh", ["runner"]),
    ],
)
def test_editing_any_file_is_a_conflict_and_changes_the_hash_of_its_part(cli, file, differs):
    def hashes(id):
        assert run(cli, id=id).data["run"]["ok"]
        record = cli.read_json(f"evals/runs/{id}/run.json")
        return record["cases"][0] | record["participants"]

    suite, before = full_suite(cli), hashes("r")
    (suite / file).write_text(":")
    assert run(cli).error["code"] == "E_RUN_CONFLICT"
    assert [key for key, value in hashes("new").items() if value != before[key]] in (differs, differs[::-1])


@pytest.mark.parametrize("file", ["answer/f", "other/f"])
def test_a_solution_or_another_cases_file_that_a_command_scorer_gets_is_part_of_the_grading(cli, file):
    judge = command_scorer(f"cat $EVALCTL_SUITE_DIR/{'other/f' if file == 'other/f' else '*/f'}")
    files = {"fixture/notes.txt": "", file: '{"ok": true, "score": 1, "findings": []}', "other/g": ""}
    cases = case() | {"solution": "answer"}, case(id="b") | {"solution": "other"}
    write_suite(cli, *cases, files=files | {"answer/g": ""}, scorers=[judge])
    assert run(cli, "--tasks", "a").data["run"]["ok"]
    cli.write(f"{SUITE}/{file}", '{"ok": false, "score": 0, "findings": []}')
    assert run(cli, "--tasks", "a").error["code"] == "E_RUN_CONFLICT"


def test_times_bytecode_and_the_suites_place_make_no_difference(cli):
    suite = full_suite(cli)
    run(cli)
    cli.write(f"{SUITE}/fixture/__pycache__/a.pyc", "x")
    os.utime(suite / "fixture/a", (1, 1))
    shutil.move(suite, cli.cwd / "s")
    assert run(cli).data["existing"]


@pytest.mark.parametrize("workspace", ["fixture", "."])
def test_a_suite_in_the_current_directory_does_not_swallow_its_runs(cli, workspace):
    write_suite(cli, case() | {"workspace": workspace}, at=".", name="here")
    assert cli("run", ".", "--run-id", "r", ACK).data["run"]["ok"]
    assert cli("run", ".", "--run-id", "r", ACK).data["existing"]
    assert cli("run", "--resume", "r", ACK).data["existing"]
    assert not (cli.cwd / "evals/runs/r/suite-snapshot/evals").exists()


def test_dot_files_and_virtual_environments_beside_a_suite_stay_out_of_the_run(cli):
    play(cli, case(), files={"fixture/.rc": "", ".env": "KEY=1", "env/pyvenv.cfg": "", "agent.sh": ""})
    snapshot = cli.cwd / "evals/runs/r/suite-snapshot"
    names = sorted(file.name for file in snapshot.rglob("*") if file.is_file())
    assert names == [".rc", "agent.sh", "cases.jsonl", "suite.json"]


def test_a_fixture_above_the_suite_travels_with_the_snapshot(cli):
    cli.write("evals/shared/a", "shared")
    play(cli, case("cat a", exact="shared") | {"workspace": "../../shared"})
    shutil.rmtree(cli.cwd / "evals/shared")
    shutil.rmtree(cli.cwd / "evals/runs/r/cases/a")
    assert cli("run", "--resume", "r", ACK).data["run"]["ok"]


def test_links_stay_links_unless_their_target_would_be_left_behind(cli):
    task = "readlink near dangling absolute; cat shared.sh lib/util"
    files = {"fixture/notes.txt": "", "common.sh": "common ", "lib/util": "util"}
    fixture = write_suite(cli, case(task), files=files) / "fixture"
    links = {"near": "notes.txt", "dangling": "none", "absolute": fixture / "notes.txt"}
    for name, target in (links | {"shared.sh": "../common.sh", "lib": "../lib"}).items():
        (fixture / name).symlink_to(target)
    run(cli)
    assert stored(cli, "output.txt") == "notes.txt\nnone\nnotes.txt\ncommon util"
    assert stored(cli, "workspace.diff") == ""
    assert cli("run", "--resume", "r", ACK).data["existing"]


@pytest.mark.parametrize("target", ["../../../../..", ".."])
def test_a_link_that_leaves_the_project_or_holds_itself_fails_validation(cli, target):
    (write_suite(cli, case()) / "fixture/out").symlink_to(target)
    assert places(cli("validate", "s")) == [("out", None, "")]


def test_a_case_is_accepted_in_a_file_that_was_joined_from_two_with_byte_order_marks(cli):
    pending = [case(id=id, exit_code=0) | {"review": "pending"} for id in "ab"]
    file = write_suite(cli, *pending) / "cases.jsonl"
    file.write_text("".join(f"\ufeff{json.dumps(each)}\n" for each in pending), encoding="utf-8")

    assert cli("review", "s", "--accept", "case:b").data["changed"]
    assert [item["ref"] for item in cli("review", "s").data["pending"]] == ["case:a"]
