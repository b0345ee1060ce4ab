"""The verb `jobs prune`."""

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.commands import Command
from evalctl.contract.param import argument, flag


def _handle(invocation: Invocation, runs: tuple[str, ...] = (), yes: bool = False) -> Answer:
    from evalctl.workflows.reading.jobs import prune

    data = prune(runs, yes)
    found = data.candidates
    undone = not yes and (found.stale_reservations or found.orphaned_runs or found.named_runs)
    return Answer(
        data=data,
        commands=[Command(invocation.again(yes=True), "Remove them. This cannot be undone.")]
        if undone
        else [],
        drawn_by="listings:show_prune",
    )


VERB = Verb(
    name="jobs prune",
    summary="Clear dead reservations and runs that hold no trial, or delete the runs that you name.",
    details="Without --yes it only says what it would do. A run that holds a trial goes only if named.",
    params=(
        argument("RUN", field="runs", repeats=True, help="Runs to delete, finished or not."),
        flag("--yes", "--force", help="Really remove them."),
    ),
    handle=_handle,
    data=("payloads.running.state:PruneData",),
    codes=(Code.RUN_NOT_FOUND,),
    mutates=True,
)
