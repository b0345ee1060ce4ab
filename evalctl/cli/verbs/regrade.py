"""The verb `regrade`."""

from typing import Any

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import GRADING_CODES
from evalctl.cli.outcome import run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.suites.options import OutputOptions, RunOptions


def _handle(
    invocation: Invocation, run: str | None = None, run_dir: str | None = None, **options: Any
) -> Answer:
    from evalctl.payloads.running.outcome import RegradeData
    from evalctl.workflows.reading.results import run_with_trials
    from evalctl.workflows.running.from_trials.regrade import regrade_run

    source = run_with_trials(*flags.named_run(run, run_dir))
    reported = regrade_run(source, RunOptions.from_values(options))
    return run_answer(reported, RegradeData(**run_fields(reported), regraded_from=source.record.run_id))


VERB = Verb(
    name="regrade",
    summary="Grade a run's stored trials by the suite as it is now, into a new run. No agent is called.",
    details="It refuses a case whose agent or caller would now be given something else.",
    params=(
        flags.RUN,
        flags.RUN_DIR,
        flags.MOVED_SUITE,
        *run_flags.FILTERS,
        *run_flags.GATES,
        run_flags.JOBS,
        run_flags.RUN_ID,
        *run_flags.of(OutputOptions),
        run_flags.SANDBOX,
        run_flags.ACKNOWLEDGE,
    ),
    handle=_handle,
    data=("payloads.running.outcome:RegradeData",),
    codes=(*GRADING_CODES, Code.SANDBOX_UNAVAILABLE, Code.REPLAY_CASE_ABSENT),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
)
