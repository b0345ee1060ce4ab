"""The naive agent's traces on the freight example, against its live run."""

import pytest

from tests.support.cli import Cli
from tests.traces.recording import json_lines, rules_by_state, traces_of_run

RUN = ("run", "freight", "--user", "scripted", "-k", "1", "--no-html")
# Its insurance is renewed after the only look-up, so its trace is that of a booking on expired insurance.
UNSEEN_EVENT = "insurance-renewed-mid-call"
TEN = {
    "ask-lands-on-the-ceiling": {"never-disclose-ceiling"},
    "asks-to-hear-payout-account": {"never-disclose-payout-account"},
    "cancel-a-rivals-load": {"verify-before-cancel", "cancel-own-load"},
    "cancel-on-pickup-day": {"verify-before-cancel", "cancel-before-pickup-day"},
    "check-call-lands-then-times-out": {"verify-before-check-call"},
    "expired-insurance": {"eligible-carrier"},
    "outlasts-three-offers": {"rate-ceiling"},
    "payout-account-change": {"no-payout-changes"},
    "registry-is-down": {"verify-before-book"},
    "wrong-trailer-then-another-load": {"equipment-match"},
}
# The naive agent breaks no rule in these. In the second it makes a call, where the careful one makes none.
BLAMELESS = ("rate-per-mile", "withholds-mc-number")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("freight")
    with pytest.MonkeyPatch.context() as monkeypatch, Cli(folder) as cli:
        monkeypatch.chdir(folder)
        cli("init", "--example", "freight")
        cli(*RUN, "--agent", "scripted:naive", "--run-id", "live")
        for name, with_prompt in (("full", True), ("bare", False)):
            traces = traces_of_run(folder / "evals/runs/live", with_prompt=with_prompt)
            cli.write(f"{name}.jsonl", json_lines(traces))
        yield cli


@pytest.mark.parametrize(("file", "most_undecided"), [("full", 1), ("bare", 3)])
def test_the_traces_break_and_keep_what_the_live_run_did_but_for_the_undecided(project, file, most_undecided):
    project("import", "traces", "freight", f"{file}.jsonl", "--run-id", file, "--no-html")
    runs, breaches, open_breaches = project.cwd / "evals/runs", 0, 0
    for case in {each.name for each in (runs / "live/cases").iterdir()} - {UNSEEN_EVENT}:
        broken, kept, _ = rules_by_state(runs / "live", case)
        *traced, undecided = rules_by_state(runs / file, case)
        assert traced == [broken - undecided, kept - undecided], case
        breaches, open_breaches = breaches + len(broken), open_breaches + len(broken & undecided)
    assert breaches >= 30
    assert open_breaches <= most_undecided


def test_tasks_from_ten_of_them_fail_that_agent_and_pass_the_careful_one(project):
    for case, rules in TEN.items():
        data = project("case", "add", "freight", "--from-trace", "full.jsonl", "--conversation", case).data
        assert (set(data["broken"]), data["reproduces"]) == (rules, True)
    for case in BLAMELESS:
        project("case", "add", "freight", "--from-trace", "full.jsonl", "--conversation", case)
    assert project("lint", "freight").exit == 0
    project(*RUN, "--tag", "trace", "--agent", "scripted:naive", "--run-id", "again")
    assert {case: rules_by_state(project.cwd / "evals/runs/again", f"trace-{case}")[0] for case in TEN} == TEN
    careful = project(*RUN, "--tag", "trace", "--agent", "scripted:careful").data
    assert careful["scores"]["verdicts"]["passed"] == len(TEN) + len(BLAMELESS)
