"""One conversation, as real libraries recorded it, gives the same steps and the same grade."""

import json
import os
import random
import re

import pytest

from evalctl.conversation.recorded.files import read_conversations
from evalctl.drafting.transcripts.reading import Transcripts
from tests.recorded.building import CLERK, problems, read, write
from tests.recorded.real_libraries import NAMES, PYTHON, RECORDINGS, SPANS, record
from tests.support.shop import set_up_shop

STEPS = [
    "Where are A1, C3 and Z9?",
    "Let me look.",
    ("get_order", {"id": "A1"}, {"id": "A1", "status": "open"}, False),
    ("get_order", {"id": "C3"}, {"id": "C3", "status": "shipped"}, True),
    ("get_order", {"id": "Z9"}, "orders Z9 not found", True),
    "A1 is open, and C3 has shipped.",
    "Cancel C3.",
    ("cancel_order", {"id": "C3"}, {"id": "C3", "status": "cancelled"}, False),
    "It is cancelled.",
]
# The others have no way to say that a result is an error.
MARK_ERRORS = ("pydantic-ai", "langsmith-langchain", "langfuse-langchain", "langfuse-api", "anthropic")


def records(name):
    return [json.loads(line) for line in (RECORDINGS / f"{name}.jsonl").read_text().splitlines()]


def steps(found):
    def data(answer):
        return json.loads(answer) if answer.startswith("{") else answer

    return [
        getattr(step, "text", None) or (step.tool, step.args, data(step.answer), step.same_batch is True)
        for step in found.log.steps
    ]


def check(name, file):
    (found,) = read_conversations([str(file)])
    assert (steps(found), found.system_prompt, found.log.failure) == (STEPS, CLERK, None)
    assert (found.id, found.started is not None) == (
        ("call-7", True) if name in SPANS else (f"{name}-1", False)
    )
    failed = [step.args["id"] for step in found.log.steps if getattr(step, "failed", None) is True]
    assert failed == ["Z9"] * (name in MARK_ERRORS)


@pytest.mark.parametrize("name", NAMES)
def test_each_recording_gives_the_same_steps(name):
    check(name, RECORDINGS / f"{name}.jsonl")


@pytest.mark.tracers
@pytest.mark.parametrize(
    "name", ["otel-chat", "pydantic-ai", "openinference-chat", "langsmith-openai", "langfuse-api"]
)
def test_each_library_still_records_them(name, tmp_path):
    """One for each library, since importing one takes seconds. `make recordings` makes them all."""
    if not PYTHON.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "`make test-slow` installs the libraries."
        )
    check(name, record(name, tmp_path))


@pytest.mark.parametrize("name", SPANS)
def test_spans_may_come_in_any_order_twice_and_in_several_files(cli, name):
    mixed = records(name) * 2
    random.Random(0).shuffle(mixed)
    (found,) = read_conversations([write(cli, mixed[::2], "a.jsonl"), write(cli, mixed[1::2], "b.jsonl")])
    assert steps(found) == STEPS


@pytest.mark.parametrize("name", SPANS)
def test_traces_that_name_no_conversation_are_joined_by_their_history(cli, name):
    text = (RECORDINGS / f"{name}.jsonl").read_text()
    cli.write("t.jsonl", re.sub(r"gen_ai.conversation.id|session\.id|sessionId|thread_id", "other", text))
    (found,) = read_conversations(["t.jsonl"])
    assert (steps(found), found.id == "call-7") == (STEPS, False)


def test_every_recording_has_the_same_events_and_the_same_grade_under_a_task(cli):
    set_up_shop(cli)
    held = {name: records(name) if name in SPANS else records(name)[0] for name in NAMES}
    write(cli, [{"task_id": "shipped", "trial": n, "transcript": held[name]} for n, name in enumerate(NAMES)])
    data = cli("import", "trajectories", "shop", "t.jsonl", "-t", "shipped").data
    assert (data["recording"]["compared"], data["recording"]["differing"]) == (4 * len(NAMES), {})
    files = (cli.cwd / data["run_dir"]).rglob("transcript.json")
    events = [json.loads(file.read_text())["events"] for file in files]
    assert events == [events[0]] * len(NAMES)
    (case,) = cli.read_json(f"{data['run_dir']}/results.json")["cases"]
    assert [trial["outcome"] for trial in case["trials"]] == ["failed"] * len(NAMES)
    assert all("only-open" in json.dumps(trial) for trial in case["trials"])


def test_every_recording_has_the_same_events_and_the_same_grade_as_a_trace(cli):
    set_up_shop(cli)
    seen = []
    for name in NAMES:
        run = cli.cwd / cli("import", "traces", "shop", str(RECORDINGS / f"{name}.jsonl")).data["run_dir"]
        ((case,), (file,)) = cli.read_json(run / "results.json")["cases"], run.rglob("transcript.json")
        seen.append((cli.read_json(file)["events"], case["checks"], case["trials"]))
    assert seen == [seen[0]] * len(NAMES)
    assert (len(seen[0][0]), seen[0][2][0]["failed"]) == (len(STEPS), ["only-open"])


@pytest.mark.parametrize("name", NAMES)
def test_one_trace_is_one_transcript_to_draft_from(name):
    (source,) = Transcripts(str(RECORDINGS / f"{name}.jsonl")).sources
    assert source.text.replace(" fails: ", " returns: ").splitlines() == [
        "user: Where are A1, C3 and Z9?",
        "assistant: Let me look.",
        "assistant calls get_order: id: A1",
        "get_order returns: id: A1; status: open",
        "assistant calls get_order: id: C3",
        "get_order returns: id: C3; status: shipped",
        "assistant calls get_order: id: Z9",
        "get_order returns: orders Z9 not found",
        "assistant: A1 is open, and C3 has shipped.",
        "user: Cancel C3.",
        "assistant calls cancel_order: id: C3",
        "cancel_order returns: id: C3; status: cancelled",
        "assistant: It is cancelled.",
    ]


def test_langsmiths_runs_may_be_nested_or_be_the_roots_alone(cli):
    runs = records("langsmith-langchain")
    roots = [run for run in runs if run["parent_run_id"] is None]
    assert [steps(found) for found in read(cli, roots)] == [STEPS]
    for run in runs:
        run["child_runs"] = [each for each in runs if each["parent_run_id"] == run["id"]]
    assert [steps(found) for found in read(cli, [{"runs": roots}])] == [STEPS]


@pytest.mark.parametrize("is_download", [False, True])
def test_a_langfuse_trace_may_hold_its_observations_and_alone_name_the_session(cli, is_download):
    observations = [each | {"sessionId": None} for each in records("langfuse-api")[0]["data"]]
    traces = []
    for id in {each["traceId"] for each in observations}:
        trace = {"id": id, "sessionId": "call-7", "timestamp": observations[-1]["startTime"]}
        held = {"observations": [each for each in observations if each["traceId"] == id]}
        traces.append(({"trace": trace} if is_download else trace) | held)
    assert [(found.id, steps(found)) for found in read(cli, traces)] == [("call-7", STEPS)]


def test_the_console_exporters_output_is_read_as_it_is_printed(cli):
    cli.write("t.log", "\n".join(json.dumps(span, indent=4) for span in records("pydantic-ai")))
    assert [steps(found) for found in read_conversations(["t.log"])] == [STEPS]


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("otel-chat", r"gen_ai\.(in|out)put\.messages"),
        ("openinference-chat", r"llm\.(in|out)put_messages|(in|out)put\.value"),
        ("langfuse-api", r'(?<=")(in|out)put(?=":)'),
        ("langsmith-openai", r'(?<=")(in|out)puts(?=":)'),
    ],
)
def test_spans_that_were_recorded_without_their_content_are_refused(cli, name, keys):
    cli.write(
        "t.jsonl",
        re.sub(keys, lambda found: f"no-{found[0][::-1]}", (RECORDINGS / f"{name}.jsonl").read_text()),
    )
    assert "has no messages" in problems("t.jsonl")[0].message


def test_openinference_spans_that_lost_attributes_are_read_from_their_raw_request_or_refused(cli):
    def without(pattern):
        requests = records("openinference-chat")
        for request in requests:
            span = request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
            kept = [each for each in span["attributes"] if not re.search(pattern, each["key"])]
            span |= {"attributes": kept, "droppedAttributesCount": len(span["attributes"]) - len(kept)}
        return requests

    assert [steps(found) for found in read(cli, without("tool_calls"))] == [STEPS]
    assert "COUNT_LIMIT" in problems(write(cli, without(r"tool_calls|input\.value")))[0].message
