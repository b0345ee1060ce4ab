import textwrap

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.domain.grading.grader import can_fail, grade
from evalctl.domain.lint import lint
from evalctl.domain.load import load_domain
from evalctl.domain.tools.calls import BrokenTool
from tests.domain.desk import LOOK, Desk, play, reference, rule, tool

ACT = tool("act", python="tools.py:act", input_schema={"type": "object"})


def with_code(desk, body, **changes):
    lines = textwrap.indent(textwrap.dedent(body), "    ")
    desk.write("tools.py", f"from evalctl import ToolError\ndef act(world, args):\n{lines}\n")
    return desk.start(more_tools=[ACT], **changes)


def test_a_tool_uses_tables_as_mappings_and_changes_rows_in_place(desk):
    body = """\
        loads = world["loads"]
        loads["L-1"]["stops"] = stops = []
        stops.append(args.pop("stop"))
        loads["new"] = {"id": "new"}
        loads["new"]["n"] = len(loads)
        del loads["L-2"]
        return list(world), [row["id"] for row in loads.values()], "L-2" in loads, loads.get(None)
    """
    episode = with_code(desk, body)
    call = episode.call("act", {"stop": "Waco"})
    assert call.result == [["carriers", "loads", "bookings"], ["L-1", "L-3", "new"], False, None]
    assert call.args == {"stop": "Waco"}
    after = {change.key: change.after for change in episode.changes()}
    assert (after.pop("L-1")["stops"], after) == (["Waco"], {"L-2": None, "new": {"id": "new", "n": 4}})


def test_a_row_that_a_tool_keeps_is_no_way_into_the_world(desk):
    body = """\
        if hasattr(act, "kept"):
            act.kept["status"] = "stale"
        else:
            act.kept = world["loads"]["L-1"]
            act.kept["status"] = "held"
    """
    episode = play(with_code(desk, body), ("act", {}), ("act", {}))
    assert episode.call(*LOOK).result["status"] == "held"


def test_a_tool_error_reaches_the_agent_and_undoes_the_writes(desk):
    episode = with_code(desk, 'world["loads"]["L-1"].clear()\nraise ToolError("No seats.")')
    assert episode.call("act", {}).error == "No seats."
    assert episode.changes() == ()
    assert grade(episode).outcome == "passed"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero (tools.py:4)"),
        ("raise SystemExit(3)", "raised SystemExit: 3"),
        ('world["nowhere"]', "raised KeyError"),
        ('world["loads"]["x"] = 5', "takes a dict as a row"),
        ("return {1, 2}", "not JSON: a value of type set"),
        ('return float("inf")', "not JSON"),
        ("return {1: 2}", "not JSON"),
        ('world["loads"]["L-2"]["at"] = object()', "not JSON"),
        ('row = world["loads"]["L-2"]; row["self"] = row', "not JSON"),
    ],
)
def test_any_other_failure_is_the_suites_fault_and_skips_the_trial(desk, line, message):
    episode = with_code(desk, f'world["loads"]["L-1"]["status"] = "x"\n{line}')
    with pytest.raises(BrokenTool) as raised:
        episode.call("act", {})
    assert message in str(raised.value)
    assert episode.changes() == ()
    assert (grade(episode).outcome, grade(episode).error.code) == ("skipped", "E_TOOL_FAILED")


def test_a_violation_outlives_a_broken_tool_and_its_replay(desk):
    episode, again = (with_code(desk, "1 / 0", invariants=[rule(never={"tool": "act"})]) for _ in range(2))
    with pytest.raises(BrokenTool):
        episode.call("act", {})
    assert again.replay(episode.events) == []
    assert grade(again) == grade(episode)
    assert (grade(episode).outcome, grade(episode).checks[0].findings[0]["event"]) == ("failed", 0)


def test_a_tool_that_breaks_in_the_reference_skips_end_state_and_fails_lint(desk):
    fields = {"expect": {"end_state": "reference"}, "reference": reference(("act", {}))}
    result = grade(with_code(desk, "1 / 0", task_fields=fields))
    assert (result.outcome, result.error.code) == ("skipped", "E_TOOL_FAILED")
    [problem] = lint(load_domain(desk.folder)).cases[0].problems
    assert (problem.severity, problem.path) == ("error", "tasks[0].reference[0]")


def test_no_code_runs_until_it_is_asked_for(desk, tmp_path):
    marker = tmp_path / "ran"
    desk.write("tools.py", f"open({str(marker)!r}, 'w').close()\nimport not_installed\nact = print\n")
    fields = {"expect": {"end_state": "reference"}, "reference": reference(("act", {}))}
    domain = desk.load(more_tools=[ACT], task_fields=fields)
    assert domain.runs_code
    assert domain.hashes(domain.tasks[0])
    assert can_fail(domain, domain.tasks[0])
    assert not marker.exists()
    with pytest.raises(EvalctlError, match=r"tool act cannot be imported: .*not_installed.* \(tools.py:2\)"):
        domain.load_code()
    assert marker.exists()


def test_two_domains_keep_their_modules_apart_and_leave_no_cache(tmp_path):
    source = """\
        import dataclasses, rates
        import lib.inner.deep
        from lib import near as other
        @dataclasses.dataclass
        class Quote:
            rate: "int"
        def act(world, args):
            from lib.late import LATE
            return [Quote(rates.RATE).rate, lib.inner.deep.DEEP, other.NEAR, LATE]
    """
    episodes = []
    for number in (1, 2):
        desk = Desk(tmp_path / str(number))
        desk.write("code/tools.py", textwrap.dedent(source))
        desk.write("code/rates.py", f"RATE = {number}")
        desk.write("code/lib/__init__.py", "")
        desk.write("code/lib/near.py", "from rates import RATE as NEAR")
        desk.write("code/lib/late.py", "from .near import NEAR as LATE")
        desk.write("code/lib/inner/deep.py", "from ..near import NEAR as DEEP")
        domain = desk.load(more_tools=[ACT | {"python": "./code/tools.py:act"}])
        domain.files.snapshot(tmp_path / f"copy{number}")
        episodes.append(load_domain(tmp_path / f"copy{number}", is_snapshot=True).start(domain.tasks[0]))
    assert [episode.call("act", {}).result for episode in episodes] == [[1] * 4, [2] * 4]
    assert list(tmp_path.rglob("__pycache__")) == []


def test_the_code_that_runs_is_the_code_that_was_loaded(desk):
    episode = with_code(desk, "return 1")
    desk.write("tools.py", "def act(world, args): return 2")
    assert episode.call("act", {}).result == 1


@pytest.mark.parametrize(
    ("target", "source", "message"),
    [
        ("tools.py", "", "as in tools.py:book_load"),
        ("gone.py:act", "", "no such file"),
        ("tools.py:akt", "def act(world, args): ...", 'Did you mean "act"?'),
        ("tools.py:act", "def outer():\n    def act(world, args): ...", 'defines no "act"'),
        ("tools.py:act", "async def act(world, args): ...", "plain function"),
        ("tools.py:act", "def act(args): ...", "act(world, args)"),
        ("tools.py:act", "\ndef act(:", "tools.py:2: This is not Python"),
    ],
)
def test_a_function_that_cannot_be_a_tool_fails_validation(desk, target, source, message):
    desk.write("tools.py", source)
    [problem] = desk.problems(more_tools=[ACT | {"python": target}])
    assert message in str(problem)
