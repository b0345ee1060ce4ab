"""Files of conversations: their forms, their faults and their size."""

import json
import tracemalloc

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.conversation.recorded.files import read_conversations
from evalctl.conversation.recorded.recording import Recording
from evalctl.domain.load import load_domain
from evalctl.files import text
from tests.recorded.building import brief, chat, problems, says, span, user, write
from tests.support.shop import set_up_shop

RECORDS = [
    {"id": number, "messages": [user("Café \u2028 😀"), says("Olé")], "n": 12345} for number in range(3)
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize("chunk", [1, 7, 2**16])
@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (LINES.encode(), [1, 2, 3]),
        (LINES.replace("\n", "\r\n\r\n").encode("utf-16"), [1, 3, 5]),
        (LINES.replace('{"id"', '\ufeff{"id"').replace("é", "e\u0301").encode(), [1, 2, 3]),
        (json.dumps(RECORDS).encode(), [1, 1, 1]),
        (json.dumps(RECORDS, indent=1).encode("utf-8-sig"), [2, 26, 50]),
        ("\n".join(json.dumps(record, indent=1) for record in RECORDS).encode(), [1, 25, 49]),
    ],
    ids=["lines", "windows", "joined", "list", "indented list", "indented values"],
)
def test_every_form_reads_alike_wherever_a_chunk_ends(cli, monkeypatch, chunk, content, lines):
    monkeypatch.setattr(text, "_CHUNK_BYTES", chunk)
    (cli.cwd / "t").write_bytes(content)
    found = [(each.id, each.line, brief(each.log.steps)) for each in read_conversations(["t"])]
    assert found == [(str(id), line, ["> Café \u2028 😀", "Olé"]) for id, line in enumerate(lines)]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (b"", None, "no records"),
        (LINES.encode()[:-9], 3, "not JSON"),
        (LINES.encode() + b'{"id": "\xe9"}', 4, "Save it as UTF-8"),
        (json.dumps(RECORDS).encode()[:-1], 1, "ends before its list"),
        (b'[\n {"id": }]', 2, "column 9"),
        (LINES.encode() + b'{"total": 3}', 4, "must be one of"),
        (json.dumps(span({"http.route": "/"})).encode(), None, "No conversation was found"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(cli, content, line, words):
    (cli.cwd / "t").write_bytes(content)
    (problem,) = problems("t")
    assert (problem.file, problem.line, words in problem.message) == ("t", line, True), problem


def test_the_problems_of_all_files_are_listed_up_to_a_limit(cli):
    files = [write(cli, [{"messages": 3}] * 8, name) for name in "abc"]
    assert [each.file for each in problems("nowhere", *files)] == [*"a" * 8, *"b" * 8, *"c" * 3, "nowhere"]


def test_a_file_of_trajectories_that_changes_after_it_was_checked_is_refused(cli):
    set_up_shop(cli)
    records = [record | {"task_id": "shipped", "trial": record["id"]} for record in RECORDS]
    recording = Recording(write(cli, records), load_domain(cli.cwd / "evals/suites/shop"), 10)
    for changed in (records[:2], [records[0] | {"messages": [says("No.")]}, *records[1:]]):
        write(cli, changed)
        with pytest.raises(EvalctlError, match="changed while"):
            list(recording)


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [True, False])
def test_spans_are_not_all_held_even_if_every_conversation_is_open_at_once(cli, is_named):
    spans = []
    for turn in range(2):
        for number in range(200):
            history = [user(f"{number} {'x' * 20_000}"), says("And?"), user("No.")][: 2 * turn + 1]
            where = {"trace": f"{number}-{turn}", "conversation": f"c{number}" if is_named else None}
            spans.append(chat(history, says("And?"), **where))
    size = (cli.cwd / write(cli, spans)).stat().st_size
    tracemalloc.start()
    try:
        assert [len(found.log.steps) for found in read_conversations(["t.jsonl"])] == [4] * 200
        assert tracemalloc.get_traced_memory()[1] < size / 5
    finally:
        tracemalloc.stop()
