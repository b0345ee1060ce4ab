"""From the name of a sandbox to the sandbox, and the proof that it starts."""

import os
from collections.abc import Collection, Sequence

from evalctl.sandbox.launch import Launcher, LaunchRequest
from evalctl.sandbox.none import NoSandbox
from evalctl.sandbox.protocol import Access, Sandbox, unavailable

_PROBE_SECONDS = 60


def open_sandbox(kind: str, image: str = "", private: Collection[str] = ()) -> Sandbox:
    """`private` folders are those that no program may see. Raises if the sandbox's tool is missing."""
    if kind == "none":
        return NoSandbox()
    if kind == "bubblewrap":
        from evalctl.sandbox.bubblewrap import Bubblewrap

        return Bubblewrap(private)
    from evalctl.sandbox.container import Container

    return Container(kind, image)


async def probe(kind: str, sandbox: Sandbox, access: Access, launcher: Launcher) -> None:
    """Raises unless a program that does nothing can run in it."""
    request = LaunchRequest(
        argv=("/bin/sh", "-c", ":"),
        cwd="/",
        env={"PATH": os.environ.get("PATH", os.defpath)},
        stdin=None,
        timeout_seconds=_PROBE_SECONDS,
        keep_bytes=0,
    )
    if (ended := await sandbox.run(request, access, launcher)).exit_code != 0:
        cause = ended.spawn_error or ("it hangs" if ended.timed_out else f"a shell exited {ended.exit_code}")
        raise unavailable(kind, cause, "`evalctl doctor` says which sandboxes work here.")


async def hidden(paths: Sequence[str], sandbox: Sandbox, access: Access, launcher: Launcher) -> list[str]:
    """Those of these paths at which a program in the sandbox finds nothing."""
    request = LaunchRequest(
        argv=("/bin/sh", "-c", 'for path; do [ -e "$path" ] && printf y || printf n; done', "sh", *paths),
        cwd="/",
        env={"PATH": os.environ.get("PATH", os.defpath)},
        stdin=None,
        timeout_seconds=_PROBE_SECONDS,
        keep_bytes=len(paths),
    )
    answers = (await sandbox.run(request, access, launcher)).stdout.content.decode(errors="replace")
    return [path for path, answer in zip(paths, answers, strict=False) if answer == "n"]
