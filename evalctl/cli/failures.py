"""Whatever ends a verb, as the one error that its envelope holds."""

import os

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Interrupted, storage_failed

DEBUG_VARIABLE = "EVALCTL_DEBUG"


def as_error(fault: Exception | Interrupted) -> EvalctlError:
    if isinstance(fault, EvalctlError):
        return fault
    if isinstance(fault, OSError):
        return storage_failed(fault)
    if isinstance(fault, Interrupted):
        return _stopped(fault)
    if isinstance(fault.__cause__, Interrupted):  # Python wraps what is raised while it builds a class.
        return _stopped(fault.__cause__)
    if os.environ.get(DEBUG_VARIABLE, "") not in ("", "0"):
        import traceback

        traceback.print_exception(fault)
    hint = f"This is a fault in evalctl. Set {DEBUG_VARIABLE}=1 for the traceback, and report it."
    return EvalctlError(Code.INTERNAL, f"{type(fault).__name__}: {fault}", hint)


def _stopped(stop: Interrupted) -> EvalctlError:
    hint = "Finished trials are kept." if stop.resume_command else "Run the command again."
    error = EvalctlError(Code.INTERRUPTED, f"Stopped by {stop.exit.name}.", hint)
    return error.amend(exit_code=int(stop.exit), resume_command=stop.resume_command)
