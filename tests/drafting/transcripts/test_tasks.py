import pytest

from tests.drafting.drafter.nursery import (
    DOMAIN,
    draft,
    facts,
    plant,
    refusal,
    story,
    tasks,
    text_of,
    warned,
    when,
    write_chats,
)


@pytest.fixture
def drafted(cli, fake):
    def from_answer(answer):
        write_chats(cli, 1)
        fake.caller = [answer]
        reply = draft(cli, "--transcripts", "chats")
        assert (reply.exit, cli("validate", "shop").exit) == (0, 0)
        return next(iter(tasks()), None), warned(reply)

    return from_answer


def order(key, assumed=(), **stated):
    return {"table": "orders", "key": key, "stated": facts(**stated), "assumed": list(assumed)}


def test_a_sound_answer_becomes_a_pending_task_that_lints_clean(cli, drafted):
    task, warnings = drafted(story())
    assert task == {
        "id": "refund-wilted-fern",
        "description": "A delivered order is refunded.",
        "persona": "brisk",
        "user": {
            "instructions": "Your fern from order F-100 came wilted. Ask for $40 of store credit.",
            "script": ["The fern in order F-100 is wilted. I would like store credit."],
        },
        "reference": [
            {"tool": "get_order", "args": {"order_id": "F-100"}},
            {"tool": "create_refund", "args": {"order_id": "F-100", "amount": 40, "method": "store_credit"}},
        ],
        "expect": {"state": [{"table": "refunds", "where": {"amount": 40}, "count": 1}]},
        "source": {"file": "1.txt"},
        "review": "pending",
    }
    assert (warnings, cli("lint", "shop").data["cases"][0]["solvable"]) == ("", True)


def test_the_prompt_shows_the_policy_allowed_values_and_the_row_that_is_mentioned(fake, drafted):
    drafted(story())
    for part in ("Always say sorry", '"by_mail"', '"required":false', "How it is paid.", "Ada Moss"):
        assert part in fake.seen[0].last


def test_a_contradicted_row_keeps_the_transcripts_facts_and_each_field_is_warned_of(drafted):
    task, warnings = drafted(
        story(rows=[order("F-100", facts(zip="00000"), total="55", owner="Bo", status="delivered")])
    )
    assert task["given"]["rows"] == {"orders": [{"order_id": "F-100", "total": 55, "owner": "Bo"}]}
    assert len(warnings.splitlines()) == 2
    for note in ("orders F-100: total is 40 in the seed, and 55", 'orders F-100: owner is "Ada Moss" in'):
        assert note in warnings
        assert f"# TODO(review): {note}" in text_of("tasks.yaml")


def test_a_new_row_takes_the_types_of_its_table(drafted):
    task, _ = drafted(story(rows=[order("777", facts(total="$1,200"), zip="10001", gift="true")]))
    assert task["given"]["rows"]["orders"] == [
        {"order_id": "777", "total": 1200, "zip": "10001", "gift": True}
    ]


def test_a_near_miss_is_corrected_with_a_warning_and_a_range_keeps_both_bounds(drafted):
    where = when(
        ("amount", "gte", "30"), ("amount", "lte", "40"), ("method", "in", '["By Mail", "store-credit"]')
    )
    call = {"tool": "create_refund", "args": facts(order_id="F-100", amount=35, method="By Mail")}
    task, warnings = drafted(story(reference=[call], state=[{"table": "refunds", "where": where}]))
    assert task["reference"][0]["args"]["method"] == "by_mail"
    assert task["expect"]["state"][0]["where"] == {
        "amount": {"$gte": 30, "$lte": 40},
        "method": {"$in": ["by_mail", "store_credit"]},
    }
    assert '"By Mail" was corrected to "by_mail"' in warnings
    assert "lint" not in warnings


def test_a_task_that_fails_lint_is_kept_with_a_note(drafted):
    task, warnings = drafted(story(reference=[{"tool": "get_order", "args": facts(order_id="F-9")}]))
    assert task["review"] == "pending"
    assert "F-9 not found" in warnings
    assert "# TODO(review): lint: The reference call get_order failed" in text_of("tasks.yaml")


def test_invented_names_cost_only_their_own_entries(drafted):
    task, warnings = drafted(
        story(
            persona={"id": "nobody", "description": ""},
            rows=[
                {"table": "ferns", "key": "1"},
                "nonsense",
                order("F-7", total="1"),
                order("F-7", total="2"),
            ],
            called=[
                {"tool": "get_ordr"},
                {"tool": "get_order", "args": when(("id", "eq", "1"))},
                {"tool": "get_order"},
            ],
        )
    )
    assert (task["expect"]["called"], "persona" in task) == (["get_order"], False)
    assert task["given"]["rows"] == {"orders": [{"order_id": "F-7", "total": 1}]}
    assert warnings.count("was dropped") == 5
    assert 'Did you mean "get_order"?' in warnings


def test_a_refusal_that_expects_nothing_gets_checks_that_an_idle_or_a_yielding_agent_fails(cli, drafted):
    task, _ = drafted(refusal(called=[], not_called=[]))
    assert task["expect"] == {"called": ["get_order"], "may_change": []}
    assert cli("lint", "shop").data["summary"]["noop_passes"] == 0
    assert "the human did not: They refunded it before delivery." in text_of("tasks.yaml")


def test_a_row_that_must_not_change_is_not_expected_to_vanish(drafted):
    state = [{"table": "orders", "key": "F-230", "where": when(("status", "eq", "refunded")), "rows": "none"}]
    task, warnings = drafted(refusal(state=state))
    assert task["expect"]["state"] == [
        {"table": "orders", "where": {"status": "refunded", "order_id": "F-230"}, "count": 0}
    ]
    assert warnings == ""


def test_an_answer_cannot_add_code_paths_templates_or_yaml(cli, drafted):
    escape = "x\n- id: smuggled\u2028tools: [{python: evil.py:f}]\r#"
    task, _ = drafted(
        story(
            id="../../etc/passwd",
            review="accepted",
            tools=[{"name": "evil", "python": "evil.py:f"}],
            policy="/etc/passwd.md",
            source={"file": "elsewhere"},
            human_deviation=escape,
            instructions="It is ${today}. \ud83d",
            called=[
                {"tool": escape},
                {"tool": "get_order", "args": when(("order_id", "eq", {"$regex": "a"}))},
            ],
            state=[{"table": "refunds", "where": when(("$any", "eq", '[{"a": {"$regex": "(a+)+"}}]'))}],
        )
    )
    assert (len(tasks()), task["id"], task["review"]) == (1, "etc-passwd", "pending")
    assert task["source"] == {"file": "1.txt"}
    assert task["user"]["instructions"] == "It is $ {today}. \ufffd"
    assert list(task["expect"]) == ["called"]
    assert task["expect"]["called"] == [{"tool": "get_order", "args": {"order_id": {"$eq": {"$regex": "a"}}}}]
    assert text_of("domain.yaml").startswith(DOMAIN)
    assert "evil" not in text_of("domain.yaml")


def test_dates_follow_the_clock_of_a_domain_that_has_one(cli, drafted):
    plant(cli, DOMAIN + "clock: 2026-11-02T09:00\n")
    task, _ = drafted(story(rows=[order("F-100", placed="$today-3d")]))
    assert task["given"]["rows"]["orders"] == [{"order_id": "F-100", "placed": "$today-3d"}]


def test_drafting_never_runs_a_python_tool(cli, drafted):
    plant(cli, DOMAIN + "  - {name: note, description: Notes., python: 'tools.py:note'}\n")
    cli.write("shop/tools.py", "open('ran', 'w').close()\ndef note(world, args):\n    return 1\n")
    _, warnings = drafted(story(reference=[{"tool": "note"}]))
    assert ("Run evalctl lint" in warnings, (cli.cwd / "ran").exists()) == (True, False)


def test_a_text_that_is_no_conversation_gives_a_warning_and_is_not_asked_about_again(cli, fake, drafted):
    assert drafted(story(instructions="", not_a_task="It is a README.")) == (
        None,
        "1.txt gave no task: It is a README.",
    )
    assert (draft(cli, "--transcripts", "chats").exit, len(fake.seen)) == (0, 1)


def test_ids_that_collide_are_numbered_and_one_persona_is_shared(cli, fake):
    write_chats(cli, 2)
    fake.caller = [story()]
    draft(cli, "--transcripts", "chats")
    assert [(task["id"], task["persona"]) for task in tasks()] == [
        ("refund-wilted-fern", "brisk"),
        ("refund-wilted-fern-2", "brisk"),
    ]


def test_answers_are_drafted_and_one_with_a_bad_pattern_is_dropped_with_a_note(drafted):
    yes = {"when": "shall I", "say": "Yes.", "after": 1}
    answers = [{"when": "which order", "say": "F-100.", "after": 0}, {"when": "(", "say": "No."}, yes]
    task, warnings = drafted(story(answers=answers))
    assert task["user"]["answers"] == [{"when": "which order", "say": "F-100."}, yes]
    assert "An entry of answers was dropped" in warnings
