import json

import pytest

from evalctl.drafting.transcripts.reading import Transcripts
from tests.drafting.drafter.nursery import draft, text_of
from tests.support.cli import tree

TURNS = [{"role": "customer", "content": "Hi"}, {"role": "agent", "content": "Hello"}]
SAID = "customer: Hi\nagent: Hello"


def lines(*values):
    return "\n".join(map(json.dumps, values))


def texts(cli, name, content):
    return [source.text for source in Transcripts(str(cli.write(name, content))).sources]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"\n{SAID}\n"),
        ("a.MD", SAID),
        ("a.json", json.dumps(TURNS)),
        ("a.json", json.dumps({"messages": TURNS})),
        ("a.json", json.dumps({"data": {"conversations": [{"events": TURNS}]}})),
        ("a.json", json.dumps({"transcript": SAID})),
        ("a.json", json.dumps({"turns": [["customer", "Hi"], ["agent", "Hello"]]})),
        ("a.json", json.dumps([{"Speaker": "customer", "Text": "Hi"}, {"from": "agent", "value": "Hello"}])),
        ("a.json", json.dumps([TURNS[0], {"role": "agent", "content": [{"type": "text", "text": "Hello"}]}])),
        ("a.json", lines(*TURNS)),
        ("a.jsonl", lines(*TURNS)),
        ("a.jsonl", lines({"messages": TURNS})),
    ],
)
def test_every_form_of_one_chat_reads_alike(cli, name, content):
    assert texts(cli, name, content) == [SAID]


def test_a_log_of_several_conversations_gives_one_source_for_each(cli):
    other = [{"role": "customer", "content": "Bye"}]
    assert texts(cli, "a.jsonl", lines({"messages": TURNS}, {"messages": other})) == [SAID, "customer: Bye"]
    mixed = [TURNS[0] | {"chat_id": 1}, other[0] | {"chat_id": 2}, TURNS[1] | {"chat_id": 1}]
    assert texts(cli, "b.jsonl", lines(*mixed)) == [
        "customer: Hi [chat_id: 1]\nagent: Hello [chat_id: 1]",
        "customer: Bye [chat_id: 2]",
    ]


def test_nothing_planted_is_sent_or_written_wherever_it_stood(cli, fake):
    log = {
        "customer": {"email": "ada@moss.io", "phone": 4155550134, "bo@moss.io": "cc"},
        "messages": [
            {"author": {"name": "+44 20 7946 0958"}, "text": "Card:\n4111-1111-1111-1111, order 8812345678"},
            {"author": "cy@moss.io", "text": "Ok", "meta": {"pan": 5555555555554444}},
        ],
    }
    cli.write("chats/dee@moss.io/call_212_555_0188.json", json.dumps(log))
    cli.write("chats/eve@moss.io.txt", "Customer: Hi")
    reply = draft(cli, "--transcripts", "chats")
    assert (reply.exit, len(fake.seen)) == (0, 2)
    everything = repr([[seen.body for seen in fake.seen], tree(cli.cwd / "shop"), reply.stdout, reply.stderr])
    for planted in ("moss.io", "4155550134", "7946", "4111", "5555555555554444", "555_0188"):
        assert planted not in everything
    assert "order 8812345678" in everything
    assert "file: person1@scrubbed.example.txt" in text_of("tasks.yaml")
    assert reply.data["plan"]["scrubbed"] == {"emails": 5, "phones": 3, "cards": 2}


def test_every_bad_file_is_named_before_any_call(cli, fake):
    cli.write("chats/good.txt", SAID)
    cli.write("chats/empty.txt", " \n")
    cli.write("chats/torn.jsonl", lines(*TURNS) + '\n{"role"')
    cli.write("chats/other.json", '{"total": 3}')
    cli.write("chats/huge.md", "word " * 50_000)
    problems = draft(cli, "--sop", "sop.md", "--transcripts", "chats").error["problems"]
    assert [(each["file"], each["line"]) for each in problems] == [
        ("chats/empty.txt", None),
        ("chats/huge.md", None),
        ("chats/other.json", None),
        ("chats/torn.jsonl", 3),
    ]
    assert fake.seen == fake.listings == []


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("nowhere", "no file or directory at nowhere"),
        ("scans", "holds no transcript"),
        ("scans/a.pdf", "kind"),
    ],
)
def test_a_path_with_no_transcript_names_the_flag(cli, fake, path, cause):
    cli.write("scans/a.pdf", "x")
    error = draft(cli, "--sop", "sop.md", "--transcripts", path).error
    assert (error["flag"], cause in error["message"], fake.seen) == ("--transcripts", True, [])


def test_copies_and_other_files_are_passed_over_with_a_warning(cli):
    for name in ("a.txt", "b.txt", "c.wav", ".hidden.txt"):
        cli.write(f"chats/{name}", SAID)
    found = Transcripts("chats")
    assert [source.name for source in found.sources] == ["a.txt"]
    assert ["1 file" in found.warnings[0], found.warnings[1:]] == [
        True,
        ["b.txt repeats a.txt, so it was passed over."],
    ]


BULK = {f"field{number}": "x" * 40 for number in range(50)}


@pytest.mark.parametrize(
    "log",
    [{"messages": TURNS, "browser": BULK}, [turn | {"delivery": BULK} for turn in TURNS]],
    ids=["beside the turns", "in each turn"],
)
def test_metadata_that_outweighs_the_turns_is_not_paid_for(cli, fake, log):
    cli.write("a.json", json.dumps(log))
    assert [source.text for source in Transcripts("a.json").sources] == [SAID]
    reply = draft(cli, "--transcripts", "a.json")
    assert "field7" not in repr([seen.body for seen in fake.seen])
    assert "the turns alone are sent" in reply.stdout


def test_a_models_log_is_its_turns_alone(cli):
    messages = [{"role": role, "content": role, "usage": BULK} for role in ("system", "user", "assistant")]
    assert texts(cli, "a.json", json.dumps({"messages": messages, "run": BULK})) == [
        "user: user\nassistant: assistant"
    ]


def test_a_models_log_that_is_not_understood_is_refused(cli, fake):
    messages = [{"role": "assistant", "content": [{"type": "act"}]}]
    cli.write("a.jsonl", lines({"messages": messages}))
    (problem,) = draft(cli, "--transcripts", "a.jsonl").error["problems"]
    assert (problem["line"], problem["path"], fake.seen) == (1, "messages[0].content[0]", [])


def test_a_help_desks_log_that_shares_keys_with_a_recorded_format_is_still_read(cli):
    turns = [{"role": "user", "text": "Hi"}, {"role": "assistant", "text": "Hello"}]
    log = json.dumps({"conversation_id": 7, "transcript": turns})
    assert texts(cli, "a.json", log) == ["conversation_id: 7\nuser: Hi\nassistant: Hello"]
