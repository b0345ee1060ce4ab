"""Makes a Dask worker, and each Python that it starts, stand in for another machine."""

import os
import runpy
import sys

runpy.run_path(os.environ["WORKER_GUARD"])


def hide_projects(event, args):
    if event in ("open", "os.scandir", "os.listdir") and isinstance(args[0], str | bytes | os.PathLike):
        path = os.fsdecode(args[0])
        is_ours = path.startswith(os.environ["TMPDIR"]) or "/log/" in path
        if path.startswith(os.environ["WORKER_HIDDEN"]) and not is_ours:
            raise PermissionError(f"{path} is on another machine.")


sys.addaudithook(hide_projects)

if version := os.environ.get("WORKER_VERSION"):
    import evalctl.contract.version

    evalctl.contract.version.TOOL_VERSION = version
