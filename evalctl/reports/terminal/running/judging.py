"""The answers of `judge` and `calibrate` in a terminal."""

from pathlib import Path

from evalctl.contract.words import clip, count
from evalctl.payloads.running.judging import CalibrateData, JudgeData, JudgePlan, VerdictRow, WrittenSample
from evalctl.reports.terminal.running.summary import show_run
from evalctl.reports.terminal.screen import BAD, DOUBT, QUIET, STRONG, Cell, Screen, StyledText
from evalctl.reports.wording import judge_words as words
from evalctl.reports.wording.plan_words import judge_plan_line
from evalctl.runs.results import Results
from evalctl.scores.calibration import Agreement
from evalctl.scores.rates import percent
from evalctl.scores.usage import dollars

_TEXT_LENGTH = 220
_REGRADED = 'The criteria or the judge are not those of "{}", so the verdicts go into a new run, {}.'


def show_judge_plan(screen: Screen, plan: JudgePlan) -> None:
    if plan.regraded_from:
        screen.line(_REGRADED.format(plan.regraded_from, plan.run_id))
    screen.line(judge_plan_line(plan))


def show_judged(screen: Screen, judged: tuple[tuple[Results, Path | None], JudgeData]) -> None:
    ran, data = judged
    show_run(screen, ran)
    if data.flagged:
        screen.heading("Flagged by the judge")
    for row in data.flagged:
        _verdict(screen, row, (words.VERDICTS[row.verdict], BAD if row.gate else DOUBT))
    screen.line()
    if data.regraded_from:
        screen.line(_REGRADED.format(data.regraded_from, data.run_id))
    calls = count(sum(spend.calls for spend in data.spent.models), "call")
    screen.line(f"This command made {calls} to the judge. Cost: {dollars(data.spent.cost_usd)}.")


def show_sample(screen: Screen, written: WrittenSample) -> None:
    screen.line(
        f"Wrote {written.path}, with {written.rows:,} of the run's {count(written.population, 'row')}."
    )
    screen.line("In each row's label, write pass if the agent met the criterion, fail if not, or n/a.")


def show_calibration(screen: Screen, data: CalibrateData) -> None:
    facts = ["", *([f"judge {data.judge.spec}"] if data.judge else []), count(data.labels.used, "label")]
    screen.line((data.run_id, STRONG), (" · ".join(facts), QUIET))
    for each in data.criteria:
        agreed = f"the judge agrees with {each.agreed:,} of {count(each.labelled, 'label')}"
        screen.heading(each.id, f"{words.kind(each.gate)} · {agreed}")
        corrected = each.corrected
        rows: list[tuple[Cell, ...]] = [
            _agreement("true-positive rate", each.true_positive_rate, "pass"),
            _agreement("true-negative rate", each.true_negative_rate, "fail"),
            (
                "judge's pass rate",
                percent(each.judged_rate),
                "",
                (f"in {count(each.judged, 'trial')}", QUIET),
            ),
            (
                ("corrected pass rate", STRONG),
                (percent(corrected.rate if corrected else None), STRONG),
                words.span(corrected.interval if corrected else None),
            ),
        ]
        screen.table(rows, right=[1])
    screen.line()
    screen.line(("The ranges are 95% intervals.", QUIET))
    if data.disagreements:
        shown, total = len(data.disagreements), data.disagreement_count
        screen.heading("Disagreements", f"{shown:,} of {total:,}" if shown < total else "")
    for row in data.disagreements:
        said = (
            f"labelled {words.VERDICTS[row.label]} on line {row.line:,}, judged {words.VERDICTS[row.verdict]}"
        )
        _verdict(screen, row, (said, BAD if row.label == "fail" else DOUBT))


def _agreement(name: str, found: Agreement | None, label: str) -> tuple[Cell, ...]:
    if found is None:
        return name, percent(None), "", (f"no row is labelled {label}", QUIET)
    detail = f"{found.agreed:,} of the {found.labelled:,} labelled {label}"
    return name, percent(found.rate), words.span(found.interval), (detail, QUIET)


def _verdict(screen: Screen, row: VerdictRow, said: StyledText) -> None:
    screen.line(row.case, (f" trial {row.trial}  ", QUIET), f"{row.criterion}  ", said, indent=2)
    for text in filter(None, (row.reason, row.quote and f"“{row.quote}”")):
        screen.line((clip(text, _TEXT_LENGTH), QUIET), indent=4)
