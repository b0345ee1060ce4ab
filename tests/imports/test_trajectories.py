import json
import tracemalloc

import pytest

from evalctl.conversation.recorded.recording import Recording
from evalctl.domain.load import load_domain
from tests.imports.checkout import calls, episode, json_lines, outcomes, plain, result, says, user
from tests.support.cli import ACK
from tests.support.shop import SHOP, set_up_shop

GET, CANCEL = calls("get_order", {"id": "A1"}), calls("cancel_order", {"id": "A1"})
GOOD = plain("cancel-a", 0, GET, result({"status": "open", "id": "A1"}), CANCEL, says("Done."))
ALL = [GOOD, plain("cancel-b", 0, says("No.")), plain("shipped", 0, says("It has left."))]


@pytest.fixture(autouse=True)
def shop(cli):
    set_up_shop(cli)


def grade(cli, records, *words):
    cli.write("t.jsonl", records if isinstance(records, str) else json_lines(records))
    return cli("import", "trajectories", "shop", "t.jsonl", *words)


def one(cli, *messages):
    """The reply and the transcript, for one conversation about the first task."""
    reply = grade(cli, [plain("cancel-a", 0, *messages)], "-t", "cancel-a")
    return reply, cli.read_json(f"{reply.data['run_dir']}/cases/cancel-a/transcript.json")


def test_an_import_is_a_run_that_every_reading_verb_takes(cli):
    reply = grade(cli, ALL, "--run-id", "r", "-o", "out")
    assert (reply.exit, reply.warnings) == (0, [])
    assert outcomes(cli, "r") == {"cancel-a": ["passed"], "cancel-b": ["failed"], "shipped": ["passed"]}
    assert cli.read_json("out/results.json")["report_hash"] == reply.data["report_hash"]
    assert [case["id"] for case in cli.paste(reply.commands[0]).data["failures"]] == ["cancel-b"]
    assert "It has left." in cli("show", "r", "shipped", "--text").stdout
    assert "cancel-b" in json.dumps(cli("triage", "r").data)
    assert cli("status", "r").data["state"] == "completed"
    cli(*set_up_shop(cli), "--run-id", "live")
    assert cli("compare", "live", "r", "--fail-on-regression").exit == 6
    assert grade(cli, ALL, "--baseline", "live", "--fail-on-regression").exit == 6
    set_up_shop(cli, domain=SHOP.replace("{status: shipped}}]}", "{status: open}}]}"))
    cli("regrade", "r", "--run-id", "again")
    assert outcomes(cli, "again")["shipped"] == ["failed"]


def test_the_same_conversations_in_any_form_are_the_same_run_under_this_calls_gates(cli):
    first = grade(cli, ALL)
    for text in (json.dumps(ALL), json.dumps(ALL[::-1], indent=2), "\ufeff" + json_lines(ALL) + "\r\n\r\n"):
        again = grade(cli, text, "--fail-under", "70")
        assert (again.exit, again.warnings) == (6, ["W_RUN_REUSED"])
        assert (again.data["run_id"], again.data["recording"]) == (
            first.data["run_id"],
            first.data["recording"],
        )
    assert (
        grade(cli, [*ALL[:2], plain("shipped", 0, says("Gone."))], "--run-id", first.data["run_id"]).exit == 5
    )
    assert grade(cli, json.dumps(GOOD, indent=2), "-t", "cancel-a").data["run"]["ok"]


def test_whole_numbers_and_a_lone_record_are_read_however_they_were_written(cli):
    texts = [json.dumps(GOOD | {"trial": trial}).replace("[", "[\n", 1) for trial in (0, 0.0, "0")]
    assert len({grade(cli, text, "-t", "cancel-a").data["run_id"] for text in texts}) == 1
    (problem,) = grade(cli, f"```json\n{json.dumps(ALL, indent=2)}\n```").error["problems"]
    assert "Markdown fence" in problem["message"]


def test_a_trial_with_no_record_is_not_graded_even_where_doing_nothing_passes(cli):
    reply = grade(cli, [GOOD, GOOD | {"trial": 2}], "--run-id", "r", "--fail-under", "50")
    assert (reply.exit, reply.data["recording"]["missing_trials"]) == (4, 7)
    assert outcomes(cli, "r")["cancel-a"] == ["passed", "skipped", "passed"]
    assert outcomes(cli, "r")["shipped"] == ["skipped"] * 3
    assert "W_RECORDING_PARTIAL" in reply.warnings
    cli.write("t.jsonl", json_lines(ALL))
    assert cli.paste(cli("status", "r").data["recommended_action"]["command"]).data["outcome"] == "complete"


def test_filters_leave_out_the_records_of_other_cases(cli):
    assert grade(cli, [*ALL, GOOD | {"trial": 5}], "--tag", "refusal").data["scores"]["k"] == 1
    assert "no record of any selected" in grade(cli, [GOOD], "-t", "shipped").error["message"]


def test_there_is_no_agent_to_resume_but_failed_cases_can_go_to_a_live_one(cli):
    grade(cli, ALL, "--run-id", "r")
    assert cli("run", "--resume", "r").error["flag"] == "--resume"
    assert cli("run", "--resume", "r", "--agent", "agent.py").error["flag"] == "--resume"
    assert cli("replay", "--failed", "r").error["flag"] == "--agent"
    replayed = cli("replay", "--failed", "r", "--agent", "agent.py", "--user", "scripted").data
    assert (replayed["cases_replayed"], replayed["run"]["ok"]) == (1, True)


def test_triage_confirms_a_fix_by_importing_again_and_never_starts_an_agent(cli):
    grade(cli, ALL[:2], "--run-id", "r")
    groups = {group["cases"][0]: group for group in cli("triage", "r").data["groups"]}
    assert groups["shipped"]["id"] == "harness/not_recorded"
    offer = groups["cancel-b"]["confirm"]["command"]
    assert offer == "evalctl import trajectories shop t.jsonl --tasks cancel-b --json"
    cli.write("t.jsonl", json_lines([plain("cancel-b", 0, calls("cancel_order", {"id": "B2"}))]))
    assert cli.paste(offer).data["scores"]["verdicts"]["passed"] == 1


@pytest.mark.parametrize(
    "gate",
    [
        ["--fail-on-fail"],
        ["--fail-under", "66.7"],
        ["--floor", "cancel=100"],
        ["--baseline", "live", "--fail-on-regression"],
    ],
    ids=" ".join,
)
def test_the_import_that_is_offered_to_complete_a_run_keeps_its_gates(cli, gate):
    cli(*set_up_shop(cli), "--run-id", "live")
    grade(cli, [GOOD], "--run-id", "r", *gate)
    cli.write("t.jsonl", json_lines(ALL))
    assert cli.paste(cli("status", "r").data["recommended_action"]["command"]).exit == 6


def test_an_import_that_was_cut_short_is_finished_by_the_command_that_status_offers(cli):
    whole = grade(cli, ALL, "--run-id", "r", "--tag", "cancel").data
    for name in ("manifest.json", "results.json"):
        (cli.cwd / "evals/runs/r" / name).unlink()
    finished = cli.paste(cli("status", "r").data["recommended_action"]["command"]).data
    assert (finished["run_id"], finished["report_hash"]) == ("r", whole["report_hash"])


def test_results_that_differ_are_counted_and_the_replay_is_what_is_graded(cli):
    missing = calls("get_order", {"id": "Z9"})
    reply, transcript = one(
        cli,
        *(GET, result({"id": "A1", "status": "shipped"})),
        *(missing, result({"error": "orders Z9 not found"})),
        *(missing, result({"id": "Z9"})),
        *(CANCEL, result("Error: it has shipped")),
        GET,
    )
    tally = {"records": 1, "missing_trials": 0, "calls": 5, "compared": 4}
    assert reply.data["recording"] == tally | {"differing": {"get_order": 2, "cancel_order": 1}}
    assert reply.envelope["warnings"][0]["detail"] == {"differing": 3, "compared": 4}
    assert 'status was "shipped", and is "open"' in transcript["incidents"][0]["text"]
    assert reply.data["run"]["ok"]


def test_results_find_their_calls_by_id_in_any_order(cli):
    both = GET | {"tool_calls": GET["tool_calls"] + calls("get_order", {"id": "C3"}, id="c2")["tool_calls"]}
    old_style = {"role": "assistant", "function_call": GET["tool_calls"][0]["function"]}
    a1 = {"id": "A1", "status": "open"}
    answers = result({"id": "C3", "status": "shipped"}, "c2"), result(a1)
    reply, _ = one(cli, both, *answers, old_style, {"role": "function", "content": a1})
    assert (reply.data["recording"]["compared"], reply.data["recording"]["differing"]) == (3, {})


@pytest.mark.parametrize("arguments", ['{"id": "A1"', '["A1"]', '{"id": NaN}'])
def test_a_call_whose_arguments_cannot_be_read_is_a_failed_call(cli, arguments):
    reply, transcript = one(cli, calls("cancel_order", arguments))
    assert (transcript["events"][1]["ok"], reply.data["scores"]["verdicts"]["failed"]) == (False, 1)


def test_text_beside_a_call_and_text_in_parts_were_delivered(cli):
    parts = [{"type": "image_url", "image_url": {}}, {"type": "text", "text": "Thanks ###STOP###"}]
    _, transcript = one(cli, calls("get_order", {"id": "A1"}, "Looking."), user(parts))
    assert [event.get("text") for event in transcript["events"]] == ["Hello.", "Looking.", None, "Thanks"]


@pytest.mark.parametrize(
    ("more", "ending"), [([user("Bye.")], "caller"), ([user("And?"), says("No.")], "max_turns")]
)
def test_a_conversation_past_the_turn_limit_reached_it(cli, more, ending):
    set_up_shop(cli, domain=SHOP + "max_turns: 1\nfail_on_max_turns: true\n")
    reply, transcript = one(cli, CANCEL, says("Done."), *more)
    assert (transcript["ended_by"], reply.data["run"]["ok"]) == (ending, ending == "caller")


def test_under_a_live_clock_a_record_must_give_its_time(cli):
    set_up_shop(cli, domain=SHOP + "clock: now\n")
    assert grade(cli, [GOOD]).error["problems"][0]["path"] == "now"
    grade(cli, [GOOD | {"now": "2024-03-01T10:00"}], "--run-id", "r")
    assert cli.read_json("evals/runs/r/cases/cancel-a/transcript.json")["now"] == "2024-03-01T10:00"


def test_a_broken_tool_skips_its_trial(cli):
    set_up_shop(cli, domain=SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get"))
    cli.write("evals/suites/shop/tools.py", "def get(world, args):\n    print('noise')\n    return 1 / 0\n")
    reply = grade(cli, ALL, ACK)
    assert (reply.exit, [group["code"] for group in reply.data["trial_errors"]]) == (4, ["E_TOOL_FAILED"])


@pytest.mark.parametrize(
    ("record", "path", "words"),
    [
        (GOOD, "trial", "also on line 1"),
        (GOOD | {"task_id": "shiped"}, "task_id", 'Did you mean "shipped"'),
        (GOOD | {"trial": -1}, "trial", "0 or more"),
        (GOOD | {"trial": 1000}, "trial", "up to 999"),
        ({"task_id": "shipped"}, "", '"messages" is required'),
        (7, "", "must be a map"),
        (plain("shipped", 0), "messages", "no agent to grade"),
        (plain("shipped", 0, {"role": "asistant"}), "messages[1].role", 'Did you mean "assistant"'),
        (plain("shipped", 0, says(5)), "messages[1].content", "must be text"),
        (plain("shipped", 0, says([{"type": "tool-call"}])), "messages[1].content[0]", "not known"),
        (plain("shipped", 0, GET | {"tool_calls": [{}]}), "messages[1].tool_calls[0]", '"function"'),
        (plain("shipped", 0, GET, GET | {"role": "user"}), "messages[2].role", "Only an assistant"),
        (plain("shipped", 0, GET, result("x", "other")), "messages[2]", "answers no earlier call"),
        (episode("shipped", 0, says('Action:\n{"name": "get_order"}')), "traj", "written as text"),
        (episode("shipped", 0, says("No.")) | {"messages": []}, "", "not both"),
    ],
)
def test_a_bad_record_is_named_by_line_and_path_and_no_run_is_made(cli, record, path, words):
    error = grade(cli, json_lines([GOOD]) + "\n" + json_lines([record])).error
    ((file, line, found, message),) = (
        [p[k] for k in ("file", "line", "path", "message")] for p in error["problems"]
    )
    assert (error["code"], file, line, found) == ("E_SCHEMA_VIOLATION", "t.jsonl", 3, path)
    assert words in message
    assert not (cli.cwd / "evals/runs").exists()


def test_problems_in_a_list_have_their_index_and_are_listed_together(cli):
    rows = ",\n".join(map(json.dumps, [GOOD, GOOD | {"task_id": "shiped"}, GOOD]))
    error = grade(cli, f"[\n{rows},\n]").error
    places = [(problem["line"], problem["path"]) for problem in error["problems"]]
    assert (places[:2], len(places)) == ([(3, "[1].task_id"), (4, "[2].trial")], 3)
    assert "Remove the comma" in error["problems"][2]["message"]
    assert error["did_you_mean"] == "shipped"


@pytest.mark.parametrize(
    "text", ["", "[ ]", json.dumps(ALL)[:-1], json.dumps(ALL) * 2, json_lines(ALL)[:-9]], ids=len
)
def test_an_empty_or_torn_file_is_refused(cli, text):
    assert grade(cli, text).error["code"] == "E_SCHEMA_VIOLATION"


def test_a_workspace_suite_is_refused(cli):
    cli.write("t.jsonl", json_lines(ALL))
    assert "Name a domain" in cli("import", "trajectories", "examples/code-review", "t.jsonl").error["hint"]


@pytest.mark.slow
def test_records_are_not_all_held_as_data(cli):
    """As Python objects, these records would take over ten times the size of their text."""
    records = [GOOD | {"trial": trial, "extra": [[]] * 1000} for trial in range(40)]
    size = cli.write("t.json", json.dumps(records)).stat().st_size
    domain = load_domain(cli.cwd / "evals/suites/shop")
    tracemalloc.start()
    try:
        assert sum(1 for _ in Recording("t.json", domain, 1000)) == 40
        assert tracemalloc.get_traced_memory()[1] < 5 * size
    finally:
        tracemalloc.stop()
