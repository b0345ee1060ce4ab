"""`--agent-header 'Name: value'`, where the value may be `env:VARIABLE`."""

import os
import re

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.credentials import ENV_PREFIX, MASK
from evalctl.contract.errors import EvalctlError

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VALUE = re.compile(r"[\t\x20-\x7e]+")
_FLAG = "--agent-header"
_FRAMING = ("content-length", "transfer-encoding")


class Header(Struct, frozen=True):
    name: str
    value: str

    @property
    def variable(self) -> str | None:
        return self.value.removeprefix(ENV_PREFIX).strip() if self.value.startswith(ENV_PREFIX) else None

    def resolve(self) -> str:
        """The value to send. No message ever repeats it."""
        if self.variable is None:
            return self.value
        value = os.environ.get(self.variable, "").strip()
        if not _VALUE.fullmatch(value):
            cause = "holds a character that a header cannot" if value else "is not set"
            raise EvalctlError(
                Code.AGENT_UNAVAILABLE,
                f"The agent cannot start. Its header {self.name} comes from ${self.variable}, which {cause}.",
                f"Set {self.variable} to the header's whole value.",
                flag=_FLAG,
            )
        return value


def parse_header(text: str) -> Header:
    name, _, value = (part.strip() for part in text.partition(":"))
    if not _NAME.fullmatch(name) or not _VALUE.fullmatch(value) or value in (MASK, ENV_PREFIX):
        raise EvalctlError(
            Code.CASE_INVALID,
            f"{_FLAG} takes a name, a colon and a value, in printable ASCII.",
            f"Write {_FLAG} 'Authorization: env:TOKEN' to take the value from $TOKEN.",
            flag=_FLAG,
        )
    if name.lower() in _FRAMING:
        message = f"{_FLAG}: {name} depends on each request's body."
        raise EvalctlError(Code.CASE_INVALID, message, "Leave it out.", flag=_FLAG)
    if ENV_PREFIX in value.split(" ", 1)[-1][:4] and not value.startswith(ENV_PREFIX):
        raise EvalctlError(
            Code.CASE_INVALID,
            f"{_FLAG}: in {name}, `{ENV_PREFIX}` must be the whole value, or it would be sent as it stands.",
            "Put the whole value, such as `Bearer …`, in the variable.",
            flag=_FLAG,
        )
    return Header(name, value)
