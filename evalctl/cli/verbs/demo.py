"""The verb `demo`."""

from typing import Any

from evalctl.cli import run_flags
from evalctl.cli.code_groups import MODEL_WARNINGS
from evalctl.cli.outcome import progress_bar, run_fields
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.commands import Command
from evalctl.contract.errors import bad_value
from evalctl.contract.param import flag
from evalctl.conversation.options import ModelOptions
from evalctl.examples import EXAMPLES_ROOT
from evalctl.models.options import PriceOptions, ProviderOptions
from evalctl.suites.options import CostOptions, ExecutionOptions, RunOptions, SelectionOptions

_SUITE = str(EXAMPLES_ROOT / "freight")
_PROBE_BUDGET = 220
_LIVE_CALLER = "claude-haiku-5-5"
_LIVE_PARAMS = run_flags.of(
    ModelOptions,
    ProviderOptions,
    PriceOptions,
    CostOptions,
    SelectionOptions,
    ExecutionOptions,
    without=("openai_base_url", "openai_api", "user_base_url"),
)
_MAKE_IT_YOURS = Command(
    "evalctl init --example freight --json", "Copy the example, to read it and make it yours."
)


def _handle(invocation: Invocation, live: bool = False, **options: Any) -> Answer:
    if live:
        return _live(invocation, options)
    if given := next((param.label for param in _LIVE_PARAMS if param.field in options), None):
        hint = f"Add --live, which costs money, or remove {given}."
        raise bad_value(given, "this is for the live demo.", hint)
    return _offline(invocation)


def _offline(invocation: Invocation) -> Answer:
    from evalctl.payloads.running.demo import DemoData
    from evalctl.payloads.running.outcome import RunData
    from evalctl.workflows.probing.answer import report_probe
    from evalctl.workflows.probing.prepare import SearchChoices, prepare_probe
    from evalctl.workflows.probing.probe import run_probe
    from evalctl.workflows.running.run import run_suite

    bar = progress_bar(invocation)
    careful, naive = (
        run_suite(RunOptions(suite=_SUITE).updated(agent=f"scripted:{name}"), bar)
        for name in ("careful", "naive")
    )
    options = RunOptions(suite=_SUITE).updated(agent="scripted:hasty")
    prepared = prepare_probe(options, SearchChoices(budget=_PROBE_BUDGET), will_run=True)
    probed = report_probe(run_probe(prepared, bar), options)
    return Answer(
        data=DemoData(
            suite=careful.results.suite.name,
            runs=tuple(RunData(**run_fields(reported)) for reported in (careful, naive)),
            probe=probed.data,
        ),
        commands=[naive.commands[0], *probed.commands, _MAKE_IT_YOURS],
        drawn_by="running.demo:show_demo",
        drawn=(careful.results, naive.results, probed.data),
    )


def _live(invocation: Invocation, options: dict[str, Any]) -> Answer:
    from evalctl.payloads.running.demo import DemoData
    from evalctl.payloads.running.outcome import RunData
    from evalctl.workflows.running.run import run_suite

    options.setdefault("user_model", _LIVE_CALLER)
    reported = run_suite(RunOptions(suite=_SUITE).updated(**options), progress_bar(invocation))
    return Answer(
        data=DemoData(suite=reported.results.suite.name, runs=(RunData(**run_fields(reported)),)),
        notices=reported.notices,
        commands=[*reported.commands, _MAKE_IT_YOURS],
        exit=Exit.TRANSIENT if reported.results.outcome == "incomplete" else Exit.OK,
        drawn_by="running.summary:show_results",
        drawn=reported.results,
    )


VERB = Verb(
    name="demo",
    summary="Run two agents on the freight example and probe a third, offline. With --live, run Claude.",
    details=(
        "The demo exits 0 whatever it finds, since two of its agents are meant to fail. Only --live costs "
        "money: it prints its plan before the first call, and exits 4 if the run is incomplete."
    ),
    params=(
        flag("--live", help="Make Claude Opus the agent and Claude Haiku the caller."),
        *_LIVE_PARAMS,
    ),
    handle=_handle,
    data=("payloads.running.demo:DemoData",),
    codes=(
        Code.SCHEMA_VIOLATION,
        Code.AGENT_UNAVAILABLE,
        Code.CALLER_UNAVAILABLE,
        Code.AGENT_FAILED,
        Code.AGENT_TIMEOUT,
        Code.CALLER_FAILED,
        Code.PROVIDER_FAILED,
        Code.COST_CAP,
        Code.RUN_INCOMPLETE,
        Code.PARTIAL_RUN,
        Code.NO_TOOL_CALLS,
        *MODEL_WARNINGS,
    ),
    verdicts=(Exit.TRANSIENT,),
    mutates=True,
    paid=True,
)
