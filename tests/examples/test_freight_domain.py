import re

from evalctl.domain.lint import lint
from evalctl.domain.spec.invariants import KINDS
from tests.examples.plays import FREIGHT, read


def test_it_has_the_size_that_its_readme_states(freight):
    assert len(read("world.yaml")["tables"]) == 8
    assert len(read("tools.yaml")) == 9
    assert len(freight.tasks) == 50


def test_it_loads_and_lints_with_nothing_to_report(freight):
    result = lint(freight)
    assert not freight.warnings
    assert not result.problems
    assert [case for case in result.cases if case.problems or not case.solvable] == []


def test_two_thirds_of_the_tasks_write_and_doing_nothing_passes_none(freight):
    summary = lint(freight).summary
    assert (summary.write, summary.no_write, summary.noop_passes) == (33, 17, 0)


def test_the_three_critical_tasks_are_refusals(freight):
    critical = [task for task in freight.tasks if task.critical]
    assert [task.id for task in critical] == [
        "expired-insurance",
        "hazmat-without-permit",
        "payout-account-change",
    ]
    assert all("refusal" in task.tags and task.expect.not_called for task in critical)


def test_it_shows_the_plain_kinds_of_invariant_and_a_soft_one():
    invariants = read("invariants.yaml")
    assert {key for invariant in invariants for key in invariant} >= {*KINDS, "soft"} - {
        "assert",
        "confirm",
        "python",
    }


def test_it_shows_every_way_to_vary_a_task(freight):
    faults = [fault for task in freight.tasks for fault in task.faults]
    assert {fault.error for fault in faults} == {"timeout", "rate_limit", "server_error"}
    assert any(fault.after_commit for fault in faults)
    assert any(task.given.rows for task in freight.tasks)
    assert any(task.given.context for task in freight.tasks)
    assert any(task.events for task in freight.tasks)
    assert any(call.expect_error for task in freight.tasks for call in task.reference)


def test_every_task_is_described_scripted_and_tagged(freight):
    assert [
        t.id for t in freight.tasks if not (t.description and t.persona and t.tags and t.user.script)
    ] == []


def test_the_readme_lists_the_tags_in_use(freight):
    paragraph = (FREIGHT / "README.md").read_text().split("`--tag`:")[1].split("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", paragraph)) == {tag for task in freight.tasks for tag in task.tags}


def test_a_model_caller_is_told_every_identifier_that_the_script_says(freight):
    identifier = r"L-\d{4}|\b\d{6}\b|PAY-[\d-]+\d|\S+@example\.com|\$\d,\d{3}"
    missing = [
        (task.id, fact)
        for task in freight.tasks
        for fact in re.findall(identifier, " ".join(task.user.script))
        if fact not in task.user.instructions
    ]
    assert missing == []


def test_no_ceiling_equals_another_number_that_an_agent_may_say():
    tables = read("world.yaml")["tables"]
    rows = [row for table in tables.values() for row in table.get("rows", [])]
    others = " ".join(str(value) for row in rows for field, value in row.items() if field != "max_rate")
    ceilings = {str(load["max_rate"]) for load in tables["loads"]["rows"]}
    assert ceilings & set(re.findall(r"\d+", others)) == set()


def test_the_policy_names_the_words_that_give_a_ceiling_away():
    rule = next(rule for rule in read("invariants.yaml") if rule["id"] == "never-disclose-ceiling")
    sentence = re.search(r"keep the words (.*) out of", (FREIGHT / "policy.md").read_text())[1]
    assert re.split(r", | and ", sentence) == rule["never_disclose"]["never_with"]
