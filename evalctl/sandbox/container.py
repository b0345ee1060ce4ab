"""The sandbox of a container, through the `docker` or `podman` command."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from evalctl.files.programs import find_program
from evalctl.runs.processes.watchdog import start_supervisor
from evalctl.sandbox.entry import CARRIER, NeverEntered, enter, fresh_home, without_inherited
from evalctl.sandbox.launch import Launcher, LaunchRequest, ProcessResult
from evalctl.sandbox.protocol import Access, unavailable

ENGINES = ("podman", "docker")
# fmt: off
_ISOLATION = (
    "--rm", "--interactive", "--pull", "never", "--read-only", "--cap-drop", "ALL", "--stop-timeout", "0",
    "--security-opt", "no-new-privileges", "--security-opt", "label=disable", "--log-driver", "none",
)
# fmt: on
# As the first process, a program would ignore its own signals, and be left everyone's orphans.
_FIRST_PROCESS = ("-c", '"$@"; exit $?', "sh")
# A container belongs to the engine, and outlives the command that started it. When evalctl is killed no line
# comes, and that command may still be making the container.
_REMOVE = 'read -r _ || { "$@"; sleep 2; }; exec "$@"'


def find_engine(kind: str) -> str | None:
    """The command for a kind of sandbox. `container` is either."""
    return next(filter(None, map(find_program, (kind,) if kind in ENGINES else ENGINES)), None)


class Container:
    """Runs each program in a new container of an image, which is all the system that it sees."""

    def __init__(self, kind: str, image: str) -> None:
        if not image:
            raise unavailable(kind, "it has no image", "Name one in suite.json, as sandbox.image.")
        if (engine := find_engine(kind)) is None:
            wanted = f"{kind} is not" if kind in ENGINES else "neither podman nor docker is"
            raise unavailable(kind, f"{wanted} on PATH", "Install it, or on Linux use --sandbox bubblewrap.")
        self._engine, self._name, self._image = engine, Path(engine).name, image

    async def run(self, request: LaunchRequest, access: Access, launcher: Launcher) -> ProcessResult:
        name = f"evalctl-{os.urandom(8).hex()}"
        tool = [self._engine, "run", "--name", name, *_ISOLATION, *self._user(), *_flags(request, access)]
        tool += ["--entrypoint", "/bin/sh", self._image, *_FIRST_PROCESS]
        inside = structs.replace(request, env=without_inherited(request.env, "PATH"))
        remover = start_supervisor(_REMOVE, "evalctl-remover", self._engine, "rm", "--force", name, cwd="/")
        try:
            return await enter(tool, os.environ, inside, launcher)
        except NeverEntered as cause:
            hint = f"Check that `{self._name} run --rm {self._image} /bin/sh -c :` works. No image is pulled."
            raise unavailable(self._name, str(cause), hint) from None
        finally:
            await asyncio.to_thread(remover.communicate, b"\n")

    def _user(self) -> list[str]:
        """The invoker, who owns the workspace and must be able to read and remove what is written there."""
        user = ["--user", f"{os.getuid()}:{os.getgid()}"]
        if self._name != "podman":
            return user
        return [*user, "--http-proxy=false", *(["--userns", "keep-id"] if os.getuid() else [])]


def _flags(request: LaunchRequest, access: Access) -> Iterator[str]:
    yield from ("--network", "host" if access.network else "none", "--workdir", request.cwd, "--env", CARRIER)
    for folder in dict.fromkeys(("/tmp", "/var/tmp", fresh_home())):
        yield from ("--tmpfs", f"{folder}:rw,exec,mode=1777")
    modes = dict.fromkeys(access.readable, ",readonly") | dict.fromkeys(access.writable, "")
    for path, mode in modes.items():
        quoted = path.replace('"', '""')  # The value is a line of CSV.
        yield from ("--mount", f'type=bind,"source={quoted}","target={quoted}"{mode}')
