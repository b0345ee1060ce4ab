import errno
import json
import shutil
import signal
import threading

import pytest
from jsonschema import Draft202012Validator

from evalctl.drafting.drafter import step_calls
from evalctl.drafting.edit import Draft
from tests.drafting.drafter.nursery import (
    DOMAIN,
    LOCAL,
    chat_number,
    draft,
    invariants,
    plant,
    refusal,
    rules,
    sensible,
    story,
    tasks,
    text_of,
    warned,
    write_chats,
)
from tests.support.cli import tree, wait_until
from tests.support.fake_models.answers import Fail, Say

BOTH = ("--sop", "sop.md", "--transcripts", "chats")


def ids():
    return [task["id"] for task in tasks()]


def asked(fake):
    numbers = sorted({chat_number(seen) or 0 for seen in fake.seen})
    fake.seen.clear()
    return numbers


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("flags", "path", "plan"),
    [
        ((), "/v1/messages", "claude-opus-5-5 (anthropic)"),
        (
            ("-m", "claude-sonnet-5-5", "--provider", "bedrock", "--region", "eu-west-1"),
            "/invoke",
            "eu.anthropic.claude-sonnet-5-5 (bedrock, eu-west-1)",
        ),
        (("-m", "bedrock:amazon.nova"), "/converse", "amazon.nova (bedrock, us-east-1)"),
        (LOCAL, "/v1/chat/completions", "local (openai)"),
    ],
)
def test_any_provider_drafts_after_a_plan_line(cli, fake, flags, path, plan):
    write_chats(cli, 1)
    reply = cli("init", "-o", "shop", *BOTH, *flags)
    assert reply.stderr.startswith(f"Plan: 2 calls to {plan}; ")
    assert [seen.path.endswith(path) for seen in fake.seen] == [True, True]
    assert (reply.exit, len(invariants()), ids()) == (0, 2, ["chat-1"])


def test_each_step_reports_its_cost_and_the_bound_covers_the_dearest_answers(cli, fake):
    write_chats(cli, 2)
    cli.write("prices.json", '{"local": {"input": 2, "output": 10}}')
    reply = draft(cli, *BOTH, "--prices", "prices.json")
    assert reply.stderr.splitlines()[1:] == [
        "--sop: Usage: drafter on local, 1 call, 1,000 tokens in, 100 out. Cost: $0.0030.",
        "--transcripts: Usage: drafter on local, 2 calls, 2,000 tokens in, 200 out. Cost: $0.0060.",
    ]
    dearest = sum(len(seen.text) * 2 + 16_000 * 10 for seen in fake.seen) / 10**6
    assert dearest < reply.data["plan"]["bound_usd"] < 1.5 * dearest


@pytest.mark.slow
def test_the_schemas_are_closed_and_finite_and_accept_a_real_answer(cli, fake):
    write_chats(cli, 1)
    draft(cli, *BOTH)
    for seen, answer in zip(fake.seen, (rules(), refusal()), strict=True):
        schema = seen.body["response_format"]["json_schema"]["schema"]
        Draft202012Validator(schema).validate(json.loads(answer))
        for name, shape in {"": schema, **schema["$defs"]}.items():
            assert (shape["additionalProperties"], shape["required"]) == (False, list(shape["properties"]))
            assert f'/{name}"' not in json.dumps(shape["properties"])
        assert not any(word in json.dumps(schema) for word in ('"default"', '"discriminator"', '"oneOf"'))


@pytest.mark.slow
def test_a_dry_run_needs_no_key_imports_no_sdk_and_writes_nothing(cli, monkeypatch):
    plant(cli)
    write_chats(cli, 3)
    before = tree(cli.cwd)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    flags = (
        "--sop",
        "shop/policy.md",
        "--transcripts",
        "chats",
        "--provider",
        "bedrock",
        "--region",
        "us-east-1",
    )
    reply = cli.process("init", "-o", "shop", *flags, "--dry-run")
    assert (reply.data["plan"]["calls"], reply.data["files"]) == (4, ["shop/domain.yaml", "shop/tasks.yaml"])
    imported = {line.rpartition("|")[2].strip() for line in reply.stderr.splitlines()}
    assert ("msgspec" in imported, imported & {"anthropic", "boto3", "httpx"}) == (True, set())
    assert tree(cli.cwd) == before


def test_a_drafter_that_cannot_start_writes_nothing(cli, fake):
    fake.listing = Fail(401)
    before = tree(cli.cwd)
    reply = draft(cli, "--sop", "sop.md")
    assert (reply.exit, reply.error["code"], fake.seen) == (3, "E_DRAFTER_UNAVAILABLE", [])
    assert tree(cli.cwd) == before


@pytest.mark.parametrize(
    "flags", [("--openapi", "api.json", "-m", "x"), ("--sop", "sop.md", "--region", "us-east-1")]
)
def test_a_model_flag_that_nothing_uses_is_refused(cli, fake, flags):
    cli.write("api.json", '{"openapi": "3.0.0", "paths": {"/a": {"get": {}}}}')
    assert cli("init", *flags).error["flag"] in ("--model", "--region")


@pytest.mark.parametrize("flags", [BOTH[:2], BOTH[2:]])
def test_force_is_refused_where_it_would_replace_nothing(cli, fake, flags):
    write_chats(cli, 1)
    assert (draft(cli, *flags, "--force").error["flag"], fake.seen) == ("--force", [])


def test_a_rerun_that_writes_nothing_does_not_say_that_it_drafted(cli, fake):
    said = [draft(cli, "--sop", "sop.md", "--text", *more).stdout for more in ((), (), ("--dry-run",))]
    assert [text.partition(" nursery")[0] for text in said] == [
        "Drafted",
        "Nothing changed in",
        "Nothing would change in",
    ]
    assert "Write the draft" not in said[2]


def test_a_500_on_the_third_of_five_loses_no_other_and_the_rerun_asks_for_it_alone(cli, fake):
    write_chats(cli, 5)
    fake.caller = lambda seen: Fail(500) if chat_number(seen) == 3 else sensible(seen)
    first = draft(cli, *BOTH)
    assert (first.exit, first.warnings) == (4, ["W_DRAFT_INCOMPLETE"])
    assert [each["source"] for each in first.data["transcripts"]["failed"]] == ["3.txt"]
    assert ids() == ["chat-1", "chat-2", "chat-4", "chat-5"]
    assert "--transcripts: Usage: drafter on local, 4 calls" in first.stderr
    fake.seen.clear()
    fake.caller = sensible
    assert (cli.paste(first.commands[0]).exit, asked(fake), len(ids())) == (0, [3], 5)


def test_the_rerun_of_a_new_domain_does_not_draft_its_spec_again(cli, fake):
    cli.write("api.json", '{"openapi": "3.0.0", "paths": {"/a": {"get": {}}}}')
    fake.caller = [Fail(401), rules()]
    first = cli("init", "--openapi", "api.json", "--force", "--sop", "sop.md", *LOCAL)
    assert first.commands[0] == "evalctl init --sop sop.md --out evals/suites/api --model openai:local --json"
    assert (first.exit, cli.paste(first.commands[0]).exit) == (4, 0)


@pytest.mark.parametrize(
    "form", ["```json\n{}\n```", "Here {{it}} is: {} Enjoy {{", '<think>{{"a": 1}}</think>{}']
)
def test_json_is_found_in_a_fence_or_in_prose(cli, fake, form):
    write_chats(cli, 1)
    fake.caller = lambda seen: form.format(sensible(seen))
    assert (draft(cli, *BOTH).exit, len(invariants()), ids()) == (0, 2, ["chat-1"])


@pytest.mark.parametrize(
    "answer",
    [
        Say(story()[:400], stop="cut_off"),
        Say("No.", stop="refusal"),
        "",
        "{}",
        "[1]",
        story(script=7),
        '{"a":' * 5000,
    ],
    ids=range(7),
)
def test_an_unusable_answer_is_counted_and_asked_for_again(cli, fake, answer):
    write_chats(cli, 1)
    fake.caller = [answer, story()]
    first = draft(cli, "--transcripts", "chats")
    assert (first.exit, first.data["transcripts"]["usage"]["models"][0]["input_tokens"]) == (4, 1000)
    assert (draft(cli, "--transcripts", "chats").exit, len(ids())) == (0, 1)


def test_a_refused_key_stops_further_calls(cli, fake):
    write_chats(cli, 9)
    fake.caller = [Fail(401)]
    reply = draft(cli, *BOTH)
    assert (reply.exit, len(fake.seen), reply.data["transcripts"]["failed_count"]) == (4, 1, 9)


def test_a_renamed_transcript_or_a_deleted_task_is_not_drafted_again(cli, fake):
    write_chats(cli, 2)
    draft(cli, "--transcripts", "chats")
    written = text_of("tasks.yaml")
    edited = cli.write("shop/tasks.yaml", written[written.index("- id: chat-2") :].replace("chat-2", "mine"))
    (cli.cwd / "chats/2.txt").rename(cli.cwd / "chats/renamed.md")
    shutil.rmtree(cli.cwd / "shop/.drafts")
    before, _ = edited.read_bytes(), asked(fake)
    fake.listing = Fail(401)
    assert (draft(cli, "--transcripts", "chats").exit, asked(fake), edited.read_bytes()) == (0, [], before)


def test_a_task_whose_receipt_is_gone_is_not_added_twice(cli, fake):
    write_chats(cli, 1)
    draft(cli, "--transcripts", "chats")
    cli.write("shop/tasks.yaml", text_of("tasks.yaml").partition("# Drafted from")[0])
    assert (draft(cli, "--transcripts", "chats").exit, ids()) == (0, ["chat-1"])


def test_another_conversation_under_an_old_name_is_drafted_with_a_note(cli, fake):
    write_chats(cli, 1)
    draft(cli, "--transcripts", "chats")
    cli.write("chats/1.txt", "Customer: This is chat 8.")
    assert "chat-1 came from another text" in warned(draft(cli, "--transcripts", "chats"))
    assert ids() == ["chat-1", "chat-8"]


@pytest.mark.parametrize("flags", [BOTH[:2], BOTH[2:]])
def test_a_failed_write_loses_no_answer(cli, fake, monkeypatch, flags):
    write_chats(cli, 2)
    with monkeypatch.context() as patch:
        patch.setattr(Draft, "commit", lambda self: self.files and full_disk())
        first = draft(cli, *flags)
    assert (first.error["code"], "Usage: drafter" in first.stderr, bool(asked(fake))) == (
        "E_INIT_UNWRITABLE",
        True,
        True,
    )
    again = cli.paste(first.error["resume_command"])
    assert (again.exit, asked(fake), again.data["pending_count"]) == (0, [], 2)


def test_answers_that_cannot_be_kept_stop_the_calls_and_still_reach_the_domain(cli, fake, monkeypatch):
    write_chats(cli, 9)
    monkeypatch.setattr(step_calls, "write_json", full_disk)
    assert (draft(cli, "--transcripts", "chats").exit, len(fake.seen), len(ids())) == (4, 4, 4)


def test_an_edit_made_during_the_calls_is_kept(cli, fake):
    fake.caller = lambda _: cli.write("shop/domain.yaml", DOMAIN + "# Mine.\n") and rules()
    error = draft(cli, "--sop", "sop.md").error
    assert (cli.paste(error["resume_command"]).exit, len(fake.seen), len(invariants())) == (0, 1, 2)
    assert "# Mine." in text_of("domain.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_draft_keeps_what_it_received_and_four_calls_were_open(cli, fake, stop):
    write_chats(cli, 8)
    release = threading.Event()
    fake.caller = lambda seen: ((chat_number(seen) or 0) <= 2 or release.wait(60)) and sensible(seen)
    child = cli.spawn("init", "-o", "shop", *BOTH, *LOCAL)
    wait_until(lambda: len(fake.seen) == 7)
    child.send_signal(stop)
    stopped = cli.finish(child)
    release.set()
    assert asked(fake) == [0, 1, 2, 3, 4, 5, 6]
    assert stop == signal.SIGKILL or ("2,000 tokens in" in stopped.stderr and stopped.error["resume_command"])
    assert cli("validate", "shop").exit == 0
    assert (draft(cli, *BOTH).exit, asked(fake), len(ids())) == (0, [3, 4, 5, 6, 7, 8], 8)


@pytest.mark.slow
def test_a_prompt_stays_bounded_and_keeps_the_tool_and_the_row_that_matter(cli, fake):
    rows = [{"id": f"P-{n}", "note": "x" * 200} for n in range(5000)]
    cli.write("shop/pots.json", json.dumps(rows))
    filler = "".join(
        f"  - {{name: t{n}, description: {'Something unrelated. ' * 40}, ops: [{{respond: 1}}]}}\n"
        for n in range(150)
    )
    tables = DOMAIN.replace("    refunds:", "    pots: {key: id, rows_file: pots.json}\n    refunds:")
    plant(cli, tables.replace("tools:\n", f"tools:\n{filler}"))
    cli.write("chats/a.txt", "Customer: Refund my order of pot P-4321.")
    reply = draft(cli, "--transcripts", "chats")
    prompt = fake.seen[0].last
    assert (len(prompt) < 70_000, '"create_refund"' in prompt, '"id":"P-4321"' in prompt) == (
        True,
        True,
        True,
    )
    assert "do not all fit" in warned(reply)


def has_schema(seen):
    return bool(seen.body.keys() & {"output_config", "outputConfig", "response_format", "text"})


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (("-m", "claude"), "The compiled grammar is too large."),
        (("-m", "bedrock:vendor.model"), "This model doesn't support the outputConfig field."),
        (LOCAL, "This is unavailable now."),
        ((*LOCAL, "--openai-api", "responses"), "Invalid schema for response_format 'answer'."),
    ],
)
def test_a_schema_that_is_refused_is_left_out_and_the_answer_is_still_used(cli, fake, model, said):
    fake.caller = lambda seen: Fail(400, said) if has_schema(seen) else sensible(seen)
    reply = cli("init", "-o", "shop", "--sop", "sop.md", *model)
    assert (reply.exit, list(map(has_schema, fake.seen))) == (0, [True, False])
    assert reply.data["sop"]["added_count"] > 0


def test_an_answer_that_came_without_a_schema_is_validated_as_ever(cli, fake):
    fake.caller = lambda seen: Fail(400, "No response_format.") if has_schema(seen) else '{"rules": 7}'
    reply = draft(cli, "--sop", "sop.md")
    assert (reply.exit, reply.data["sop"]["added_count"]) == (4, 0)


def test_documents_that_overflow_the_context_say_so_and_stop_no_other(cli, fake):
    write_chats(cli, 8)
    too_long = Fail(400, "prompt is too long: 9000 tokens")
    fake.caller = lambda seen: sensible(seen) if chat_number(seen) == 8 else too_long
    step = draft(cli, "--transcripts", "chats").data["transcripts"]
    assert (step["failed_count"], step["added_count"], len(fake.seen)) == (7, 1, 8)
    assert "does not fit in the model's context: prompt is too long" in json.dumps(step["failed"][0])


def test_a_document_that_the_server_cut_is_warned_of(cli, fake):
    cli.write("sop.md", text_of("../sop.md") + "\nAlways be courteous to callers." * 1300)
    fake.caller = lambda seen: Say(sensible(seen), usage=(4096, 100, 0, 0))
    assert "prompt seems to have been cut" in warned(draft(cli, "--sop", "sop.md"))
