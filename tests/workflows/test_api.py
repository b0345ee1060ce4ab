import asyncio
import inspect

import pytest

import evalctl
from evalctl.cli.run_flags import RUN_PARAMS
from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop


class Refuser:
    def __init__(self, session):
        pass

    async def reply(self, message):
        print("thinking")
        return "No."


def test_run_has_a_keyword_for_every_flag():
    keywords = set(inspect.signature(evalctl.run).parameters)
    assert keywords ^ {param.field for param in RUN_PARAMS} == {"k", "trials", "runs_dir", "detach"}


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


def test_a_reused_run_warns_and_an_id_is_looked_for_in_runs_dir(cli):
    set_up_shop(cli)
    shop = {"agent": "agent.py", "user": "scripted", "runs_dir": "elsewhere"}
    first = evalctl.run("shop", k=2, run_id="r", out="site", no_html=True, **shop)
    assert [file.name for file in (cli.cwd / "site").iterdir()] == ["results.json"]
    for again in ({"suite": "shop", "k": 2, "run_id": "r"}, {"resume": "r"}):
        with pytest.warns(UserWarning) as caught:
            assert evalctl.run(**again, **shop) == first
        assert str(caught[-1].message).startswith("W_RUN_REUSED: Nothing was run")

    for baseline in ("r", first, evalctl.baseline_snapshot(first)):
        results = evalctl.run("shop", baseline=baseline, fail_on_regression=True, **shop | {"agent": Refuser})
        assert (results.outcome, results.baseline.run_id) == ("gate_failed", "r")
    with pytest.raises(evalctl.EvalctlError, match='is of the domain suite "shop"'):
        evalctl.run("examples/code-review", baseline=first)


@pytest.mark.parametrize("agent", ["agent.py", "agent:Agent"])
def test_a_later_run_in_the_same_process_grades_the_code_as_it_is_then(cli, agent):
    set_up_shop(cli, "import mood\n" + good_agent("if not mood.HELPS: return 'No.'"))
    for helps, passed in ((True, 3), (False, 1)):
        cli.write("mood.py", f"HELPS = {helps}")
        assert evalctl.run("shop", agent=agent, user="scripted").scores.verdicts.passed == passed


def test_a_runner_may_be_given_as_a_list(cli):
    results = evalctl.run("examples/code-review", runner_argv=["echo", "a b"], acknowledge=True)
    assert (cli.cwd / "evals/runs" / results.run_id / "cases/cr-pass/output.txt").read_text() == "a b\n"


def test_load_suite_lists_the_cases_or_every_problem(cli):
    assert len(evalctl.load_suite("examples/freight").cases) == 50
    cli.write("bad/domain.yaml", SHOP.replace("tags:", "tagz:"))
    with pytest.raises(evalctl.EvalctlError, match='Did you mean "tags"') as raised:
        evalctl.load_suite("bad")
    assert (raised.value.code, len(raised.value.problems)) == ("E_SCHEMA_VIOLATION", 3)


@pytest.mark.parametrize(
    ("keyword", "values"),
    {
        "k": [0, 1.5, True],
        "fail_under": [0.9],
        "run_id": ["../up", 3],
        "jobs": [-1],
        "floors": [{"x": 0.9}, [("x", 90)]],
        "tasks": [[], [1]],
        "user": ["", 3],
        "queue": ["celery"],
        "baseline": [3],
        "runs_dir": ["a\0"],
        "agent_headers": [["A: b"]],
        "fail_on_fail": ["no"],
        "acknowledge": ["no"],
    }.items(),
)
def test_a_bad_keyword_is_named_in_the_typed_error_and_nothing_is_written(cli, keyword, values):
    for value in values:
        with pytest.raises(evalctl.EvalctlError) as raised:
            evalctl.run("examples/freight", agent="noop", **{keyword: value})
        assert (raised.value.code, raised.value.failure.flag) == ("E_CASE_INVALID", keyword)
    assert list(cli.cwd.iterdir()) == []


@pytest.mark.parametrize("agent", [False, ()])
def test_an_empty_agent_is_refused_and_does_not_choose_the_paid_default(cli, agent):
    with pytest.raises(evalctl.EvalctlError, match="is not an agent") as raised:
        evalctl.run("examples/freight", agent=agent)
    assert raised.value.code == "E_AGENT_UNAVAILABLE"


@pytest.mark.parametrize("name", sorted(set(evalctl.__all__) - {"Verdict"}))
def test_every_public_name_has_a_docstring_of_its_own(name):
    public = getattr(evalctl, name)
    assert vars(public).get("__doc__") if inspect.isclass(public) else public.__doc__
