"""Keeps credentials out of runs, envelopes and offered commands."""

import re
from collections.abc import Iterable
from functools import lru_cache

MASK = "***"
ENV_PREFIX = "env:"

SECRET_NAME = re.compile(r"auth|cookie|credential|key|passw|secret|sig|token|^code$", re.IGNORECASE)

_USER_INFO = re.compile(r"(?<=://)([^/?#\s]*)@")
_QUERY_ITEM = re.compile(r"(?<=[?&])([^=&#\s]+)=([^&#\s]+)")


def mask_url(text: str) -> str:
    """Hide a URL's password, a lone user name (often a token), and query values named like secrets."""
    text = _USER_INFO.sub(lambda m: f"{m[1].split(':')[0]}:{MASK}@" if ":" in m[1] else f"{MASK}@", text)
    return _QUERY_ITEM.sub(lambda m: f"{m[1]}={MASK}" if SECRET_NAME.search(m[1]) else m[0], text)


def url_secrets(url: str) -> list[str]:
    """What `mask_url` hides."""
    found = [user_info.split(":", 1)[-1] for user_info in _USER_INFO.findall(url)]
    return found + [value for name, value in _QUERY_ITEM.findall(url) if SECRET_NAME.search(name)]


def mask_header(header: str) -> str:
    """`Name: env:VARIABLE` is a reference and is kept. A literal value is hidden."""
    name, colon, value = header.partition(":")
    if not colon:
        return MASK
    return f"{name.strip()}: {value.strip() if value.strip().startswith(ENV_PREFIX) else MASK}"


def scrub(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = _spellings(secret).sub(MASK, text)
    return text


@lru_cache(maxsize=64)
def _spellings(secret: str) -> re.Pattern[str]:
    """A server that echoes a secret may escape any of its characters, as in JSON or in a URL."""
    return re.compile(
        "".join(
            re.escape(c)
            if c.isascii() and c.isalnum()
            else rf"(?:\\?{re.escape(c)}|(?i:\\u{ord(c):04x}|%{ord(c):02x}))"
            for c in secret
        )
    )
