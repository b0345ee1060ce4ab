import asyncio
import errno
import json
import os

import pytest

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RunDir
from evalctl.runs.progress import state_of
from evalctl.runs.record import Conventions
from evalctl.scores.gates import GateRules
from evalctl.scores.usage import Spend
from tests.extending.words.suite import Toy, right
from tests.runs.toy import execute
from tests.support.cli import tree


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs" / "r"


def answering(special):
    """Right, except for the (case, trial) pairs in `special`."""

    async def answer(attempt):
        return special.get((attempt.case.id, attempt.trial)) or await right(attempt)

    return answer


async def costing_a_dollar(attempt):
    attempt.spend(Spend(role="agent", model="m", input_tokens=10, cost_usd=1.0))
    return await right(attempt)


def test_a_run_holds_its_record_its_snapshot_and_a_folder_per_trial(path):
    results = execute(path, Toy(["a", "bb"], answering({("bb", 1): 9})), k=2).results
    assert [(case.id, case.verdict) for case in results.cases] == [("a", "passed"), ("bb", "flaky")]
    assert {name for name, content in tree(path).items() if content} == {
        *("run.json", "manifest.json", "results.json", "report.md", "suite-snapshot/words.json"),
        *(
            f"cases/{id}/{file}"
            for id in ("a", "a@1", "bb", "bb@1")
            for file in ("answer.json", "state.json")
        ),
    }
    manifest = json.loads((path / "manifest.json").read_text())
    assert [(case["status"], case["artifacts"]) for case in manifest["cases"]] == [
        ("pass", {"answer": "cases/a/answer.json"}),
        ("fail", {"answer": "cases/bb/answer.json"}),
    ]


def test_exactly_as_many_trials_run_at_once_as_were_asked_for(path):
    running, peak, together = set(), [], asyncio.Barrier(3)

    async def answer(attempt):
        running.add(attempt.folder)
        peak.append(len(running))
        await asyncio.wait_for(together.wait(), 60)
        running.remove(attempt.folder)
        return 1

    execute(path, Toy(answer=answer), k=4, jobs=3)
    assert (len(peak), max(peak)) == (12, 3)


def test_the_report_hash_follows_each_trials_outcome_and_nothing_else(tmp_path):
    def hashed(name, special, jobs=2):
        return execute(tmp_path / name, Toy(answer=answering(special)), k=2, jobs=jobs).results.report_hash

    assert hashed("one", {("a", 0): 9}, jobs=1) == hashed("two", {("a", 0): 8}, jobs=6)
    assert len({hashed("one", {("a", 0): 9}), hashed("later", {("a", 1): 9}), hashed("none", {})}) == 3


def test_a_suite_that_cannot_start_writes_nothing(tmp_path, path):
    toy = Toy()
    toy.refusal = EvalctlError(Code.AGENT_UNAVAILABLE, "no", "fix it")
    with pytest.raises(EvalctlError, match="no"):
        execute(path, toy)
    assert tree(tmp_path) == {}


def test_a_finished_run_is_reused_untouched_and_judged_by_the_new_gates(path):
    execute(path, Toy(answer=answering({("a", 0): 9})))
    before, toy = tree(path), Toy()
    again = execute(path, toy, gates=GateRules(fail_under=90))
    assert (again.reused, again.results.outcome, toy.attempts) == (True, "gate_failed", [])
    assert tree(path) == before


@pytest.mark.parametrize(("words", "k", "named"), [(["a"], 1, "selected cases"), (["a", "bb"], 2, "trials")])
def test_an_id_cannot_stand_for_two_things(path, words, k, named):
    execute(path, Toy(["a", "bb"]))
    with pytest.raises(EvalctlError, match=named) as raised:
        execute(path, Toy(words), k=k)
    assert raised.value.code == "E_RUN_CONFLICT"


def test_runs_with_one_default_id_each_get_their_own(path):
    assert [execute(path, Toy(), id_is_default=True).results.run_id for _ in range(3)] == ["r", "r-2", "r-3"]


def test_only_skipped_trials_are_attempted_again_and_their_errors_are_kept(path):
    first = execute(path, Toy(answer=answering({("a", 1): "down", ("bb", 0): 9})), k=2).results
    assert (first.outcome, first.incomplete_reason) == ("incomplete", "skipped_trials")
    execute(path, Toy(answer=answering({("a", 1): "down"})), k=2)
    results = execute(path, toy := Toy(), k=2).results
    assert toy.attempts == [("a", 1, 2)]
    assert (results.outcome, results.scores.retried_trials) == ("complete", 1)
    assert [case.verdict for case in results.cases] == ["passed", "flaky", "passed"]
    assert json.loads((path / "attempts/a@1/1/state.json").read_text())["grade"]["error"]["message"] == "down"


def test_an_incomplete_run_is_incomplete_even_if_a_gate_failed(path):
    toy = Toy(answer=answering({("a", 0): "down", ("bb", 0): 9}))
    results = execute(path, toy, gates=GateRules(fail_under=90)).results
    assert (results.outcome, results.gates[0].ok) == ("incomplete", False)


def test_a_suite_that_tolerates_skips_owes_them_only_under_a_gate_on_scores(path):
    lenient = {"conventions": Conventions(tolerates_skips=True)}
    toy = Toy(answer=answering({("a", 0): "down"}))
    assert execute(path, toy, **lenient).results.outcome == "complete"
    assert execute(path, toy, gates=GateRules(fail_on_fail=True), **lenient).results.outcome == "gate_failed"
    assert len(toy.attempts) == 3
    assert execute(path, toy, gates=GateRules(fail_under=50), **lenient).results.outcome == "incomplete"
    assert toy.attempts[3:] == [("a", 0, 1)]


@pytest.mark.parametrize("damage", [os.unlink, lambda file: os.truncate(file, 20)])
def test_a_whole_attempt_that_lost_its_marker_is_graded_and_not_paid_for_again(path, damage):
    expected = execute(path, Toy(answer=answering({("bb", 0): 9}))).results.report_hash
    damage(path / "cases/bb/state.json")
    assert execute(path, toy := Toy()).results.report_hash == expected
    assert toy.attempts == []


@pytest.mark.parametrize("content", ["", '{"answer": 2}'])
def test_a_trial_whose_evidence_is_not_what_was_graded_is_redone(path, content):
    execute(path, Toy(answer=answering({("bb", 0): 9})))
    (path / "cases/bb/answer.json").write_text(content)
    assert execute(path, toy := Toy()).results.scores.retried_trials == 1
    assert toy.attempts == [("bb", 0, 1)]


def test_damaged_results_are_rebuilt_from_the_markers(path):
    expected = execute(path, Toy()).results
    (path / "results.json").write_text("{")
    assert (execute(path, toy := Toy()).results, toy.attempts) == (expected, [])


def test_when_the_disk_fills_trials_in_flight_finish_and_a_resume_does_the_rest(path):
    failed = asyncio.Event()

    async def answer(attempt):
        if attempt.case.id == "bb":
            failed.set()
            raise OSError(errno.ENOSPC, "No space left on device")
        await failed.wait()
        return await right(attempt)

    with pytest.raises(OSError, match="No space"):
        execute(path, Toy(answer=answer))
    assert state_of(RunDir(path)) == "stale"
    results = execute(path, toy := Toy()).results
    assert toy.attempts == [("bb", 0, 1), ("ccc", 0, 0)]
    assert (results.outcome, results.scores.retried_trials) == ("complete", 0)


def stop_in(path, word, *, dying):
    """A process that dies leaves its reservation, and one that stops in good order does not."""

    async def answer(attempt):
        if attempt.case.id == word:
            raise InterruptedError
        return await right(attempt)

    with pytest.raises(InterruptedError):
        execute(path, Toy(answer=answer), jobs=1)
    if dying:
        RunDir(path).reservation.touch()


def test_orderly_stops_make_no_trial_a_suspect(path):
    for dying in (False, False, False, False, True):
        stop_in(path, "a", dying=dying)
    assert execute(path, toy := Toy(), jobs=1).results.outcome == "complete"
    assert toy.attempts == [("a", 0, 5), ("bb", 0, 0), ("ccc", 0, 0)]


def test_a_trial_in_which_the_process_keeps_dying_leaves_the_run_incomplete_until_it_is_done(path):
    for dying in (True, True, False, True, True):
        stop_in(path, "a", dying=dying)
    results = execute(path, toy := Toy()).results
    assert (results.outcome, results.scores.skipped_trials, toy.attempts) == ("incomplete", 1, [])
    stop_in(path, "a", dying=False)
    assert execute(path, Toy()).results.outcome == "complete"


def test_a_halt_starts_no_more_trials_and_leaves_the_run_resumable(path):
    results = execute(path, toy := Toy(answer=answering({("bb", 0): "revoked"})), jobs=1).results
    assert (len(toy.attempts), results.incomplete_reason, results.scores.skipped_trials) == (2, "provider", 2)
    assert execute(path, Toy()).results.outcome == "complete"


def test_a_cost_cap_counts_what_earlier_attempts_spent(path):
    def capped(cap):
        results = execute(path, toy := Toy(answer=costing_a_dollar), k=2, jobs=1, max_cost=cap).results
        return len(toy.attempts), results.usage.cost_usd, results.incomplete_reason

    assert [capped(2), capped(2), capped(3), capped(6)] == [
        (2, 2.0, "max_cost"),
        (0, 2.0, "max_cost"),
        (1, 3.0, "max_cost"),
        (3, 6.0, None),
    ]


def test_a_torn_line_of_the_ledger_costs_no_other_entry(path):
    execute(path, Toy(answer=costing_a_dollar), jobs=1, max_cost=1)
    with (path / "usage.jsonl").open("a") as ledger:
        ledger.write('\n{"case":"bb","tr')
    assert execute(path, Toy(answer=costing_a_dollar)).results.usage.models[0].input_tokens == 30


def test_any_id_gets_a_folder_of_its_own_inside_the_run(path):
    words = ["HumanEval/0", "HumanEval%2F0", "../out", "..", ".", "-x", "a@1", "a", "A", "Á b", "x" * 400]
    results = execute(path, Toy(words), k=2).results
    folders = [folder.name.lower() for folder in (path / "cases").iterdir()]
    assert (results.run.ok, len(set(folders))) == (True, 2 * len(words))
    assert {"humaneval%2f0", "%41", "a%401"} < set(folders)
    assert [entry.name for entry in path.parent.iterdir()] == ["r"]


def test_files_follow_the_umask(path):
    before = os.umask(0o027)
    try:
        execute(path, Toy())
    finally:
        os.umask(before)
    assert {(path / name).stat().st_mode & 0o777 for name in ("results.json", "cases/a/state.json")} == {
        0o640
    }
