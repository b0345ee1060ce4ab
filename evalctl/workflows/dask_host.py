"""The program that a Dask worker starts for a run. It opens the bundle as a resume opens a stored run."""

import os

import msgspec

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.scratch import ScratchDirectory, remove_abandoned_scratch
from evalctl.files.store import read_json
from evalctl.runs.cluster.host import TrialHost
from evalctl.runs.directory import RunDir
from evalctl.runs.exit_guard import guard_exit, real_exit
from evalctl.runs.suite import Suite
from evalctl.suites.options import RunOptions
from evalctl.workflows.dask_queue import OPTIONS_FILE, PROJECT
from evalctl.workflows.kinds import RUN_OPTIONS
from evalctl.workflows.running.prepare import open_snapshot


def open_bundle(run: RunDir) -> Suite:
    record = run.record
    if (project := run.path / PROJECT).is_dir():
        os.chdir(project)
    sent = {
        field: msgspec.convert(value, RUN_OPTIONS[field].type)
        for field, value in read_json(run.path / OPTIONS_FILE, dict[str, object]).items()
    }
    # The invoker has already accepted whatever needed that.
    options = RunOptions.from_values(sent | {"acknowledge": True, "queue": None})
    definition = open_snapshot(run)
    options = definition.inherit(options, record, will_run=True)
    suite = definition.confined(options).prepare(options, record.cases, record.execution.timeout_seconds)
    for role, who in record.participants.items():
        if (here := suite.participants[role]).identity != who.identity:
            raise EvalctlError(
                Code.DASK_INCOMPATIBLE,
                f"The {role} is {here.description} there, and the run's is {who.description}.",
                "Install the same code on every worker, or name it by a relative path inside the project, "
                "from where it travels.",
            )
    return suite.runnable


def main() -> None:
    guard_exit()
    remove_abandoned_scratch()
    scratch = ScratchDirectory()
    try:
        TrialHost(open_bundle, scratch.path).serve()
    finally:
        scratch.close()
    real_exit(0)  # An agent that timed out may have left a thread running for ever.


if __name__ == "__main__":
    main()
