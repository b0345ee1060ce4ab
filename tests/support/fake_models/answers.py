"""What a test tells the fake server to answer, in terms that fit every API."""

from dataclasses import dataclass, field


@dataclass
class Use:
    name: str
    arguments: object
    id: str | None = None


@dataclass
class Say:
    """`stop` is done, cut_off or refusal. `usage` is fresh, output, cache-read and cache-written tokens.

    `update` is what Claude says in a thinking block, which is empty unless the request asks to see it.
    """

    text: str | None = None
    calls: list[Use] = field(default_factory=list)
    thinking: str | None = None
    stop: str = "done"
    usage: tuple[int, int, int, int] = (1000, 100, 0, 0)
    update: str | None = None


@dataclass
class Fail:
    """An error in the API's own shape, or with `body` in that of some other server."""

    status: int
    message: str = "It went wrong."
    headers: dict = field(default_factory=dict)
    body: object = None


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


UPDATES_BETA = "thinking-display-updates-2026-08-18"


def thinking_blocks(say, shows_updates):
    """The text and the signature of each of Claude's. Where updates are shown, reasoning is not."""
    blocks = [(say.thinking, not shows_updates), (say.update, shows_updates)]
    return [(text, signature(text)) for text in (text if shown else "" for text, shown in blocks if text)]


def signature(thinking):
    return f"signed-{sum(thinking.encode())}-{len(thinking)}"
