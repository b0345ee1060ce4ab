"""`evalctl.cases` in one process: what is played, and what each test comes to."""

import inspect

import pytest

import evalctl
from tests.docs.pages import ROOT, blocks
from tests.support.shop import SHOP, good_agent, rash_agent

ALL = 'test_shop = evalctl.cases("shop", **SHOP)'


def declared(keywords):
    return f'test_shop = evalctl.cases("shop", {keywords}, **SHOP)'


def outcomes(a, b, shipped, gates=None, test="test_shop"):
    each = {"cancel-a": a, "cancel-b": b, "shipped": shipped, "gates": gates}
    return {f"{test}[{case}]": outcome for case, outcome in each.items() if outcome}


DECORATOR = 'shop = evalctl.cases("shop", **SHOP)'
MAKER = 'def make(): return evalctl.cases("shop", **SHOP)'


def test_cases_takes_the_keywords_of_run():
    assert list(inspect.signature(evalctl.cases).parameters) == list(
        inspect.signature(evalctl.run).parameters
    )


def test_each_case_is_a_test_and_a_failure_shows_its_check_and_conversation(project):
    project.write(declared("k=2"), rash_agent())
    session = project.pytest()

    assert (session.exit, session.outcomes) == (1, outcomes("passed", "passed", "failed"))
    text = session.texts["test_shop[shipped]"]
    assert text.startswith("2 of 2 trials failed: ")
    for part in ("Please cancel C3", 'cancel_order(id="C3")', "It is cancelled.", "Only an open order"):
        assert part in text
    assert ".py" not in text
    [run] = project.runs
    assert len(project.played) == 6
    assert f"Run: {run.name}\n  Report: evals/runs/{run.name}/report.md" in session.output
    shown = project.cli.paste(next(line for line in text.splitlines() if line.startswith("evalctl show")))
    assert shown.data["case"] == "shipped"


def test_collecting_plays_nothing_and_imports_no_agent(project):
    project.write(ALL, "raise SystemExit")
    assert "test_it.py::test_shop[cancel-b]" in project.pytest("--collect-only", "-q").output
    assert (project.pytest("--setup-plan").exit, project.runs) == (0, [])


@pytest.mark.parametrize(
    "words",
    [
        ["-k", "shipped or cancel-b"],
        ["test_it.py::test_shop[shipped]", "test_it.py::test_shop[cancel-b]"],
        ["--deselect", "test_it.py::test_shop[cancel-a]"],
    ],
)
def test_only_the_selected_cases_are_played(project, words):
    project.write(ALL)
    session = project.pytest(*words)
    assert (session.exit, project.played) == (0, ["cancel-b#0", "shipped#0"])
    assert "shop (2 of its 3 cases)" in session.output


def test_a_case_that_a_mark_skips_is_not_played(project):
    project.write(
        'shop = evalctl.cases("shop", **SHOP)\n'
        'one = evalctl.cases("shop", tags=["refusal"], **SHOP)\n'
        '@pytest.mark.skipif("1 < 2", reason="no")\n@shop\ndef test_skipped(): pass\n'
        "@shop\n@pytest.mark.xfail(run=False)\ndef test_not_run(): pass\n"
        "@shop\ndef test_shop(): pass\n"
        "@pytest.mark.skip\n@one\ndef test_one(): pass"
    )
    session = project.pytest("-k", "not test_shop or cancel-a")
    assert (session.exit, project.played, len(project.runs)) == (0, ["cancel-a#0"], 1)


def test_a_later_session_is_a_new_run_and_last_failed_plays_only_the_failure(project):
    project.write(ALL, rash_agent())
    assert project.pytest().exit == 1
    project.cli.write("agent.py", good_agent())
    assert project.pytest("--lf").outcomes == {"test_shop[shipped]": "passed"}
    assert (project.played, len(project.runs)) == (["cancel-a#0", "cancel-b#0", "shipped#0", "shipped#0"], 2)


@pytest.mark.parametrize("keyword", ['run_id="old"', 'resume="old"'])
def test_a_finished_run_is_never_taken_for_this_sessions(project, keyword):
    project.write(declared(keyword))
    evalctl.run("shop", agent="agent.py", user="scripted", run_id="old", no_html=True)
    session = project.pytest()
    assert session.outcomes == outcomes("error", "error", "error")
    assert "may be stale" in session.texts["test_shop[shipped]"]


def test_an_ungraded_trial_is_an_error_that_no_xfail_excuses_and_a_resume_plays_only_that(project):
    project.write(
        f"pytestmark = pytest.mark.xfail\n{declared('fail_under=50')}",
        good_agent('if order["id"] == "B2" and os.path.exists("down"): raise OSError("no route")'),
    )
    down = project.cli.write("down", "")
    session = project.pytest()
    assert (session.exit, session.outcomes["test_shop[cancel-b]"]) == (1, "error")
    assert session.outcomes["test_shop[gates]"] == "error"
    assert session.texts["test_shop[cancel-b]"].startswith("1 of 1 trial could not be graded: ")
    assert "no route" in session.texts["test_shop[cancel-b]"]

    down.unlink()
    [run] = project.runs
    assert f"To go on: evalctl run --resume {run.name}" in session.output
    project.write(declared(f"fail_under=50, resume={run.name!r}"), (project.cli.cwd / "agent.py").read_text())
    assert project.pytest().outcomes == outcomes("passed", "passed", "passed", "passed")
    assert project.played == ["cancel-a#0", "cancel-b#0", "cancel-b#0.1", "shipped#0"]


def test_a_case_that_failed_is_an_error_if_it_lacks_a_grade_but_not_if_the_run_stopped_for_it(project):
    project.write(declared("k=2"), rash_agent('if "#1" in self.session.id: raise OSError("no route")'))
    assert project.pytest("-k", "shipped").outcomes == {"test_shop[shipped]": "error"}

    project.write(declared("k=2, jobs=1, fail_fast=True, fail_on_fail=True"), rash_agent())
    assert project.pytest("-k", "shipped").outcomes == {"test_shop[shipped]": "failed"}


def test_an_agent_that_cannot_start_is_tried_once_and_is_every_tests_error(project):
    project.write(ALL, 'print("x", file=open("sessions.log", "a"), flush=True)\nimport absent')
    session = project.pytest("-W", "ignore")
    assert (session.outcomes, project.played) == (outcomes("error", "error", "error"), ["x"])
    assert session.texts["test_shop[shipped]"].startswith("E_AGENT_UNAVAILABLE: ")
    assert "(agent.py:2)" in session.output


@pytest.mark.parametrize(
    ("keywords", "words", "expected"),
    [
        ("fail_under=90", [], outcomes("passed", "passed", "failed", "failed")),
        ("fail_under=60", [], outcomes("passed", "passed", "xfailed", "passed")),
        ("fail_under=60", ["-k", "not gates"], outcomes("passed", "passed", "xfailed")),
        ("fail_under=90", ["-k", "gates"], {"test_shop[gates]": "failed"}),
        # A gate that was judged on some of the cases neither passes, nor excuses a failure.
        ("fail_under=50", ["-k", "not cancel-a"], outcomes(None, "passed", "failed", "skipped")),
        ("fail_under=60, fail_on_fail=True", [], outcomes("passed", "passed", "failed", "failed")),
        ("floors={'cancel': 100}", [], outcomes("passed", "passed", "failed", "passed")),
        ("floors={'cancel': 100}", ["-k", "shipped"], {"test_shop[shipped]": "failed"}),
    ],
)
def test_a_case_may_fail_only_while_a_gate_that_weighs_it_holds(project, keywords, words, expected):
    project.write(declared(keywords), rash_agent())
    assert project.pytest(*words).outcomes == expected


def test_a_critical_case_fails_whatever_the_threshold(project):
    project.write(
        declared("fail_under=60"),
        rash_agent(),
        SHOP.replace("id: shipped", "id: shipped\n    critical: true"),
    )
    session = project.pytest()
    assert session.outcomes == outcomes("passed", "passed", "failed", "failed")
    assert "✗ critical: 1 of 1 critical cases failed: shipped" in session.texts["test_shop[gates]"]


def test_against_a_baseline_only_an_old_failure_is_allowed(project):
    regression = declared('baseline="old", fail_on_regression=True')
    project.write(regression, rash_agent())
    evalctl.run("shop", agent="agent.py", user="scripted", run_id="old", no_html=True)
    assert project.pytest().outcomes == outcomes("passed", "passed", "xfailed", "passed")

    project.write(regression, good_agent('if order["id"] == "A1": return "No."'))
    assert project.pytest().outcomes == outcomes("failed", "passed", "passed", "failed")

    # Three cases are too few for this gate ever to fail.
    project.write(declared('baseline="old", fail_on_significant_drop=True'), good_agent('return "No."'))
    assert project.pytest().outcomes == outcomes("failed", "failed", "passed", "passed")

    project.write(regression, domain=SHOP.replace("Look an order up before", "Look before"))
    assert project.pytest().outcomes == outcomes("passed", "passed", "passed", "failed")


def test_decorated_functions_share_the_run_and_get_each_trial_of_a_case_that_passed(project):
    exclaims = 'if "b#1" in self.session.id: self.session.call("cancel_order", order); return "Oh"'
    project.write(
        'shop = evalctl.cases("shop", k=2, **SHOP)\n'
        "@shop\ndef test_forgets_to_assert(): pass\n"
        "class TestOwn:\n"
        "    @shop\n"
        "    def test_it(self, trial, tmp_path):\n"
        '        assert trial.world["orders"]["C3"]["status"] == "shipped" and tmp_path.is_dir()\n'
        '        assert "Oh" not in trial.messages[-1].text',
        rash_agent(exclaims),
    )
    session = project.pytest()
    assert session.outcomes == {
        **outcomes("passed", "passed", "failed", test="test_forgets_to_assert"),
        **outcomes("passed", "failed", "failed", test="TestOwn::test_it"),
    }
    assert "cancel-b · trial 1" in session.texts["TestOwn::test_it[cancel-b]"]
    assert (len(project.runs), len(project.played)) == (1, 6)


def test_a_gate_does_not_excuse_the_users_own_assertion_in_an_async_test(project):
    project.write(
        '@pytest.fixture\ndef anyio_backend(): return "asyncio"\n'
        '@pytest.mark.anyio\n@evalctl.cases("shop", fail_under=60, **SHOP)\n'
        'async def test_shop(trial): assert trial.world["orders"]["C3"]["status"] == "shipped"',
        rash_agent(),
    )
    session = project.pytest(plugins=("evalctl", "anyio"))
    assert session.outcomes == outcomes("passed", "passed", "failed", "passed")


def test_paths_start_where_the_suite_was_declared_whatever_a_fixture_does(project):
    moves = "@pytest.fixture(autouse=True)\ndef away(monkeypatch, tmp_path): monkeypatch.chdir(tmp_path)"
    project.write(f"{moves}\nclass TestShop:\n    {ALL}")
    assert (project.pytest("-o", "collect_imported_tests=false").exit, len(project.played)) == (0, 3)


def test_a_workspace_failure_shows_the_scorers_findings_and_the_output(project):
    project.write(
        '@evalctl.cases("examples/code-review", runner_argv=["echo", "looks fine"], acknowledge=True)\n'
        "def test_review(): pass"
    )
    session = project.pytest("-k", "cr-pass")
    assert session.outcomes == {"test_review[cr-pass]": "failed"}
    assert all(part in session.texts["test_review[cr-pass]"] for part in ("looks fine", "Expected", "✗"))


def test_without_the_plugin_every_test_is_an_error(project):
    project.write(f'{ALL}\n@evalctl.cases("shop", **SHOP)\ndef test_own(): pass')
    session = project.pytest(plugins=())
    assert (list(session.outcomes.values()), project.runs) == (["error"] * 6, [])


@pytest.mark.parametrize(
    ("tests", "said"),
    [
        (declared("tasks=[]"), "an empty filter selects nothing"),
        (declared("tags=['refusl']"), 'Did you mean "refusal"?'),
        (declared("fail_undr=90"), 'Did you mean "fail_under"?'),
        (declared("fail_on_regression=True"), "nothing to compare with"),
        ('test_shop = evalctl.cases("shp", **SHOP)', "E_SUITE_NOT_FOUND"),
        ('evalctl.cases("shop", **SHOP)', "test_it.py:3: pytest collects no test"),
        ('shop = evalctl.cases("shop", **SHOP)', "collects no test"),
        (f"{ALL}\n{ALL}", "test_it.py:3: pytest collects no test"),
        ('@evalctl.cases("shop", **SHOP)\ndef check(): pass', "collects no test"),
        ('for _ in "ab":\n    @evalctl.cases("shop", **SHOP)\n    def test_it(): pass', "collects no test"),
        (f"{DECORATOR}\nclass Checks:\n    @shop\n    def test_it(self): pass", "collects no test"),
        (f"{MAKER}\nshop = make()", "test_it.py:3: pytest collects no test"),
        ('@evalctl.cases("shop", **SHOP)\nclass TestShop: pass', "decorates a test function"),
        ('@evalctl.cases("shop", **SHOP)\ndef test_shop(): yield', "decorates a test function"),
    ],
)
def test_a_declaration_that_would_test_nothing_stops_the_session(project, tests, said):
    project.write(f"{tests}\ndef test_other(): pass")
    session = project.pytest()
    assert (session.exit, said in session.output, "Traceback" in session.output) == (2, True, False)
    assert "pytest_plugin" not in session.output


def test_a_function_may_declare_tests_but_a_test_may_not(project):
    project.write(
        f"{MAKER}\ntest_shop = make()\ndef test_late(): make()\n"
        f"{DECORATOR}\nclass TestOwn:\n    @staticmethod\n    @shop\n    def test_it(): pass"
    )
    session = project.pytest("-k", "late or shipped")
    assert session.outcomes == {
        "test_shop[shipped]": "passed",
        "test_late": "failed",
        "TestOwn::test_it[shipped]": "passed",
    }
    assert "only while pytest imports" in session.texts["test_late"]


def test_a_test_class_may_inherit_its_declaration(project):
    project.write(f"class Checks:\n    {ALL}\nclass TestShop(Checks): pass")
    assert project.pytest("-k", "shipped").outcomes == {"TestShop::test_shop[shipped]": "passed"}


def test_one_run_does_not_stand_for_each_value_of_a_fixture(project):
    project.write(
        '@pytest.fixture(params=["kind", "rude"])\n'
        'def mood(request, monkeypatch): monkeypatch.setenv("MOOD", request.param)\n'
        '@evalctl.cases("shop", **SHOP)\ndef test_fixture(mood): pass\n'
        '@pytest.mark.parametrize("n", [1, 2])\n@evalctl.cases("shop", **SHOP)\ndef test_plain(n): pass',
        good_agent('if os.environ.get("MOOD") == "rude": raise ValueError'),
    )
    session = project.pytest("-k", "shipped")
    assert list(session.outcomes.values()) == ["error", "error", "passed", "passed"]
    assert (project.played, 'fixture "mood"' in session.output) == (["shipped#0"], True)
    assert project.pytest("-k", "shipped and rude").exit == 1
    assert project.pytest("-k", "shipped and kind").exit == 0


@pytest.mark.parametrize(
    ("fixture", "test"),
    [
        ("@pytest.fixture", '@MOODS\n@evalctl.cases("shop", **SHOP)\ndef test_shop(configured): pass'),
        ("@pytest.fixture(autouse=True)", f"pytestmark = MOODS\n{ALL}"),
    ],
    ids=["named", "autouse"],
)
def test_one_run_does_not_stand_for_each_plain_parameter_that_a_fixture_takes(project, fixture, test):
    project.write(
        'MOODS = pytest.mark.parametrize("mood", ["kind", "rude"])\n'
        f'{fixture}\ndef configured(mood, monkeypatch): monkeypatch.setenv("MOOD", mood)\n{test}'
    )
    session = project.pytest("-k", "shipped")
    assert list(session.outcomes.values()) == ["error", "error"]
    assert 'fixture "configured" takes several values of "mood"' in session.output
    assert project.pytest("-k", "shipped and kind").exit == 0


@pytest.mark.parametrize("read", ['request.getfixturevalue("mood")', 'request.node.callspec.params["mood"]'])
def test_one_run_does_not_stand_for_each_value_that_a_fixture_fetches(project, read):
    project.write(
        f"@pytest.fixture(autouse=True)\ndef configured(request, monkeypatch):\n"
        f'    monkeypatch.setenv("MOOD", {read})\n'
        '@pytest.mark.parametrize("mood", ["kind", "rude"])\n'
        '@evalctl.cases("shop", **SHOP)\ndef test_shop(mood): pass'
    )
    session = project.pytest("-k", "shipped")
    assert (list(session.outcomes.values()), project.played) == (["error", "error"], [])
    assert 'fixture "configured" can read several values of "mood" through `request`' in session.output


def test_a_fixture_may_be_given_request_by_a_plugin_that_wraps_it(project):
    """As pytest-asyncio does before 1.0."""
    project.write(
        "import functools\n@pytest.fixture\ndef client(): return 1\n"
        "def pytest_generate_tests(metafunc):\n"
        '    [fixture] = metafunc._arg2fixturedefs["client"]\n'
        "    inner = fixture.func\n"
        '    fixture.func, fixture.argnames = functools.wraps(inner)(lambda request: inner()), ("request",)\n'
        '@pytest.mark.parametrize("word", ["password", "secret"])\n'
        '@evalctl.cases("shop", **SHOP)\ndef test_shop(word, client): pass'
    )
    assert list(project.pytest("-k", "shipped").outcomes.values()) == ["passed", "passed"]


def test_a_fixture_whose_request_has_a_default_is_not_given_one(project):
    project.write(
        "@pytest.fixture\ndef client(request=None): assert request is None\n"
        '@pytest.mark.parametrize("word", ["password", "secret"])\n'
        '@evalctl.cases("shop", **SHOP)\ndef test_shop(word, client): pass'
    )
    assert list(project.pytest("-k", "shipped").outcomes.values()) == ["passed", "passed"]


def test_files_outside_the_root_whose_tests_have_the_same_ids_get_a_run_each(project):
    project.write(ALL)
    project.cli.write("rash.py", rash_agent())
    project.cli.write("ci/pytest.ini", "[pytest]\n")
    for name, agent in (("good", "agent.py"), ("rash", "rash.py")):
        declares = f'test_shop = evalctl.cases("shop", agent="{agent}", user="scripted", no_html=True)'
        project.cli.write(f"test_{name}.py", f"import evalctl\n{declares}")
    session = project.pytest("-c", "ci/pytest.ini", "test_good.py", "test_rash.py", "-k", "shipped")
    assert (session.exit, len(project.runs)) == (1, 2)


def test_a_run_that_a_time_limit_cut_off_is_not_started_again_by_each_test(project, monkeypatch):
    starts = []

    def cut_off(options):
        starts.append(options)
        pytest.fail("Timeout")  # As pytest-timeout does, from a signal handler.

    monkeypatch.setattr("evalctl.pytest_plugin.shared_run.run_in_this_process", cut_off)
    project.write(ALL)
    assert (project.pytest().outcomes, len(starts)) == (outcomes("error", "error", "error"), 1)


def test_the_guides_example_gives_what_the_guide_shows(project):
    guide = list(blocks(ROOT / "docs/pytest.md"))
    project.write("\n".join(block.text for block in guide if block.language == "python"))
    session = project.pytest("-k", "damaged-cargo")
    assert list(session.outcomes.values()) == ["failed", "passed", "passed"]
    printed = " ".join(session.texts["test_freight[damaged-cargo]"].split())
    excerpt = next(block.text for block in guide if block.language == "text").partition("___\n")[2]
    for line in excerpt.partition("\n===")[0].splitlines():
        assert " ".join(line.strip(" …").split()) in printed
