"""That `--fail-fast` never changes a verdict, over random suites, outcomes, baselines and gates."""

import asyncio
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from evalctl.runs.record import Conventions
from evalctl.scores.cases import Case, summarize_case
from evalctl.scores.certainty import Outlook
from evalctl.scores.comparison import Baseline, BaselineCase, PassCount, compare
from evalctl.scores.gates import GateRules, evaluate_gates
from tests.extending.words.suite import Toy
from tests.runs.toy import execute
from tests.support.grades import GRADES
from tests.support.seeded import seeded


@dataclass
class Scenario:
    k: int
    cases: tuple
    outcomes: dict
    rules: GateRules
    baseline: Baseline | None

    def comparison(self, passes):
        if self.baseline is None:
            return None
        now = baseline_of(self.k, [(case, PassCount(passes[case.id], self.k)) for case in self.cases])
        return compare(self.baseline, now, compare_changed=self.rules.compare_changed)

    def whole_gates(self, passes):
        """By the code that judges a whole run, which knows nothing of certainty."""
        results = [
            summarize_case(case, [GRADES["P" if n < passes[case.id] else "F"] for n in range(self.k)])
            for case in self.cases
        ]
        gates = evaluate_gates(self.rules, results, self.k, self.comparison(passes))
        return {gate.name: gate.ok for gate in gates}

    def run(self, path, **request):
        """Returns the results, and the trials that were paid for, in order."""

        async def answer(attempt):
            for _ in range((attempt.trial * 7 + len(attempt.case.id)) % 4):  # Trials end out of order.
                await asyncio.sleep(0)
            return len(attempt.case.id) if self.outcomes[attempt.case.id][attempt.trial] == "P" else -1

        toy = Toy(answer=answer)
        toy.cases = self.cases
        done = execute(path, toy, self.k, gates=self.rules, baseline=self.baseline, **request)
        return done.results, [(case, trial) for case, trial, _ in toy.attempts]


def baseline_of(k, standings):
    cases = (BaselineCase(id=c.id, inputs=c.inputs, grading=c.grading, standing=was) for c, was in standings)
    return Baseline(run_id="old", suite="toy", kind="toy", k=k, setting={}, cases=tuple(cases))


@st.composite
def scenarios(draw):
    chance = draw(st.randoms(use_true_random=True))
    k, old_k = chance.randint(1, 3), chance.randint(1, 4)
    skill, old_skill = (chance.choice([0.2, 0.6, 0.9, 1]) for _ in range(2))
    critical, edits = (chance.choice([0, 0, 0.25]) for _ in range(2))
    cases = tuple(
        Case(
            id="x" * n, tags=("odd",) * (n % 2), critical=chance.random() < critical, inputs="i", grading="g"
        )
        for n in range(1, chance.randint(2, 11))
    )
    standings = []
    for case in (*cases, Case(id="removed")):
        if chance.random() < edits:
            case = structs.replace(case, **{chance.choice(["id", "inputs", "grading"]): f"old-{case.id}"})
        graded = old_k if chance.random() > edits else chance.randint(0, old_k)
        standings.append((case, PassCount(sum(chance.random() < old_skill for _ in range(graded)), graded)))
    has_baseline, thresholds = chance.random() < 0.7, [0, 25, 33.4, 50, 66.6, 80, 100]
    rules = GateRules(
        fail_on_fail=chance.random() < 0.1,
        fail_under=chance.choice(thresholds) if chance.random() < 0.4 else None,
        floors={"odd": chance.choice(thresholds)} if chance.random() < 0.25 else {},
        fail_on_regression=has_baseline and chance.random() < 0.35,
        fail_on_significant_drop=has_baseline and chance.random() < 0.6,
        allow_changed=chance.random() < 0.3,
        compare_changed=chance.random() < 0.3,
    )
    outcomes = {case.id: "".join("FP"[chance.random() < skill] for _ in range(k)) for case in cases}
    return Scenario(k, cases, outcomes, rules, baseline_of(old_k, standings) if has_baseline else None)


@pytest.mark.slow
@seeded(100)
@given(scenarios(), st.sampled_from([1, 2, 5]), st.booleans())
def test_fail_fast_gives_the_outcome_of_the_whole_run_and_a_resume_its_results(scenario, jobs, tolerant):
    request = {"jobs": jobs, "conventions": Conventions(tolerates_skips=tolerant)}
    with tempfile.TemporaryDirectory() as folder:
        whole, every = scenario.run(Path(folder, "whole"), **request)
        fast, paid = scenario.run(Path(folder, "fast"), fail_fast=True, **request)
        again, paid_again = scenario.run(Path(folder, "fast"), fail_fast=True, **request)
        resumed, rest = scenario.run(Path(folder, "fast"), **request)

    assert fast.outcome == again.outcome == whole.outcome
    assert fast.stopped_early == fast.scores.partial == (len(paid) < len(every))
    assert whole.outcome == "gate_failed" or not fast.stopped_early
    assert sum(case.graded for case in fast.cases) == len(paid)
    verdicts = {gate.name: gate.ok for gate in whole.gates}
    assert all(gate.undecided or gate.ok == verdicts[gate.name] for gate in fast.gates)
    assert (paid_again, sorted(paid + rest)) == ([], sorted(every))
    assert structs.replace(resumed, run_id="whole", nonce=whole.nonce) == whole


@seeded(250)
@given(scenarios(), st.randoms(use_true_random=True))
def test_a_gate_is_decided_exactly_when_every_way_to_end_the_run_agrees(scenario, chance):
    k, ids = scenario.k, [case.id for case in scenario.cases]
    trials = [(id, outcome == "P") for id in ids for outcome in scenario.outcomes[id]]
    chance.shuffle(trials)
    outlook = Outlook(scenario.rules, scenario.cases, k, scenario.comparison(dict.fromkeys(ids, 0)))
    passes, open_trials = dict.fromkeys(ids, 0), dict.fromkeys(ids, k)
    for id, passed in trials[chance.randint(0, 6) :]:
        outlook.add(id, passed=passed)
        outlook.has_failed()  # Asking on the way must not fix the answer.
        passes[id] += passed
        open_trials[id] -= 1

    ways = product(*(range(passes[id], passes[id] + open_trials[id] + 1) for id in ids))
    endings = [scenario.whole_gates(dict(zip(ids, way, strict=True))) for way in ways]

    possible = {name: {ending[name] for ending in endings} for name in endings[0]}
    foreseen = {gate.name: {True, False} if gate.undecided else {gate.ok} for gate in outlook.gates()}
    assert list(foreseen) == list(possible)
    for name, verdicts in possible.items():
        assert foreseen[name] == verdicts, name
    assert outlook.has_failed() == ({False} in possible.values())


def scenario_of(outcomes, before=None, critical="", **rules):
    cases = tuple(Case(id=id, critical=id in critical, inputs="i", grading="g") for id in outcomes)
    k = len(outcomes["a"])
    baseline = before and baseline_of(k, [(case, PassCount(before[case.id], k)) for case in cases])
    return Scenario(k, cases, outcomes, GateRules(**rules), baseline)


def order_of(scenario, tmp_path, jobs=1):
    _, paid = scenario.run(tmp_path / "r", jobs=jobs, fail_fast=True)
    return "".join(case for case, _ in paid)


def test_critical_cases_go_first_then_the_baselines_failed_and_flaky_ones(tmp_path):
    before = {"a": 2, "b": 2, "c": 1, "d": 0, "e": 2}
    scenario = scenario_of(dict.fromkeys("abcde", "PP"), before, critical="e", fail_on_fail=True)
    assert order_of(scenario, tmp_path) == "eeddccabab"


@pytest.mark.parametrize(("last", "order"), [("PPF", "abcdbcdbcd"), ("PPP", "abcdbcdbcdaa")])
def test_a_case_that_has_failed_gets_its_other_trials_only_in_a_green_run(tmp_path, last, order):
    scenario = scenario_of({"a": "FPP", "b": "PPP", "c": "PPP", "d": last}, fail_under=75)
    assert order_of(scenario, tmp_path) == order


def test_idle_jobs_do_not_take_up_cases_that_no_gate_depends_on(tmp_path):
    outcomes = {"a": "PP", "b": "PP", "c": "PF"}
    scenario = scenario_of(outcomes, {"a": 0, "b": 1, "c": 2}, fail_on_regression=True)
    assert order_of(scenario, tmp_path, jobs=6) == "cc"


def test_trials_that_end_together_are_all_heard_before_another_starts(tmp_path):
    async def answer(attempt):
        await asyncio.sleep(0)
        return -1 if attempt.case.id == "h" else 1

    toy = Toy(answer=answer)
    toy.cases = tuple(Case(id=id, inputs="i", grading="g") for id in "abcdefghijklmnop")
    execute(tmp_path / "r", toy, 1, gates=GateRules(fail_on_fail=True), jobs=8, fail_fast=True)
    assert "".join(case for case, _, _ in toy.attempts) == "abcdefgh"


def test_a_gate_that_already_holds_claims_no_more_trials(tmp_path):
    outcomes = {"a": "P", "b": "P", "c": "P", "d": "F"}
    scenario = scenario_of(outcomes, {"a": 0, "b": 0, "c": 0, "d": 1}, fail_under=25, fail_on_regression=True)
    assert order_of(scenario, tmp_path) == "ad"


def test_a_large_drop_is_certain_long_before_the_end_even_where_the_p_value_is_drawn():
    cases = [Case(id=str(n), inputs="i", grading="g") for n in range(1200)]
    old = baseline_of(4, [(case, PassCount(3 + n % 2, 4)) for n, case in enumerate(cases)])
    outlook = Outlook(GateRules(fail_on_significant_drop=True), cases, 4, compare(old, old))
    for case in cases[:600]:
        outlook.add(case.id, passed=False)
    assert not outlook.has_failed()  # The other trials could still make up for it exactly.
    for case in cases[600:700]:
        outlook.add(case.id, passed=False)
    assert outlook.has_failed()
