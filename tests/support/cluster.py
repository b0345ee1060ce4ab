"""A real Dask scheduler and worker processes on loopback. No worker can open a test's files, bar `log/`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.cli import wait_until

_SUPPORT = Path(__file__).parent
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """Each worker has its name in $WORKER_NAME."""

    python_path = str(_SUPPORT / "cluster_site")

    def __init__(self, tmp_path_factory):
        self._home = tmp_path_factory.mktemp("cluster")
        self._env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self._home),
            "TMPDIR": str(self._home),
            "PYTHONPATH": self.python_path,
            "PYTHONDONTWRITEBYTECODE": "1",
            "WORKER_GUARD": str(_SUPPORT / "offline" / "sitecustomize.py"),
            "WORKER_HIDDEN": str(tmp_path_factory.getbasetemp()),
        }
        self.processes = {}
        file = self._home / "scheduler.json"
        self._start("scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", file)
        self._wait_for("scheduler", lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.flags = ("--queue", "dask", "--scheduler", self.address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def add(self, *names, threads=2, **env):
        for name in names:
            words = (self.address, "--no-nanny", "--nthreads", threads, "--name", name)
            self._start(name, "dask_worker", *words, WORKER_NAME=name, **env)
        for name in names:
            self._wait_for(name, lambda name=name: "Registered to" in self.log(name))
        return self

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()
        if "scheduler" in self.processes:
            wait_until(lambda: any(f"name: {name} " in line for line in self._lines("Remove worker")))

    def log(self, name):
        return (self._home / f"{name}.log").read_text()

    def scratch_folders(self):
        return list(self._home.glob("evalctl-scratch-*"))

    def _lines(self, words):
        return [line for line in self.log("scheduler").splitlines() if words in line]

    def _wait_for(self, name, condition):
        wait_until(lambda: condition() or self.processes[name].poll() is not None)
        assert condition(), self.log(name)

    def _start(self, name, module, *words, **env):
        with (self._home / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{module}", *map(str, words), *_LOOPBACK],
                cwd=self._home,
                env=self._env | env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
