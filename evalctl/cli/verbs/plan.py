"""The verb `plan`."""

from typing import Any

from evalctl.cli import flags, run_flags
from evalctl.cli.code_groups import FINDING_CODES, INTEGRATION_CODES, OPENING_CODES
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.suites.options import RunOptions


def _handle(invocation: Invocation, detach: bool = False, **options: Any) -> Answer:
    from evalctl.workflows.offers import baseline_word
    from evalctl.workflows.running.plan import make_plan, next_step
    from evalctl.workflows.running.prepare import prepare

    prepared = prepare(RunOptions.from_values(options), will_run=False)
    plan, page = make_plan(prepared, invocation.paging)
    baseline = baseline_word(prepared.options, prepared.record)
    run = invocation.again(verb="run", baseline=baseline, limit=None, cursor=None)
    return Answer(
        data=plan,
        notices=plan.warnings,
        commands=[next_step(prepared, plan, run, detach=detach)],
        page=page,
        drawn_by="listings:show_plan",
    )


VERB = Verb(
    name="plan",
    summary="Show what `run` would do with the same flags. Nothing is written, and no code runs.",
    params=(*run_flags.RUN_PARAMS, *flags.PAGING),
    handle=_handle,
    data=("payloads.running.plan:PlanData",),
    codes=(
        *OPENING_CODES,
        *FINDING_CODES,
        *INTEGRATION_CODES,
        Code.DASK_UNAVAILABLE,
        Code.RUN_IN_FLIGHT,
        Code.AGENT_UNAVAILABLE,
        Code.RUN_CONFLICT,
        Code.JUDGED_NOT_GRADED,
        Code.FAIL_FAST_IDLE,
        Code.PLAN_BLOCKED,
    ),
    mega_command="PLAN",
)
