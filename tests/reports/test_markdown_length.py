import pytest
from msgspec import structs

from evalctl.reports.markdown import render_markdown
from evalctl.runs.record import Participant
from evalctl.scores.aggregation import ErrorGroup, Example, SoftRule
from evalctl.scores.cases import Case, summarize_case
from evalctl.scores.comparison import Difference
from evalctl.scores.gates import Gate
from evalctl.scores.totals import TagScore
from evalctl.scores.trial import Check, Grade, Note
from evalctl.scores.usage import Spend, Usage
from evalctl.workflows.reading.results import load_results
from tests.support.stored_runs import flaky_shop


# Each grows when it is escaped.
@pytest.mark.slow
@pytest.mark.parametrize("character", ["x", "\u202e", "`", "\\|", "*"])
def test_the_worst_run_still_fits_a_pull_request_comment(cli, character):
    flaky_shop(cli, "--no-html")
    results = load_results("r")
    for length in (20, 50, 100, 150, 200, 1000):
        word, many = character * length, 26
        example, since = Example(word, 0, word), results.baseline
        notes = tuple(Note(about=side, kind="k", text=word, turn=1) for side in ("caller", "agent"))
        check = Check(scorer=word, ok=False, findings=({"why": word},))
        case = summarize_case(
            Case(id=word, critical=True), [Grade(outcome="failed", checks=(check,), notes=notes)]
        )
        worst = structs.replace(
            results,
            run_id=word,
            suite=structs.replace(results.suite, name=word),
            participants=dict.fromkeys(("agent", "caller"), Participant(spec=word)),
            provisional=True,
            cases=(case,) * many,
            gates=(Gate(name=word, ok=False, detail=word),) * many,
            tags=(TagScore(word, 1, 0, 0),) * many,
            soft_rules=(SoftRule(word, 1, 1, 1),) * many,
            failure_modes=(structs.replace(results.failure_modes[0], id=word, example=example),) * many,
            trial_errors=(ErrorGroup(code=word, trials=1, case_count=1, cases=(), example=example),) * many,
            usage=Usage((Spend(role="agent", model=word),) * many, None),
            baseline=structs.replace(
                since,
                run_id=word,
                cases=(structs.replace(since.cases[0], id=word),) * many,
                differences=tuple(
                    Difference(what, word, word) for what in ("agent", "caller", "prompts", "k")
                ),
            ),
        )
        text = render_markdown(worst)
        assert len(text) <= 65_536
        assert text.count("more, in the JSON report.") == 11
        assert text.endswith(f"`{results.report_hash}`\n")
