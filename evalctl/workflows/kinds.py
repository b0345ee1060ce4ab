"""The kinds of suite that there are, and the options of a run that follow from them."""

from importlib import import_module

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.suites.kind import Kind
from evalctl.suites.option import Option, declared
from evalctl.suites.options import RunOptions

# Each of these modules has a `KIND`.
_MODULES = (
    "evalctl.conversation.kind",
    "evalctl.workspace.kind",
)

KINDS: tuple[Kind, ...] = tuple(import_module(module).KIND for module in _MODULES)
KIND_OPTIONS = declared(*(kind.options for kind in KINDS))


def _with_every_queue(queue: Option) -> Option:
    offered = {name: sentence for kind in KINDS for name, sentence in kind.queues.items()}
    help = " ".join([queue.help, *offered.values()])
    return structs.replace(queue, choices=(*queue.choices, *offered), help=help)


# Every option of `run`, by field.
RUN_OPTIONS = KIND_OPTIONS | declared(RunOptions)
RUN_OPTIONS["queue"] = _with_every_queue(RUN_OPTIONS["queue"])


def kind_named(name: str) -> Kind:
    """`name` may come from a stored run."""
    for kind in KINDS:
        if kind.name == name:
            return kind
    raise EvalctlError(Code.RUN_CORRUPT, f'The run is of an unknown kind, "{name}".', "Upgrade evalctl.")


def fits(field: str, kind: Kind) -> bool:
    return field not in KIND_OPTIONS or field in declared(kind.options)


def require_fit(options: RunOptions, kind: Kind) -> None:
    """Refuse a queue or an option that belongs to another kind of suite."""
    given, here = options.values(), f"and this is a {kind.name} suite."
    for owner in KINDS:
        if options.queue in owner.queues and options.queue not in kind.queues:
            raise bad_value("--queue", f"{options.queue} is for {owner.name} suites, {here}", "Use dask.")
        for field, option in declared(owner.options).items():
            if field in given and not fits(field, kind):
                flag = option.label
                raise bad_value(flag, f"this is for {owner.name} suites, {here}", f"Remove {flag}.")
