"""What a test tells the fake server to answer, in terms that fit every API."""

from dataclasses import dataclass, field


@dataclass
class Use:
    name: str
    arguments: object
    id: str | None = None


@dataclass
class Say:
    """`stop` is done, cut_off or refusal. `usage` is fresh, output, cache-read and cache-written tokens."""

    text: str | None = None
    calls: list[Use] = field(default_factory=list)
    thinking: str | None = None
    stop: str = "done"
    usage: tuple[int, int, int, int] = (1000, 100, 0, 0)


@dataclass
class Fail:
    status: int
    message: str = "It went wrong."
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A body that is sent as it is, with HTTP 200."""

    body: object


class HangUp:
    """The connection is closed with no answer."""


class Rejected(Exception):
    """What the real API answers with HTTP 400."""


def require(condition, message):
    if not condition:
        raise Rejected(message)


def signature(thinking):
    return f"signed-{sum(thinking.encode())}-{len(thinking)}"
