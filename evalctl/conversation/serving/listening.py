"""Where the served world listens, by which names it may be reached, and who may reach it."""

import ipaddress
import re
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from msgspec import Struct

from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import bad_value
from evalctl.conversation.serving.options import ServingOptions

LOOPBACK = "127.0.0.1"

_ADDRESS = re.compile(
    r"(?:(?:\[(?P<six>[0-9a-fA-F:.]+)\]|(?P<name>[\w.-]+)):)?(?P<port>[0-9]{1,5})", re.ASCII
)
# What a container calls the machine that it runs on.
_CONTAINER_HOSTS = ("host.docker.internal", "host.containers.internal")


class Listening(Struct, frozen=True):
    """The address to bind, where port 0 is any free one, and the URL that leads to it from elsewhere."""

    host: str = LOOPBACK
    port: int = 0
    public_url: str | None = None

    @property
    def is_private(self) -> bool:
        """Whether only this machine can reach it."""
        return self.public_url is None and _is_loopback(self.host)

    @property
    def flags(self) -> tuple[tuple[str, str], ...]:
        """The flags that ask for it again."""
        host = "" if self.host == LOOPBACK else f"[{self.host}]:" if ":" in self.host else f"{self.host}:"
        serve = [("--serve", f"{host}{self.port}")] if self != Listening() else []
        return (*serve, *([("--public-url", self.public_url)] if self.public_url else []))

    def base_url(self, port: int) -> str:
        address = _ip(self.host)
        host = socket.gethostname() if address is not None and address.is_unspecified else self.host
        return self.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}"

    def allows_host(self, header: str) -> bool:
        """A page that rebinds its own name to this address sends that name, and never a bare IP address."""
        name = _hostname(f"//{header}")
        if self._is_own(name) or name == self.host.lower() or name in _CONTAINER_HOSTS:
            return True
        return not self.is_private and (_ip(name) is not None or name == socket.gethostname().lower())

    def allows_origin(self, header: str) -> bool:
        return self._is_own(_hostname(header))

    def _is_own(self, name: str) -> bool:
        return _is_loopback(name) or (self.public_url is not None and name == _hostname(self.public_url))


def listening_of(options: ServingOptions) -> Listening:
    if options.public_url is not None and options.serve is None:
        raise bad_value("--public-url", "a tunnel needs a fixed port to lead to.", "Add --serve PORT.")
    return (
        Listening()
        if options.serve is None
        else parse_listening(options.serve, options.public_url, "--serve")
    )


def parse_listening(address: str, public_url: str | None, flag: str) -> Listening:
    found = _ADDRESS.fullmatch(address)
    if found is None or int(found["port"]) >= 2**16:
        hint = "Write a port such as 8700, or a host and a port such as 0.0.0.0:8700."
        raise bad_value(flag, f'"{mask_url(address)}" is not an address.', hint)
    if public_url is not None and not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", public_url):
        hint = "Write it as https://HOST[/PATH], with no password and no query."
        raise bad_value("--public-url", f'"{mask_url(public_url)}" is not a base URL.', hint)
    host = found["six"] or found["name"] or LOOPBACK
    return Listening(host, int(found["port"]), public_url and public_url.rstrip("/"))


def _hostname(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or ((address := _ip(name)) is not None and address.is_loopback)
