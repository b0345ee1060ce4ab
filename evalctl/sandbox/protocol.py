"""What a sandbox is, and what it is told of a program."""

from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError

if TYPE_CHECKING:  # `--sandbox` needs only the kinds.
    from evalctl.sandbox.launch import Launcher, LaunchRequest, ProcessResult

SandboxKind = Literal["none", "bubblewrap", "container", "docker", "podman"]
CONTAINER_KINDS = ("container", "docker", "podman")


class Access(Struct, frozen=True, kw_only=True):
    """What one program may reach besides the system. Paths are absolute, exist, and are the same inside."""

    writable: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    network: bool = False

    def __or__(self, other: "Access") -> "Access":
        return Access(
            writable=self.writable + other.writable,
            readable=self.readable + other.readable,
            network=self.network or other.network,
        )


class Sandbox(Protocol):
    """The only way to start a workspace's program: set-up, runner and scorers alike."""

    async def run(self, request: "LaunchRequest", access: Access, launcher: "Launcher") -> "ProcessResult":
        """Has `launcher` start the program inside. Raises `unavailable` rather than run it outside."""


def unavailable(kind: str, cause: str, hint: str) -> EvalctlError:
    message = f"The {kind} sandbox cannot start: {cause.rstrip('.')}."
    return EvalctlError(Code.SANDBOX_UNAVAILABLE, message, hint)
