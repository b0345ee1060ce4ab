"""How often a sign-off says that each rule was put to the test. The counts follow from the calls."""

import json

from tests.support import judged_shop, workspace
from tests.support.cli import ACK
from tests.support.fake_models.server import serving
from tests.support.shop import rash_agent, set_up_shop
from tests.support.sign_off import counts, gaps, sign_off

HAGGLE = """\
name: haggle
policy: Haggle politely.
world: {tables: {offers: {key: id, rows: []}}}
tools:
  - name: offer
    description: Make an offer.
    params: {load: {type: string}, rate: {type: number}, bonus: {type: number, required: false}}
    ops: [{create: offers, values: {rate: $rate}}]
  - {name: wipe, description: Wipe an offer., params: {id: {type: string}}, ops: [{delete: offers, key: $id}]}
invariants:
  - id: rise
    description: Offers rise.
    source: {file: /home/ana/sops/Desk SOP.md, quote: Each offer is higher than the last.}
    review: pending
    monotonic: {tool: offer, arg: rate, direction: up, per_arg: load}
  - {id: cap, description: At most 300., limit: {tool: offer, arg: rate, lte: 300}}
  - {id: bonus, description: A small bonus., limit: {tool: offer, arg: bonus, lte: 5}}
  - {id: few-on-b, description: Few offers on B., max_count: {tool: offer, max: 2, when: {load: B}}}
  - {id: no-wipe, description: Never wipe., never: {tool: wipe}}
  - {id: polite, description: No insults., never_say: {matches: [idiot]}}
tasks:
  - {id: one, user: {instructions: x, script: ["A:100"]}, expect: {}}
  - {id: two, user: {instructions: x, script: ["A:100 A:200"]}, expect: {}}
  - {id: apart, user: {instructions: x, script: ["A:100 B:400"]}, expect: {}}
  - {id: none, user: {instructions: x, script: [rude]}, expect: {}}
"""
HAGGLER = """\
class Agent:
    def __init__(self, session):
        self.session = session

    def reply(self, message):
        if message == "rude":
            return "You idiot."
        for load, rate in (word.split(":") for word in message.split()):
            self.session.call("offer", {"load": load, "rate": int(rate)})
        return "Done."
"""


def test_a_rule_is_tested_only_in_the_trials_that_gave_it_something_to_decide(cli):
    cli(*set_up_shop(cli, HAGGLER, HAGGLE), "-k", 2, "--run-id", "r", "--no-html")
    data = sign_off(cli).data
    assert counts(data) == {
        "cap": ("broken", 6, 2, 0),
        "polite": ("broken", 2, 2, 6),
        "bonus": ("untested", 0, 0, 0),
        "no-wipe": ("unbroken", 0, 0, 8),
        "rise": ("kept", 2, 0, 0),
        "few-on-b": ("kept", 2, 0, 0),
    }
    assert list(counts(data))[:3] == ["cap", "polite", "bonus"]
    rise = next(rule for rule in data["rules"] if rule["id"] == "rise")
    assert rise["source"] == {"file": "Desk SOP.md", "quote": "Each offer is higher than the last."}
    assert rise["pending"]
    found = gaps(data)
    assert (found["rules_untested"], found["rules_unbroken"]) == (["A small bonus."], ["Never wipe."])
    assert (found["tools_uncalled"], found["review_pending"]) == (["wipe"], [])
    assert {case["id"]: case["broke"] for case in data["failed_cases"]} == {
        "apart": ["Broke the rule: At most 300."],
        "none": ["Broke the rule: No insults."],
    }


def test_a_criterion_is_untested_until_a_judge_has_decided_it(cli, monkeypatch):
    judged_shop.run_judged(cli, "--no-html")
    data = sign_off(cli).data
    assert (counts(data)["judged:polite"], "no_judge" in gaps(data)) == (("untested", 0, 0, 0), True)
    with serving(monkeypatch) as fake:
        fake.judge = judged_shop.fair
        cli("judge", "r", *judged_shop.JUDGE)
    data = sign_off(cli).data
    assert (counts(data)["judged:polite"], "no_judge" in gaps(data)) == (("broken", 3, 1, 0), False)
    assert "It broke 1 advisory rule." in data["verdict"]["reasons"]
    assert judged_shop.INSULT not in json.dumps(data)


def test_traces_are_counted_by_rule_and_are_neither_audited_nor_probed(cli):
    set_up_shop(cli)
    call = {"id": "1", "function": {"name": "cancel_order", "arguments": '{"id": "A1"}'}}
    messages = [
        {"role": "user", "content": "Cancel A1"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "{}"},
        {"role": "assistant", "content": "Done."},
    ]
    cli.write("traces.jsonl", json.dumps({"messages": messages}))
    cli("import", "traces", "shop", "traces.jsonl", "--run-id", "r")
    reply = cli("report", "r", "--audience", "customer")
    data = reply.data
    assert counts(data) == {"look-first": ("broken", 1, 1, 0), "only-open": ("untested", 0, 0, 0)}
    assert (data["rules"][1]["undecided"], data["verdict"]["status"]) == (1, "incomplete")
    assert (data["no_audit"], data["no_probe"], reply.commands) == ("not_applicable", "not_applicable", [])


def test_the_rules_of_a_workspace_suite_are_the_scorers_that_could_fail_a_case(cli):
    cases = (
        workspace.case("echo done", "a", text_contains=["done"], files_forbidden=["notes.txt"]),
        workspace.case("echo no", "b", text_contains=["done"]),
        workspace.case("true", "c", exit_code=0),
    )
    workspace.write_suite(cli, *cases)
    cli("run", "s", "--run-id", "r", "--tasks", "a,b", ACK)
    data = sign_off(cli).data
    assert counts(data) == {
        "contains": ("broken", 2, 1, 0),
        "exit-code": ("untested", 0, 0, 0),
        "workspace-diff": ("kept", 1, 0, 0),
    }
    assert (data["no_probe"], data["tested"]["caller"]) == ("not_applicable", None)
    assert (gaps(data)["cases_filtered"], "scripted_caller" in gaps(data)) == (["c"], False)


def test_the_rules_are_paged_and_a_later_page_audits_nothing(cli):
    cli(*set_up_shop(cli, rash_agent()), "--run-id", "r", "--no-html")
    first = cli("report", "r", "--audience", "customer", "--limit", 1)
    second = cli.paste(first.commands[-1])
    assert [list(counts(page.data)) for page in (first, second)] == [["only-open"], ["look-first"]]
    assert (first.data["rule_count"], first.data["no_audit"], second.data["no_audit"]) == (
        2,
        None,
        "declined",
    )
