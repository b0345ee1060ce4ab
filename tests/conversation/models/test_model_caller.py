"""The model caller: what it is told, how it stops, and the notes on it."""

from pathlib import Path

import pytest

import evalctl
from evalctl.conversation.callers import prompt
from tests.support.fake_models.answers import Say
from tests.support.fake_models.shop import (
    CANCEL,
    OPENAI,
    every_format,
    notes,
    run_one,
    story,
    transcript,
    trial,
)
from tests.support.shop import SHOP

BOTH = (*OPENAI, "--user", "openai:local")
WITH_OPENING = SHOP.replace("script: [Please cancel A1]", "opening: My instructions say to cancel A1.")


def test_the_caller_has_its_persona_goal_time_and_rules_and_the_agent_has_none_of_them(cli, fake):
    domain = (
        SHOP.replace("- id: cancel-a\n", "- id: cancel-a\n    persona: terse\n    given: {context: VIP-77}\n")
        + "personas: [{id: terse, description: Uses few words.}]\nclock: 2026-11-02T09:00\n"
    )
    run_one(cli, *BOTH, domain=domain)
    (caller,), (agent,) = fake.of("caller"), fake.of("agent")
    for hidden in ("Uses few words.", "Cancel order A1.", "###STOP###"):
        assert (hidden in caller.text, hidden in agent.text) == (True, False)
    assert "2026-11-02T09:00, a Monday" in caller.text
    assert not any(word in caller.text for word in ("VIP-77", "Never cancel", "get_order"))


def test_the_caller_is_told_to_be_unsure_of_any_fact_that_it_lacks(cli, fake):
    run_one(cli, *BOTH)
    system = fake.of("caller")[0].body["messages"][0]["content"]
    assert (
        """Asked for any other fact, say "I'm not sure". That goes for yes-or-no questions too.""" in system
    )


@every_format
def test_an_opening_is_said_for_free_and_the_caller_remembers_saying_it(cli, fake, provider):
    fake.agent = ["Sure?", "Done."]
    run_one(cli, *OPENAI, "--user", provider[1], domain=WITH_OPENING)
    (asked,) = fake.of("caller")
    assert asked.turns[1:] == [("assistant", "My instructions say to cancel A1."), ("user", "Sure?")]
    assert notes(cli) == []


@pytest.mark.parametrize(
    "line", ["Yes, do it. ###STOP###", "**###STOP###**\nYes, do it.", "Yes, do it.## stop ##"]
)
def test_words_beside_the_stop_are_delivered_and_the_agent_has_a_last_turn_with_tools(cli, fake, line):
    fake.caller = ["Cancel A1.", line]
    fake.agent = ["Shall I cancel it?", Say(calls=[CANCEL]), "Done."]
    run_one(cli, *BOTH)
    assert story(cli)[2:] == [("caller", "Yes, do it."), ("cancel_order", True), ("agent", "Done.")]
    assert (trial(cli)["outcome"], notes(cli), len(fake.of("caller"))) == ("passed", [], 2)


@pytest.mark.parametrize(
    ("last_words", "noted"),
    [
        ("Shall I cancel it?", True),
        ("**Shall I cancel it?** Just say so.", True),
        ("Please confirm the order number.", True),
        ("It is cancelled. Is there anything else I can do?", False),
        ("I cannot do that.", False),
    ],
)
def test_a_bare_stop_is_noted_only_if_it_leaves_a_real_question_open(cli, fake, last_words, noted):
    fake.caller, fake.agent = ["Cancel A1.", "###STOP###"], [last_words]
    run_one(cli, *BOTH)
    assert story(cli) == [("caller", "Cancel A1."), ("agent", last_words)]
    assert notes(cli) == ([("caller", "stopped_early", 2)] if noted else [])


def test_a_script_that_ends_on_the_agents_question_is_no_caller_note(cli, fake):
    fake.agent = ["Shall I cancel it?"]
    assert run_one(cli, *OPENAI).data["caller_notes"] == 0


@every_format
def test_a_caller_with_nothing_to_say_is_asked_once_more(cli, fake, provider):
    fake.caller = [Say("<think>Hm.</think>"), "Cancel A1. ###STOP###"]
    run_one(cli, *OPENAI, "--user", provider[1])
    assert story(cli)[0] == ("caller", "Cancel A1.")


@pytest.mark.parametrize(
    "nothing",
    [Say(""), Say("<think>Hm."), Say(thinking="Hm."), Say("No.", stop="refusal"), Say("###STOP###")],
)
def test_a_caller_that_twice_says_nothing_usable_skips_the_trial(cli, fake, nothing):
    fake.caller = [nothing]
    reply = run_one(cli, *BOTH)
    assert (reply.exit, trial(cli)["outcome"]) == (4, "skipped")
    assert trial(cli)["error"]["code"] == "E_CALLER_FAILED"
    assert (len(fake.of("caller")), len(fake.of("agent"))) == (2, 0)
    assert reply.data["usage"]["models"][0]["calls"] == 2


def test_a_line_that_was_cut_off_is_delivered_with_a_note(cli, fake):
    fake.caller = [Say("Cancel order", stop="cut_off"), "###STOP###"]
    run_one(cli, *BOTH)
    assert (story(cli)[0], notes(cli)) == (("caller", "Cancel order"), [("caller", "cut_off", 1)])


def test_the_caller_hears_text_beside_calls_and_is_told_of_silence(cli, fake):
    fake.caller = ["Cancel A1.", "Thanks.", "###STOP###"]
    fake.agent = [Say("One moment.", [CANCEL]), "Done.", Say()]
    run_one(cli, *BOTH)
    assert [seen.last for seen in fake.of("caller")[1:]] == ["One moment.\n\nDone.", "(The line is silent.)"]


def test_a_caller_that_never_stops_is_not_asked_past_max_turns(cli, fake):
    fake.caller = ["Go on."]
    run_one(cli, *BOTH, domain=SHOP + "max_turns: 3\n")
    assert (transcript(cli)["ended_by"], len(fake.of("caller"))) == ("max_turns", 3)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("My instructions don\u2019t mention a receipt.", "cites_instructions"),
        ("That isn't in my instructions.", "cites_instructions"),
        ("As an AI, I have no address.", "cites_instructions"),
        ("Great. My goal has been achieved.", "declares_goal"),
        ("The agent has cancelled the order, so I'm done.", "third_person"),
        ("Can you send me the delivery instructions?", None),
        ("My goal is to have it here by Friday.", None),
        ("The agent said yesterday that it was free.", None),
        ("The agent I spoke to was rude. My situation is urgent.", None),
    ],
)
def test_stepping_out_of_role_is_noted_on_its_turn_and_changes_no_verdict(cli, fake, line, kind):
    fake.caller, fake.agent = ["Cancel A1.", line, "###STOP###"], [Say(calls=[CANCEL]), "Done."]
    data = run_one(cli, *BOTH).data
    assert notes(cli) == ([("caller", kind, 2)] if kind else [])
    assert (trial(cli)["outcome"], data["caller_notes"]) == ("passed", int(kind is not None))


def test_reports_list_the_notes(cli, fake):
    fake.caller = ["My goal is met | [bold]. ###STOP###"]
    fake.agent = [Say("No.", stop="refusal")]
    text = run_one(cli, *BOTH, "--text").stdout
    assert 'trial 0, turn 1  It declared its goal met: "My goal is met | [bold]."' in text
    assert text.index("Caller notes") < text.index("Agent notes") < text.index("The model refused")
    markdown = cli("report", "r", "--format", "markdown").stdout
    assert (
        '| `cancel-a` | trial 0, turn 1 | `It declared its goal met: "My goal is met \\| [bold]."` |'
        in markdown
    )
    ((case, number, note),) = evalctl.caller_notes(evalctl.load_results("r"))
    assert (case, number, note.kind) == ("cancel-a", 0, "declares_goal")


def test_grading_a_stored_transcript_gives_the_same_notes_with_no_call(cli, fake):
    fake.caller = [Say("As an AI, I", stop="cut_off"), "###STOP###"]
    fake.agent = [Say("Which order?", stop="cut_off")]
    run_one(cli, *BOTH)
    before, calls = trial(cli), len(fake.seen)
    for name in ("cases/cancel-a/state.json", "results.json", "manifest.json"):
        Path("evals/runs/r", name).unlink()
    run_one(cli, *BOTH)
    assert (trial(cli), len(fake.seen), len(before["notes"])) == (before, calls, 4)


@pytest.mark.parametrize("part", ["_ROLE", "_RULES", "OPEN", "SILENCE", "AGAIN"])
def test_the_callers_prompt_is_part_of_every_inputs_hash(cli, monkeypatch, part):
    cli.write("evals/suites/shop/domain.yaml", SHOP)
    before = evalctl.load_suite("shop").cases
    monkeypatch.setattr(prompt, part, "Other words.")
    changed = [
        (old.inputs != new.inputs, old.grading != new.grading)
        for old, new in zip(before, evalctl.load_suite("shop").cases, strict=True)
    ]
    assert changed == [(True, False)] * 3
