"""Whether the MCP SDK is installed, found out without the second that it takes to import."""

import re
from functools import cache

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError

_OLDEST = (2, 4)
_REQUIREMENT = "mcp>={}.{}".format(*_OLDEST)
INSTALL_HINT = f"Install evalctl's `mcp` extra, which is one package: python -m pip install '{_REQUIREMENT}'"


def error_if_no_sdk() -> EvalctlError | None:
    installed = installed_version()
    if installed is not None and tuple(map(int, re.findall(r"\d+", installed))) >= _OLDEST:
        return None
    found = "it is not installed" if installed is None else f"version {installed} is installed"
    return EvalctlError(Code.MCP_UNAVAILABLE, f"Serving MCP needs {_REQUIREMENT}, and {found}.", INSTALL_HINT)


@cache
def installed_version() -> str | None:
    from importlib import metadata

    try:
        return metadata.version("mcp")
    except metadata.PackageNotFoundError:
        return None
