import asyncio
import inspect

import pytest

import evalctl
from evalctl.workflows.options import KIND_FLAGS
from tests.support.shop import SHOP, rash_agent, set_up_shop


class Refuser:
    def __init__(self, session):
        pass

    async def reply(self, message):
        print("thinking")
        return "No."


def test_run_has_a_keyword_for_every_flag_that_casts_a_domain():
    assert KIND_FLAGS["domain"].keys() - inspect.signature(evalctl.run).parameters.keys() == set()


def test_run_gives_what_the_command_line_gives(cli):
    expected = cli(*set_up_shop(cli, rash_agent()), "-k", 2).data["report_hash"]
    results = evalctl.run("shop", agent="agent.py", user="scripted", k=2, fail_under=90, run_id="r")
    assert (results.report_hash, results.outcome) == (expected, "gate_failed")
    assert evalctl.load_results("r") == results == evalctl.load_results(cli.cwd / "evals/runs/r/results.json")
    assert [evalctl.trial_status(trial) for trial in results.cases[2].trials] == ["failed", "failed"]


def test_run_takes_a_class_works_inside_a_running_loop_and_keeps_stdout_clean(cli, capsys):
    cli.write("shop/domain.yaml", SHOP.replace("id: cancel-a\n", "id: cancel-a\n    critical: true\n"))

    async def notebook_cell():
        return evalctl.run(evalctl.load_suite("shop"), agent=Refuser, user="scripted", runs_dir="elsewhere")

    results = asyncio.run(notebook_cell())
    assert (evalctl.critical_failures(results), results.scores.verdicts.passed) == (["cancel-a"], 1)
    assert (capsys.readouterr().out, (cli.cwd / "elsewhere" / results.run_id).is_dir()) == ("", True)


def test_load_suite_lists_the_cases_or_every_problem(cli):
    assert len(evalctl.load_suite("examples/freight").cases) == 50
    cli.write("bad/domain.yaml", SHOP.replace("tags:", "tagz:"))
    with pytest.raises(evalctl.EvalctlError, match='Did you mean "tags"') as raised:
        evalctl.load_suite("bad")
    assert (raised.value.code, len(raised.value.problems)) == ("E_SCHEMA_VIOLATION", 3)


@pytest.mark.parametrize(
    "bad",
    [{"k": 0}, {"k": 1.5}, {"fail_under": 0.9}, {"run_id": "../up"}, {"jobs": -1}, {"floors": {"x": 90}}],
)
def test_bad_arguments_raise_the_typed_error(cli, bad):
    with pytest.raises(evalctl.EvalctlError) as raised:
        evalctl.run("examples/freight", agent="noop", **bad)
    assert raised.value.code == "E_CASE_INVALID"


@pytest.mark.parametrize("name", sorted(set(evalctl.__all__) - {"Verdict"}))
def test_every_public_name_has_a_docstring_of_its_own(name):
    public = getattr(evalctl, name)
    assert vars(public).get("__doc__") if inspect.isclass(public) else public.__doc__
