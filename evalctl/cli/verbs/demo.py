from evalctl.cli.drawing import drawn_by
from evalctl.cli.outcome import progress_bar, run_fields
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.commands import Command
from evalctl.examples import EXAMPLES_ROOT
from evalctl.workflows.options import RunOptions


def _handle(call: Call) -> Answer:
    from evalctl.payloads.outcome import DemoData, RunData
    from evalctl.workflows.run import run_suite

    bar, suite = progress_bar(call), str(EXAMPLES_ROOT / "freight")
    careful, naive = (
        run_suite(RunOptions(suite=suite, agent=f"scripted:{name}"), bar) for name in ("careful", "naive")
    )
    return Answer(
        data=DemoData(
            suite=careful.results.suite.name,
            runs=tuple(RunData(**run_fields(ran)) for ran in (careful, naive)),
        ),
        commands=[
            naive.commands[0],
            Command(
                "evalctl init --example freight --json", "Copy the example, to read it and make it yours."
            ),
        ],
        show=drawn_by("summary:show_demo", (careful.results, naive.results)),
    )


VERB = Verb(
    name="demo",
    summary="Run a careful and a naive agent on the freight example, offline.",
    details="The naive agent is meant to fail, so the demo exits 0 whatever the gates say.",
    handle=_handle,
    data=("payloads.outcome:DemoData",),
    mutates=True,
)
