"""The verb `calibrate`."""

from typing import TYPE_CHECKING

from evalctl.cli import flags
from evalctl.cli.code_groups import FINDING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.suites.option_values import whole_number

if TYPE_CHECKING:
    from evalctl.runs.directory import RunDir


def _handle(
    invocation: Invocation,
    run: str | None = None,
    run_dir: str | None = None,
    sample: int | None = None,
    labels: str | None = None,
    criterion: str | None = None,
    out: str | None = None,
) -> Answer:
    from evalctl.workflows.judging.calibrate import calibrate
    from evalctl.workflows.reading.results import run_with_trials

    source = run_with_trials(*flags.named_run(run, run_dir))
    if sample is not None and labels is None:
        return _sample(invocation, source, sample, criterion, out)
    if labels is None or sample is not None:
        hint = "--sample 100 writes a file to label, and --labels FILE reads it back."
        raise bad_value("--labels", "give this or --sample, and not both.", hint)
    if out is not None:
        raise bad_value("--out", "this is where --sample writes its file.", "Remove --out.")
    found = calibrate(source, labels, criterion, invocation.paging)
    return Answer(
        data=found.data,
        notices=found.notices,
        commands=found.commands,
        page=found.page,
        drawn_by="running.judging:show_calibration",
    )


def _sample(
    invocation: Invocation, run: "RunDir", size: int, criterion: str | None, out: str | None
) -> Answer:
    from evalctl.workflows.judging.sample import write_sample

    if invocation.paging.is_given:
        raise bad_value("--sample", "a sample is not paged.", "Remove --limit and --cursor.")
    written = write_sample(run, size, criterion, out)
    read_back = invocation.again(sample=None, out=None, labels=written.path)
    return Answer(
        data=written,
        commands=[Command(read_back, "Once the labels are filled in, compare the judge with them.")],
        drawn_by="running.judging:show_sample",
    )


VERB = Verb(
    name="calibrate",
    summary="Measure a run's judge against your own labels, and correct its pass rates. No model is called.",
    details=(
        "--sample writes a file to label, which holds no verdict and no grade. --labels reads it back, and "
        "gives each criterion's true-positive and true-negative rates, its corrected pass rate, and the "
        "disagreements."
    ),
    params=(
        flags.RUN,
        flags.RUN_DIR,
        flag(
            "--sample",
            value="N",
            parse=whole_number,
            help="Write this many rows to label, picked at random and shared evenly among the criteria.",
        ),
        flag("--out", "-o", value="FILE", help="The sample's .csv or .jsonl file (default RUN-labels.csv)."),
        flag("--labels", value="FILE", help="A CSV, JSON or JSON Lines file of labels: pass, fail or n/a."),
        flag("--criterion", value="ID", help="Only this criterion."),
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.running.judging:CalibrateData", "payloads.running.judging:WrittenSample"),
    data_with={"sample": "WrittenSample"},
    codes=(*FINDING_CODES, Code.RUN_IN_FLIGHT, Code.RUN_CONFLICT, Code.SCHEMA_VIOLATION, Code.LABELS_UNUSED),
    mutates=True,
)
