"""The verb `doctor`."""

from msgspec import structs

from evalctl.cli import run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.param import flag


def _handle(
    invocation: Invocation, component: str | None = None, fast: bool = False, scheduler: str | None = None
) -> Answer:
    from evalctl.workflows.doctor.diagnosis import diagnose

    data = diagnose(component, fast, scheduler)
    action = data.recommended_action
    return Answer(
        data=data,
        commands=[Command(action.command, action.rationale)],
        drawn_by="listings:show_doctor",
    )


VERB = Verb(
    name="doctor",
    summary="Check this installation, the suites and the runs, and say what to do next.",
    params=(
        flag("--component", value="NAME", help="Check only this component."),
        flag("--fast", help="Read no suite, and only look for other tools on PATH."),
        structs.replace(run_flags.SCHEDULER, help="Check the Dask cluster of this scheduler too."),
    ),
    handle=_handle,
    data=("payloads.doctor:DoctorData",),
    codes=(Code.UNKNOWN_COMPONENT,),
    reported_codes=(
        Code.SPOOLCTL_INCOMPATIBLE,
        Code.DASK_UNAVAILABLE,
        Code.DASK_INCOMPATIBLE,
        Code.INFERCTL_UNAVAILABLE,
        Code.INFERCTL_INCOMPATIBLE,
        Code.SANDBOX_UNAVAILABLE,
        Code.UNSANDBOXED_RUNNER,
    ),
    mega_command="DIAGNOSE",
)
