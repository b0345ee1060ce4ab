"""`calibrate --labels`: a run's verdicts, compared with a person's labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import Command, command_line
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.paging import Page, Paging
from evalctl.contract.words import count
from evalctl.payloads.running.judging import CalibrateData, CriterionCalibration, Disagreement, LabelCounts
from evalctl.reports.wording.trial_words import show_command
from evalctl.runs.directory import RunDir
from evalctl.runs.record import JUDGE
from evalctl.scores.calibration import Confusion, agreement, corrected_rate
from evalctl.workflows.judging.judge import verdict_row
from evalctl.workflows.judging.labels import Label, read_labels
from evalctl.workflows.judging.population import Labellable, population


class Calibration(Struct, frozen=True):
    """The answer of `calibrate --labels`, with what its invoker is told."""

    data: CalibrateData
    page: Page[Disagreement]
    notices: Sequence[Notice]
    commands: Sequence[Command]


def calibrate(run: RunDir, file: str, criterion: str | None, paging: Paging) -> Calibration:
    rows = population(run, criterion)
    read = read_labels(file, run.record, rows)
    given = [label for label in read.labels if criterion in (None, label.row.judgment.id)]
    labels = [label for label in given if label.row.judgment.is_decided]
    counts = LabelCounts(
        used=len(labels), blank=read.blank, unmatched=read.unmatched, unjudged=len(given) - len(labels)
    )
    unused = _unused(counts, run)
    if not labels:
        hint = " ".join(unused) or "Label some rows of that criterion."
        raise bad_value("--labels", f'{file} has no label to compare with a verdict of run "{run.id}".', hint)
    disagreements = _disagreements(labels)
    page = paging.page(disagreements, lambda row: row.id)
    data = CalibrateData(
        run_id=run.record.run_id,
        judge=run.record.participants.get(JUDGE),
        labels=counts,
        criteria=_by_criterion(rows, labels),
        disagreement_count=len(disagreements),
        disagreements=page.items,
    )
    commands = [
        Command(show_command(run.reference, row.case, row.trial, "--json"), "Read the first disagreement.")
        for row in page.items[:1]
    ]
    notices = [Notice(Code.LABELS_UNUSED, " ".join(unused), counts)] if unused else []
    return Calibration(data, page, notices, commands)


def _unused(counts: LabelCounts, run: RunDir) -> list[str]:
    """A sentence for each reason that rows were left out."""
    reasons = (
        (counts.blank, "with no label. Write pass, fail or n/a in each"),
        (counts.unmatched, "of a conversation or a criterion that this run lacks"),
        (counts.unjudged, f"with no verdict, which `{command_line('judge', run.reference)}` asks for"),
    )
    return [f"Left out: {count(number, 'row')} {why}." for number, why in reasons if number]


def _by_criterion(rows: Sequence[Labellable], labels: Sequence[Label]) -> tuple[CriterionCalibration, ...]:
    labelled, judged = defaultdict(list), defaultdict(list)
    for label in labels:
        labelled[label.row.judgment.id].append(label)
    for row in rows:
        if row.judgment.is_decided:
            judged[row.judgment.id].append(row)
    return tuple(_calibration(id, judged[id], labelled[id]) for id in sorted(labelled))


def _calibration(id: str, rows: Sequence[Labellable], labels: Sequence[Label]) -> CriterionCalibration:
    confusion: Confusion = Counter(
        (said, each.label) for each in labels if (said := each.row.judgment.decision)
    )
    cases = {row.case for row in rows if row.judgment.verdict != "not_applicable"}
    cases |= {each.row.case for each in labels if each.label != "not_applicable"}
    verdicts = Counter(filter(None, (row.judgment.decision for row in rows)))
    applicable = verdicts["pass"] + verdicts["fail"]
    return CriterionCalibration(
        id=id,
        gate=any(row.judgment.gate for row in rows),
        judged=len(rows),
        labelled=confusion.total(),
        agreed=sum(trials for (verdict, label), trials in confusion.items() if verdict == label),
        true_positive_rate=agreement(confusion, "pass"),
        true_negative_rate=agreement(confusion, "fail"),
        judged_rate=verdicts["pass"] / applicable if applicable else None,
        corrected=corrected_rate(verdicts, confusion, len(cases)),
    )


def _disagreements(labels: Sequence[Label]) -> list[Disagreement]:
    """A failure that the judge let through matters most."""
    found = (
        Disagreement(
            **structs.asdict(verdict_row(each.row.case, each.row.trial, each.row.judgment)),
            label=each.label,
            line=each.line,
        )
        for each in labels
        if each.label != each.row.judgment.verdict
    )
    return sorted(found, key=lambda row: (row.label != "fail", row.criterion, row.case, row.trial))
