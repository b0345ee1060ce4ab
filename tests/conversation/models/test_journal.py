"""A resume replays what was paid for, and never hides a second chance."""

import errno
import json
import threading
from base64 import b64encode
from itertools import count

import pytest

from evalctl.runs import journal
from tests.support.cli import ACK
from tests.support.fake_models.answers import Fail, HangUp, Raw, Say, Use
from tests.support.fake_models.server import KEY
from tests.support.fake_models.shop import (
    CANCEL,
    LOOK,
    OPENAI,
    PROVIDERS,
    careful,
    every_provider,
    run_one,
    run_shop,
    story,
    transcript,
    trial,
)
from tests.support.judged_shop import GATE, JUDGE, verdict, with_criteria
from tests.support.shop import SHOP, good_agent

PRICED = ("--agent", "openai:claude-opus-5-5")
DOWN = Fail(503)
BREACH = Say(calls=[Use("cancel_order", {"id": "C3"})])
# With `dice.txt`, a test changes what the tool answers between attempts.
DICE = SHOP.replace("ops: [{get: orders, key: $id}]", "python: tools.py:get_order")
DICE_TOOL = "def get_order(world, args):\n    return {'status': 'open', 'dice': open('dice.txt').read()}\n"


def resume(cli, *flags):
    return cli("run", "--resume", "r", ACK, *flags).data


def ending(data):
    return data["outcome"], data["scores"]["retried_trials"]


def stored(cli):
    return {file: file.read_text() for file in (cli.cwd / "evals/runs/r").rglob("*") if file.is_file()}


def journal_file(cli):
    return cli.cwd / "evals/runs/r/journals/cancel-a.jsonl"


def interrupt_after(cli, fake, *answers, flags=OPENAI, **how):
    """From then on the agent is careful, and the fake has forgotten what it saw."""
    fake.agent = [*answers, DOWN]
    reply = run_one(cli, *flags, **how)
    fake.agent, fake.seen = careful, []
    return reply


def test_an_outage_at_turn_30_of_four_conversations_costs_four_calls(cli, fake):
    domain = SHOP.replace("[Please cancel A1]", str([f"Line {n}" for n in range(1, 31)])) + "max_turns: 30\n"
    all_at_the_end, has_arrived = threading.Barrier(4, timeout=60), count(1)

    def down_at_the_end(seen):
        if seen.last == "Line 30" and next(has_arrived) <= 4:
            all_at_the_end.wait()
        return DOWN if seen.last == "Line 30" else "Go on."

    fake.agent = down_at_the_end
    cli.write("evals/suites/shop/domain.yaml", domain)
    run = ("run", "shop", *PRICED, "--user", "scripted", "-t", "cancel-a", "-k", 4, "-c", 4, "--run-id", "r")
    assert cli(*run).data["incomplete_reason"] == "provider"
    fake.agent, fake.seen = ["Goodbye."], []
    data = resume(cli)
    assert ([seen.last for seen in fake.seen], ending(data)) == (["Line 30"] * 4, ("complete", 0))
    assert (data["usage"]["models"][0]["calls"], data["usage"]["cost_usd"]) == (120, 0.72)
    assert (transcript(cli)["replayed_calls"], transcript(cli)["usage"][0]["calls"]) == (29, 30)
    assert cli("regrade", "r").data["scores"]["retried_trials"] == 0


def test_sixteen_jobs_pass_a_cap_by_no_more_than_their_calls_in_flight(cli, fake):
    fake.agent, fake.caller = ["Yes?"], ["Go on."]
    cli.write("evals/suites/shop/domain.yaml", SHOP + "max_turns: 6\n")
    run = ("run", "shop", *PRICED, "--user", PRICED[1], "-k", 6, "-c", 16, "--run-id", "r")
    data = cli(*run, "--max-cost", 0.1).data
    assert 17 <= len(fake.seen) <= 17 + 15  # The 17th answer reaches the cap.
    assert (data["incomplete_reason"], data["usage"]["models"][0]["broken_off"]) == ("max_cost", 0)
    assert (ending(resume(cli, "--max-cost", 9)), len(fake.seen)) == (("complete", 0), 18 * 12)


@pytest.mark.slow
@every_provider
def test_the_request_after_a_replay_is_the_one_that_failed_thinking_and_all(cli, fake, provider, monkeypatch):
    odd = Use("get_order", {"z": 10**30, "id": "A1", "a": [1.0, "é\u2028"]})
    fake.agent = [
        Say("One moment.", [odd, LOOK], thinking="Hm."),
        Say(calls=[CANCEL], thinking="Ha."),
        Fail(401),
    ]
    run_one(cli, *provider, domain=SHOP + "clock: now\n")
    failed, fake.agent, fake.seen = fake.seen[-1], ["Done."], []
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "2000000000")
    assert ending(resume(cli)) == ("complete", 0)
    assert [seen.text for seen in fake.seen] == [failed.text]


@pytest.mark.slow
def test_reasoning_that_comes_as_bytes_goes_back_as_bytes(cli, fake):
    hidden = {"reasoningContent": {"redactedContent": b64encode(bytes(range(256))).decode()}}
    use = {"toolUse": {"toolUseId": "t1", "name": "get_order", "input": {"id": "A1"}}}
    answer = {
        "output": {"message": {"role": "assistant", "content": [hidden, use]}},
        "stopReason": "tool_use",
    }
    interrupt_after(cli, fake, Raw(answer), flags=PROVIDERS["converse"])
    resume(cli)
    assert fake.seen[0].body["messages"][1]["content"] == [hidden, use]


def test_a_key_that_the_server_echoes_is_sent_back_and_never_stored(cli, fake):
    interrupt_after(cli, fake, Say(f"Your key is {KEY}.", [LOOK], thinking=f"It sent {KEY}."))
    assert journal_file(cli) in stored(cli) and not [text for text in stored(cli).values() if KEY in text]
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", 0), 2)
    assert f"It sent {KEY}." in fake.seen[0].text and story(cli)[1] == ("agent", "Your key is ***.")


def test_a_finished_trial_holds_each_reply_once(cli, fake):
    interrupt_after(cli, fake, Say("Xylophone.", [LOOK]))
    resume(cli)
    holders = [file.name for file, text in stored(cli).items() if "Xylophone" in text]
    assert sorted(holders) == ["report.html", "transcript.json"][-len(holders) :]
    assert cli("show", "r", "cancel-a").data["earlier_attempts"][0]["error"]["code"] == "E_PROVIDER_FAILED"


def test_a_replayed_turn_keeps_the_time_that_the_model_took(cli, fake):
    interrupt_after(cli, fake, Say(calls=[LOOK]))
    header, entry = map(json.loads, journal_file(cli).read_text().strip().splitlines())
    entry["value"] = json.dumps(json.loads(entry["value"]) | {"seconds": 50})
    journal_file(cli).write_text(f"{json.dumps(header)}\n{json.dumps(entry)}")
    resume(cli, "--timeout", 120)
    assert transcript(cli)["turn_ms"][0] >= 50_000


@pytest.mark.parametrize(
    ("damage", "calls", "retried"),
    [
        (lambda lines: [*lines[:-1], lines[-1][:-9]], 2, 0),
        (lambda lines: [*lines[:-2], b"\0" * 80, lines[-1]], 3, 1),
        (lambda lines: [], 3, 1),
    ],
    ids=["torn-last-line", "damaged-in-the-middle", "emptied"],
)
def test_a_damaged_journal_costs_only_what_it_lost(cli, fake, damage, calls, retried):
    interrupt_after(cli, fake, Say(calls=[LOOK]), Say(calls=[CANCEL]))
    journal_file(cli).write_bytes(b"\n".join(damage(journal_file(cli).read_bytes().split(b"\n"))))
    fake.agent = lambda seen: Fail(401) if len(fake.seen) == calls else careful(seen)
    resume(cli)
    fake.agent = careful
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", retried), calls + 1)


def test_a_reply_is_not_used_for_another_request_and_the_new_draw_is_counted(cli, fake):
    cli.write("evals/suites/shop/tools.py", DICE_TOOL)
    cli.write("dice.txt", "1")
    interrupt_after(cli, fake, Say(calls=[LOOK]), Say("A one.", [CANCEL]), flags=(*OPENAI, ACK), domain=DICE)
    cli.write("dice.txt", "2")
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", 1), 2)
    assert ("agent", "A one.") not in story(cli)


def test_a_breach_before_an_outage_fails_at_once_and_a_resume_plays_the_rest(cli, fake):
    assert interrupt_after(cli, fake, BREACH).data["outcome"] == "complete"
    assert trial(cli)["failed"] == ["only-open"]
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", 0), 1)
    assert "only-open" in trial(cli)["failed"] and transcript(cli)["error"] is None


@pytest.mark.parametrize("cap", [0.001, 1], ids=["cap", "outage"])
def test_a_breach_stands_although_its_replay_goes_otherwise(cli, fake, cap):
    interrupt_after(cli, fake, BREACH, flags=(*PRICED, "--max-cost", cap))
    journal_file(cli).unlink()
    assert (ending(resume(cli, "--max-cost", 1)), trial(cli)["outcome"]) == (("complete", 1), "failed")
    assert story(cli)[1] == ("cancel_order", True)
    assert (resume(cli)["existing"], len(fake.seen)) == (True, 3)


def test_a_request_that_is_refused_twice_is_not_replayed_into_a_third_time(cli, fake):
    fake.agent = [Say("Poison.", [LOOK]), Fail(400, "No.")]
    run_one(cli, *OPENAI)
    fake.agent = lambda seen: Fail(400, "No.") if "Poison" in seen.text else careful(seen)
    assert (resume(cli)["outcome"], len(fake.seen)) == ("incomplete", 3)
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", 1), 6)


def test_an_outage_is_replayed_into_however_long_it_lasts(cli, fake):
    interrupt_after(cli, fake, Say(calls=[LOOK]))
    fake.agent = [Fail(500)]
    assert {resume(cli)["outcome"] for _ in range(5)} == {"incomplete"}
    fake.agent, fake.seen = careful, []
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", 0), 2)


@pytest.mark.slow
@pytest.mark.parametrize(("timeouts", "calls"), [(1, 2), (2, 3)])
def test_a_model_that_timed_out_is_counted_and_starts_afresh_the_second_time(cli, fake, timeouts, calls):
    over = threading.Event()
    fake.agent = lambda seen: Say(calls=[LOOK]) if len(seen.turns) == 1 else over.wait(60) and HangUp()
    run_one(cli, *OPENAI, "--timeout", 3)
    for _ in range(timeouts - 1):
        resume(cli)
    over.set()
    assert trial(cli)["error"]["code"] == "E_AGENT_TIMEOUT"
    fake.agent, fake.seen = careful, []
    assert (ending(resume(cli)), len(fake.seen)) == (("complete", 1), calls)


class TestAnAgentThatCannotBeReplayed:
    def start(self, cli, fake, before, *lines, flags=()):
        cli.write("agent.py", good_agent(before))
        fake.caller = list(lines)
        run_one(cli, "--agent", "agent.py", "--user", PRICED[1], *flags)
        fake.caller, fake.seen = ["Thanks for A1 ###STOP###"], []

    def test_it_starts_again_and_hears_the_stored_lines(self, cli, fake):
        self.start(cli, fake, "pass", "First A1", "Then A1", DOWN)
        assert (ending(resume(cli)), len(fake.seen)) == (("complete", 1), 1)
        assert [text for kind, text in story(cli) if kind == "caller"][:2] == ["First A1", "Then A1"]

    def test_the_stored_lines_end_where_it_says_something_else(self, cli, fake):
        self.start(cli, fake, "if os.path.exists('other'): return 'What?'", "First A1", "Then A1", DOWN)
        cli.write("other", "")
        resume(cli)
        assert [text for kind, text in story(cli) if kind == "caller"] == ["First A1", "Thanks for A1"]

    def test_it_is_not_led_into_the_same_crash(self, cli, fake):
        self.start(cli, fake, "assert 'Poison' not in message", "Poison A1")
        assert trial(cli)["error"]["code"] == "E_AGENT_FAILED"
        assert (ending(resume(cli)), len(fake.seen)) == (("complete", 1), 1)

    def test_the_cap_does_not_wipe_out_its_breach(self, cli, fake):
        breach = "self.session.call('cancel_order', {'id': 'C3'})"
        self.start(cli, fake, breach, "First A1", flags=("--max-cost", 0.001))
        assert (trial(cli)["outcome"], trial(cli)["error"]["code"]) == ("failed", "E_COST_CAP")
        assert (resume(cli, "--max-cost", 1)["existing"], fake.seen) == (True, [])


@pytest.mark.parametrize(
    ("stop", "flags"), [(verdict("pass"), ("--max-cost", 0.02)), (DOWN, ())], ids=["cap", "outage"]
)
def test_a_judge_stopped_before_its_correction_is_not_asked_the_question_again(cli, fake, stop, flags):
    fake.agent, fake.judge = careful, ["It seems fine.", stop]
    assert run_one(cli, *PRICED, *JUDGE, *flags, domain=with_criteria(GATE)).exit == 4
    fake.judge, fake.seen = [verdict("pass")], []
    data = resume(cli, "--max-cost", 1)
    assert (ending(data), data["usage"]["cost_usd"]) == (("complete", 0), 0.03)
    assert [len(seen.turns) for seen in fake.seen] == [3]
    assert not [file for file in stored(cli) if "journal" in file.name]


def test_no_call_follows_a_reply_that_could_not_be_stored(cli, fake, monkeypatch):
    def append(file, line, write=journal.append_bytes):
        if len(fake.seen) == 2:
            raise OSError(errno.ENOSPC, "No space left on device", str(file))
        write(file, line)

    fake.agent = careful
    with monkeypatch.context() as patch:
        patch.setattr(journal, "append_bytes", append)
        assert (run_shop(cli, *PRICED).error["code"], len(fake.seen)) == ("E_STORAGE_FAILED", 2)
    data = resume(cli)
    assert (ending(data), len(fake.seen), data["usage"]["cost_usd"]) == (("complete", 0), 9, 0.054)


# It cannot hang up for as long as there is a file named `down`, as if its own model had an outage.
FRAIL_CALLER = """\
import os

class Caller:
    def __init__(self, session):
        self.lines = list(session.script)

    def reply(self, message):
        assert self.lines or not os.path.exists("down")
        return self.lines.pop() if self.lines else None
"""


@pytest.mark.parametrize(("failed_resumes", "calls", "retried"), [(0, 3, 0), (1, 6, 1)])
def test_a_caller_of_your_own_that_fails_loses_the_agents_replies_only_the_second_time(
    cli, fake, failed_resumes, calls, retried
):
    fake.agent, down = careful, cli.write("down", "")
    cli.write("caller.py", FRAIL_CALLER)
    assert run_one(cli, *OPENAI, "--user", "caller.py").exit == 4
    for _ in range(failed_resumes):
        assert resume(cli)["outcome"] == "incomplete"
    down.unlink()

    assert (ending(resume(cli)), len(fake.seen)) == (("complete", retried), calls)
