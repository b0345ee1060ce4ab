import json

import pytest

from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, failure, play, printing, run, statuses, stored

PASSING = {"ok": True, "score": 1, "findings": []}


def saying(output, id, **expect):
    return case(f"printf '%s' '{output}'", id, **expect)


def test_json_is_held_to_its_schema(cli):
    schema = {"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "number", "minimum": 1}}}
    outputs = {"fits": '{"n": 2}', "low": '{"n": 0}', "nan": '{"n": NaN}', "text": "n"}
    play(cli, *(saying(output, id, json_schema=schema) for id, output in outputs.items()))
    assert statuses(cli) == {"fits": "pass", "low": "fail", "nan": "fail", "text": "fail"}
    assert failure(cli)["scores"][0]["findings"] == [
        {"why": "output breaks the schema", "path": "n", "keyword": "minimum"}
    ]


def test_both_bounds_of_a_threshold_hold(cli):
    bounds = {"path": "n", "gte": 1, "lte": 5}
    play(cli, *(saying(f'{{"n": {n}}}', n, numeric_threshold=bounds) for n in ("0", "1", "5", "99")))
    assert statuses(cli) == {"0": "fail", "1": "pass", "5": "pass", "99": "fail"}


@pytest.mark.parametrize("output", ["words", "{}", '{"n": "3"}'])
def test_output_that_cannot_be_read_is_the_agents_failure_and_is_not_rerolled(cli, output):
    data = play(cli, saying(output, "a", numeric_threshold={"path": "n", "gte": 1})).data
    assert (statuses(cli), data["scores"]["verdicts"]["failed"]) == ({"a": "error"}, 1)
    assert run(cli, "--fail-under", 50).exit == 6


def test_run_and_report_read_crlf_and_stray_bytes_alike(cli):
    ran = play(
        cli,
        case(r"printf 'a\r\n'", "crlf", exact="a\r\n"),
        case(r"printf 'a\r\n'", "lf", exact="a\n"),
        case(r"printf 'ok\377'", "stray", exact="ok\ufffd"),
        case(r"printf 'ok\377' > $EVALCTL_OUTPUT_FILE", "file", exact="ok\ufffd"),
    )
    assert statuses(cli) == {"crlf": "pass", "lf": "fail", "stray": "pass", "file": "pass"}
    assert cli("report", "r", "--json").data["report_hash"] == ran.data["report_hash"]


def test_a_failing_exit_that_nothing_checks_passes_with_a_warning(cli):
    reply = play(cli, case("exit 2", exact=""), case("exit 2", "b", exit_code=2))
    (warning,) = (w for w in reply.envelope["warnings"] if w["code"] == "W_RUNNER_EXIT_UNCHECKED")
    assert (reply.data["run"]["ok"], warning["detail"]["cases"]) == (True, ["a"])


def test_the_cases_that_doing_nothing_passes_are_counted(cli):
    ran = play(cli, case(files_forbidden=["*"]), case("touch f", "b", files_exist=["f"]))
    report = cli("report", "r", "--json").data
    assert [row["noop_passes"] for row in cli.read_json("evals/runs/r/results.json")["cases"]] == [
        True,
        False,
    ]
    assert report["noop"] == ran.data["noop"] is not None


@pytest.mark.parametrize(
    "scorer",
    [
        command_scorer("true"),
        command_scorer(f"echo '{json.dumps(PASSING)}'; exit 1"),
        command_scorer("sleep 60", timeout_seconds=0.05),
        {"name": "command", "id": "judge", "argv": ["no-such-judge"]},
        printing(PASSING | {"ok": "true"}),
        printing(PASSING | {"score": 2}),
        printing(PASSING | {"error": "down"}, required=False),
        printing(PASSING, max_output_bytes=10),
        printing(PASSING | {"findings": [{"a": json.loads("[" * 30 + "]" * 30)}]}),
        command_scorer(f"echo '{json.dumps(PASSING)}'; head -c 1048576 /dev/zero | tr '\\0' ' '"),
    ],
)
def test_a_broken_scorer_is_an_error_and_never_a_pass(cli, scorer):
    data = play(cli, case(), scorers=[scorer]).data
    assert (statuses(cli), data["scores"]["skipped_trials"]) == ({"a": "error"}, 1)
    assert failure(cli)["trials"][0]["error"]["code"] == "E_SCORER_CASE_FAILED"
    assert run(cli, "--fail-under", 50).exit == 4


def test_a_broken_scorer_does_not_excuse_a_trial_that_failed_another(cli):
    data = play(cli, case(exact="x"), scorers=[{"name": "exact"}, command_scorer("true")]).data
    assert (statuses(cli), data["scores"]["verdicts"]["failed"]) == ({"a": "error"}, 1)


def test_a_verdict_is_stored_and_never_asked_for_again(cli):
    log = cli.cwd / "log"
    play(cli, case(), scorers=[command_scorer(f"echo ran >> {log}; echo '{json.dumps(PASSING)}'")])
    assert statuses(cli) == {"a": "pass"}
    assert cli("run", "--resume", "r", ACK).data["existing"]
    assert log.read_text() == "ran\n"


def test_a_verdict_is_redacted_without_breaking_its_json(cli, monkeypatch):
    monkeypatch.setenv("KEY", 'hün"ter2')
    runner = {"redact_env_values": ["KEY"], "redact_patterns": [r"token=\S+"]}
    verdict = {"ok": False, "score": 0, "findings": ["token=abc", {"saw": ['hün"ter2']}]}
    play(cli, case(), runner=runner, scorers=[printing(verdict)])
    assert failure(cli)["scores"][0]["findings"] == [{"why": "[REDACTED]"}, {"saw": ["[REDACTED]"]}]
    assert "ter2" not in stored(cli, "scorers/judge.stdout.txt")


def test_a_command_scorer_sees_the_whole_case_and_a_script_that_the_runner_cannot_alter(cli):
    judge = f"""grep -q rubric "$EVALCTL_CASE_FILE" && test -e made && echo '{json.dumps(PASSING)}'"""
    play(
        cli,
        case('touch made; echo "exit 1" > "$EVALCTL_SUITE_DIR/judge.sh"', rubric=1),
        files={"fixture/a": "", "judge.sh": judge},
        scorers=[command_scorer('sh "$EVALCTL_SUITE_DIR/judge.sh"')],
        hide_expect=True,
    )
    assert statuses(cli) == {"a": "pass"}
