"""No sandbox."""

from evalctl.sandbox.launch import Launcher, LaunchRequest, ProcessResult
from evalctl.sandbox.protocol import Access


class NoSandbox:
    """Runs a program with all the invoker's rights."""

    async def run(self, request: LaunchRequest, access: Access, launcher: Launcher) -> ProcessResult:
        return await launcher.launch(request)
