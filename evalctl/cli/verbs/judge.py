"""The verb `judge`."""

from typing import TYPE_CHECKING, Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import GRADING_CODES
from evalctl.cli.outcome import progress_bar, run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.param import flag
from evalctl.models.options import PriceOptions, ProviderOptions
from evalctl.suites.options import OutputOptions, RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

if TYPE_CHECKING:
    from evalctl.workflows.judging.prepare import PreparedJudging


def _handle(
    invocation: Invocation,
    run: str | None = None,
    run_dir: str | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Answer:
    from evalctl.workflows.judging.prepare import planned_judging, prepare_judging
    from evalctl.workflows.reading.results import run_with_trials

    source = run_with_trials(*flags.named_run(run, run_dir))
    gates = RunOptions(**{p.field: options.pop(p.field) for p in run_flags.GATES if p.field in options})
    prepared = prepare_judging(source, RunOptions.from_values(options), will_run=not dry_run, gates=gates)
    again = invocation.again(dry_run=None, cursor=None, baseline=prepared.gates.baseline)
    if not dry_run:
        return _judge(invocation, prepared, again)
    return Answer(
        data=planned_judging(prepared),
        notices=prepared.notices,
        commands=[Command(again, "Carry out this plan.")],
        drawn_by="running.judging:show_judge_plan",
    )


def _judge(invocation: Invocation, prepared: "PreparedJudging", again: str) -> Answer:
    from evalctl.payloads.running.judging import JudgeData
    from evalctl.workflows.judging.judge import flagged_verdicts, judge_run

    only_reads = invocation.paging.cursor is not None
    done = judge_run(prepared, progress_bar(invocation), again, only_reads=only_reads)
    reported, undecided = done.reported, done.reported.results.verdicts_wanted
    page = invocation.paging.page(flagged_verdicts(reported.run), lambda row: row.id)
    data = JudgeData(
        **run_fields(reported),
        regraded_from=prepared.regraded_from,
        spent=done.spent,
        undecided=undecided,
        flagged=page.items,
    )
    answer = run_answer(reported, data)
    return structs.replace(
        answer,
        page=page,
        pages_by={"baseline": prepared.gates.baseline},
        exit=Exit.TRANSIENT if undecided and answer.exit is Exit.OK else answer.exit,
        drawn_by="running.judging:show_judged",
        drawn=(answer.drawn, data),
    )


VERB = Verb(
    name="judge",
    summary="Have a model decide the `judged` criteria of a finished run. No agent is called.",
    details=(
        "Only the verdicts that the run lacks are asked for. If the suite's criteria have been edited, or "
        "the run has another judge, the run is first regraded into a new one. It exits 4 while a verdict "
        "is missing, and 6 if a gate fails, the run's or this call's. With --cursor, nothing is asked."
    ),
    params=(
        flags.RUN,
        flags.RUN_DIR,
        structs.replace(
            RUN_OPTIONS["judge"],
            names=("--judge", "--model", "-m"),
            help="claude[:MODEL], openai:MODEL or bedrock:ID (default: the run's judge, else claude).",
        ),
        flag("--dry-run", help="Show the plan and its cost, and change nothing."),
        structs.replace(
            RUN_OPTIONS["max_cost"], help="Ask for no more once this command has cost this much."
        ),
        *run_flags.of(ProviderOptions, PriceOptions),
        flags.MOVED_SUITE,
        structs.replace(RUN_OPTIONS["tasks"], help="Ask only about these cases, with commas between."),
        structs.replace(RUN_OPTIONS["tags"], help="Ask only about cases that have one of these tags."),
        *run_flags.GATES,
        run_flags.JOBS,
        *run_flags.of(OutputOptions),
        run_flags.ACKNOWLEDGE,
        *flags.PAGING,
    ),
    handle=_handle,
    data=("payloads.running.judging:JudgeData", "payloads.running.judging:JudgePlan"),
    data_with={"dry_run": "JudgePlan"},
    codes=(*GRADING_CODES, Code.JUDGE_UNAVAILABLE, Code.REPLAY_CASE_ABSENT),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    paid=True,
)
