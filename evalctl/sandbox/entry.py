"""The first thing that runs inside a sandbox: a shell that sets the variables, and becomes the program.

bubblewrap and container engines exit with codes that a program could have chosen too. So the shell writes a
mark to stderr, which tells a sandbox that did not start from a program that did not, or that failed.
"""

import os
import shlex
from collections.abc import Mapping, Sequence

from msgspec import structs

from evalctl.sandbox.launch import Launcher, LaunchRequest, ProcessResult, RawStream

# The program's variables travel in this one. As arguments, `ps` would show their secrets. As the sandbox
# tool's own variables, LD_PRELOAD or DOCKER_HOST would act outside.
CARRIER = "EVALCTL_SANDBOX_EXPORTS"
_SCRIPT = f'eval "${CARRIER}"; unset {CARRIER}; printf %s "$0" >&2; exec "$@"'
# Room for the mark, and for what the sandbox tool says before it.
_PREAMBLE_BYTES = 2**13
_CAUSE_LENGTH = 600


class NeverEntered(Exception):
    """The sandbox ended before the shell in it ran. The message is what its tool said."""


def fresh_home() -> str:
    """The invoker's path, with none of its content: programs look there for what is mounted under it."""
    home = os.path.normpath(os.path.expanduser("~"))  # noqa: PTH111 (`Path.home` raises if there is none)
    return home if home.startswith("/") and home != "/" else "/home/sandbox"


def without_inherited(env: Mapping[str, str], *names: str) -> dict[str, str]:
    """Less those of `names` that merely repeat the invoker's, and so name places outside."""
    return {k: v for k, v in env.items() if k not in names or v != os.environ.get(k)}


async def enter(
    tool: Sequence[str], tool_env: Mapping[str, str], request: LaunchRequest, launcher: Launcher
) -> ProcessResult:
    """Runs the request by `tool`, a command that takes another as its last words."""
    mark = f"evalctl-sandbox-{os.urandom(6).hex()}"
    env = {"HOME": fresh_home(), "TMPDIR": "/tmp"} | without_inherited(request.env, "HOME", "TMPDIR")
    exports = (f"export {k}={shlex.quote(v)}" for k, v in env.items() if k.isascii() and k.isidentifier())
    wrapped = structs.replace(
        request,
        argv=(*tool, "/bin/sh", "-c", _SCRIPT, mark, *request.argv),
        cwd="/",
        env={**tool_env, CARRIER: "\n".join(exports)},
        keep_bytes=request.keep_bytes + _PREAMBLE_BYTES,
    )
    return _as_the_programs(await launcher.launch(wrapped), mark.encode(), request)


def _as_the_programs(result: ProcessResult, mark: bytes, request: LaunchRequest) -> ProcessResult:
    said, entered, stderr = result.stderr.content.partition(mark)
    if not entered and not result.timed_out and result.spawn_error is None:
        cause = " ".join(said.decode(errors="replace").split())[-_CAUSE_LENGTH:]
        raise NeverEntered(cause or f"it exited {result.exit_code}")
    # A shell that cannot become a program says so under its own name, which is the mark.
    if result.exit_code in (126, 127) and stderr.startswith(mark):
        cause = stderr.decode(errors="replace").rpartition(": ")[2].strip()
        refusal = f"{request.argv[0]}: {cause}, in the sandbox"
        return ProcessResult(exit_code=None, spawn_error=refusal, files=result.files)

    def kept(content: bytes, cut: bool) -> RawStream:
        return RawStream(content[: request.keep_bytes], cut or len(content) > request.keep_bytes)

    stdout = kept(result.stdout.content, result.stdout.cut)
    return structs.replace(result, stdout=stdout, stderr=kept(stderr, result.stderr.cut))
