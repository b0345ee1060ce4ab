"""What a Python agent and a Python caller share for a whole run."""

import os
from pathlib import Path
from typing import Any

from evalctl.conversation.agents.exchange import cannot_start
from evalctl.conversation.agents.python_frameworks import refuse_framework_agent
from evalctl.conversation.agents.python_source import PythonSource, code_files, digest, import_class
from evalctl.conversation.agents.python_workers import InstanceWorker, SharedLoop
from evalctl.conversation.trials.sides import Side
from evalctl.runs.record import Participant

SHAPES = {
    "agent": "An agent is a class whose __init__ takes a session, with a method reply(self, message).",
    "caller": "A caller is a class whose __init__ takes a session, with a method reply(self, message).",
}


class PythonSide(Side):
    """A side that a Python class plays. `make` is the class, if the API gave it and it needs no import."""

    def __init__(self, source: PythonSource, make: Any = None) -> None:
        self.participant = Participant(spec=source.spec, digest=digest(source))
        self._source, self._make = source, make
        self._loop, self._home = SharedLoop(), Path.cwd()

    def code_files(self) -> list[Path]:
        return code_files(self._source)

    def load(self) -> None:
        source = self._source
        try:
            self._make = self._make or import_class(source)
        finally:
            os.chdir(self._home)
        if source.role == "agent":
            refuse_framework_agent(source.spec, source.name, self._make)
        if not callable(self._make):
            raise cannot_start(
                source.spec, f'"{source.name}" is not a class.', SHAPES[source.role], source.role
            )

    async def close(self) -> None:
        self._loop.stop()

    def _new_worker(self) -> InstanceWorker:
        return InstanceWorker(self._make, self._loop, self._home, self._source.role)
