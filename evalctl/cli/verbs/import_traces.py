"""The verb `import traces`."""

from typing import Any

from msgspec import structs

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import GRADING_CODES
from evalctl.cli.outcome import progress_bar, run_answer, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import argument, flag
from evalctl.models.options import PriceOptions, ProviderOptions
from evalctl.scores.usage import Usage
from evalctl.suites.options import BaselineOptions, GateOptions, OutputOptions, RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

_FOR_THE_JUDGE = (
    flag("--dry-run", help="Show what the judge would be asked and its cost, and change nothing."),
    structs.replace(
        RUN_OPTIONS["max_cost"], help="Ask the judge no more once this command has cost this much."
    ),
    *run_flags.of(ProviderOptions, PriceOptions),
    run_flags.JOBS,
)


def _handle(
    invocation: Invocation,
    suite: str,
    files: tuple[str, ...],
    timezone: str | None = None,
    skip_unreadable: bool = False,
    **given: Any,
) -> Answer:
    from evalctl.payloads.imports import TracesData
    from evalctl.runs.record import TraceImport
    from evalctl.workflows.offers import baseline_word
    from evalctl.workflows.running.from_trials import traces

    for param in () if "judge" in given else _FOR_THE_JUDGE:
        if param.field in given:
            raise bad_value(
                param.label, "this is for a judge, and none is named.", "Add --judge, or remove it."
            )
    dry_run = given.pop("dry_run", False)
    origin = TraceImport(
        files=tuple(dict.fromkeys(files)), timezone=timezone, skip_unreadable=skip_unreadable
    )
    with traces.reading_traces(suite, origin, RunOptions.from_values(given)) as prepared:
        again = invocation.again(dry_run=None, baseline=baseline_word(prepared.options, prepared.record))
        if dry_run:
            return Answer(
                data=traces.plan_judging(prepared),
                notices=prepared.notices,
                commands=[Command(again, "Carry out this plan.")],
                drawn_by="running.judging:show_judge_plan",
            )
        if "judge" in given:
            reported, spent = traces.import_and_judge(prepared, progress_bar(invocation), again)
        else:
            reported, spent = traces.import_traces(prepared), Usage()
    answer = run_answer(reported, TracesData(**run_fields(reported), imported_from=origin.files, spent=spent))
    is_unfinished = "judge" in given and reported.results.verdicts_wanted and answer.exit is Exit.OK
    return structs.replace(answer, exit=Exit.TRANSIENT) if is_unfinished else answer


VERB = Verb(
    name="import traces",
    summary="Grade conversations that have no task by a domain's invariants, into a new run.",
    details=(
        "The world is what the recorded results show. A rule that needs more than that is undecided, and to "
        "a gate a conversation with such a rule has not passed. Without --judge, no model is called."
    ),
    params=(
        run_flags.REQUIRED_SUITE,
        argument(
            "FILE", field="files", required=True, repeats=True, help="Traces, chat logs or call reports."
        ),
        flags.TIMEZONE,
        flag("--skip-unreadable", help="Count a conversation that cannot be read as undecided, and go on."),
        *run_flags.of(GateOptions, BaselineOptions, without=("floors",)),
        structs.replace(
            RUN_OPTIONS["judge"],
            help="The model that decides the `judged` criteria: claude[:MODEL], openai:MODEL or bedrock:ID.",
        ),
        *_FOR_THE_JUDGE,
        structs.replace(run_flags.RUN_ID, help="Name the run. Repeating the command returns it."),
        *run_flags.of(OutputOptions),
        run_flags.ACKNOWLEDGE,
    ),
    handle=_handle,
    data=("payloads.imports:TracesData", "payloads.running.judging:JudgePlan"),
    data_with={"dry_run": "JudgePlan"},
    codes=(*GRADING_CODES, Code.JUDGED_NOT_GRADED, Code.JUDGE_UNAVAILABLE),
    reported_codes=(Code.UNDECIDED,),
    verdicts=(Exit.TRANSIENT, Exit.GATE),
    mutates=True,
    paid=True,
)
