"""The parts that every HTTP client here shares: addresses, keys, proxies and a pool of clients."""

import ipaddress
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar
from urllib.parse import unquote, urlsplit

from evalctl.contract.credentials import url_secrets
from evalctl.models.failures import ChatError

T = TypeVar("T")


def is_http_url(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isprintable() and " " not in url
        return is_plain and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    return False


def basic_credentials(url: str) -> str | None:
    parts = urlsplit(url)
    if not parts.username and not parts.password:
        return None
    return b64encode(f"{unquote(parts.username or '')}:{unquote(parts.password or '')}".encode()).decode()


def secrets_in(url: str) -> list[str]:
    """Each form in which a server could echo a URL's credentials."""
    forms = [form for secret in url_secrets(url) for form in (secret, unquote(secret))]
    return list(filter(None, [*forms, basic_credentials(url)]))


def usable_key(key: str | None, variable: str) -> str | None:
    """An HTTP client that is given a key which no header can hold quotes it in its error."""
    key = (key or "").strip()
    if key and not re.fullmatch(r"[\x20-\x7e]+", key):
        cause = f"${variable} holds a character that no key has"
        raise ChatError("fatal", cause, hint=f"Set {variable} again, to the key alone.")
    return key or None


def proxy_for(scheme: str, host: str, port: int | None) -> str | None:
    """The environment's proxy. Loopback is never reached through one."""
    from urllib.request import getproxies, proxy_bypass

    with suppress(ValueError):
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return None
    port = port or (443 if scheme == "https" else 80)
    # NO_PROXY may name the host, or one port of it.
    spellings = (host, f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    proxies = {} if any(map(proxy_bypass, spellings)) else getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


class ClientPool(Generic[T]):
    """A pool of HTTP clients, with one for each request in flight.

    A single client that hundreds of jobs share costs twenty times the CPU per request.
    """

    def __init__(self, make: Callable[[], T], is_usable: Callable[[T], bool] = lambda client: True) -> None:
        self.made: list[T] = []
        self._make, self._is_usable = make, is_usable
        self._idle: list[T] = []

    def add(self) -> None:
        """Make one more client. Called early, this finds a bad setting before any request does."""
        self.made.append(client := self._make())
        self._idle.append(client)

    @contextmanager
    def borrow(self) -> Iterator[T]:
        """A client can be closed while it is idle as well as in use, so it is checked as it is taken."""
        while self._idle and not self._is_usable(self._idle[-1]):
            self.made.remove(self._idle.pop())
        if not self._idle:
            self.add()
        client = self._idle.pop()
        try:
            yield client
        finally:
            self._idle.append(client)
