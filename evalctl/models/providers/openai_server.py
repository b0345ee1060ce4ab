"""The connection to OpenAI, or to a server that is compatible with it."""

import os
from contextlib import closing
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from evalctl.contract.credentials import mask_url
from evalctl.models import wire
from evalctl.models.connections import ClientPool, basic_credentials, proxy_for, secrets_in, usable_key
from evalctl.models.failures import ChatError, refused, unreachable
from evalctl.models.providers.threaded_transport import ThreadedTransport

if TYPE_CHECKING:
    import httpx

DEFAULT_URL = "https://api.openai.com/v1"
KEY_VARIABLE = "OPENAI_API_KEY"

_PATHS = ("models", "chat/completions", "responses")
_MAX_BODY_BYTES = 16 * 2**20
_TIMEOUT = {"connect": wire.CONNECT_SECONDS, "read": wire.REPLY_SECONDS, "write": wire.REPLY_SECONDS}


def is_openai(base_url: str | None) -> bool:
    """Whether this is OpenAI's own API, and not just a server that is compatible with it."""
    return urlsplit(base_url or DEFAULT_URL).hostname == urlsplit(DEFAULT_URL).hostname


class OpenAIServer:
    """One server's address and connections. It is sent the key in `key_variable`, and never another."""

    def __init__(self, base_url: str, key_variable: str) -> None:
        self.base_url, self.key_variable = base_url, key_variable
        self.masked_url = mask_url(base_url)
        self.secrets = secrets_in(base_url)
        self._pool = ClientPool(self._new_transport, is_usable=lambda transport: not transport.is_closed)

    def load(self) -> None:
        import httpx

        variable = self.key_variable
        key = usable_key(os.environ.get(variable), variable)
        if key is None and is_openai(self.base_url):
            other = (
                ", or name a server of your own with --openai-base-url" if variable == KEY_VARIABLE else ""
            )
            raise ChatError("fatal", f"${variable} is not set", hint=f"Set {variable}{other}.")
        self.secrets += [key] if key else []
        headers = {"Content-Type": "application/json", "User-Agent": "evalctl"}
        if basic := basic_credentials(self.base_url):
            headers["Authorization"] = f"Basic {basic}"
        elif key:
            headers["Authorization"] = f"Bearer {key}"
        try:
            base = httpx.URL(self.base_url).copy_with(userinfo=b"")
            self._proxy = proxy_for(base.scheme, base.host, base.port)
            # All transports share one context, which costs 50 ms to build. False where no TLS is spoken.
            self._tls: Any = base.scheme == "https" and httpx.create_ssl_context()
            self._pool.add()
        except (httpx.InvalidURL, ValueError, OSError, ImportError) as error:
            hint = "Check the URL, and the environment's proxy and certificate settings."
            raise ChatError("fatal", f"{self.masked_url} cannot be used", str(error), hint=hint) from None
        root = base.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        self._urls = {path: base.copy_with(path=f"{root}/{path}") for path in _PATHS}
        self._headers = httpx.Request("GET", base, headers=headers).headers.raw  # With `Host`.

    async def send(self, path: str, body: bytes | None = None) -> tuple["httpx.Response", bytes]:
        """A POST, or with no body a GET."""
        import httpx

        # Straight to the transport: a client's cookies and redirects cost CPU, and are not wanted.
        # Given a stream, httpx takes the headers as they are, and does not work them out for each call.
        length = [] if body is None else [(b"Content-Length", b"%d" % len(body))]
        request = httpx.Request(
            "GET" if body is None else "POST",
            self._urls[path],
            headers=self._headers + length,
            stream=httpx.ByteStream(body or b""),
            extensions={"timeout": _TIMEOUT},
        )
        try:
            with self._pool.borrow() as transport:
                response, content = await transport.send(request)
        except (httpx.HTTPError, OSError) as error:  # After the handshake, httpx lets an SSLError through.
            never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
            raise unreachable(self.masked_url, error, broken_off=not never_sent) from None
        if not response.is_success:
            raise refused(self.masked_url, response.status_code, response.headers, content)
        return response, content

    def close(self) -> None:
        for transport in self._pool.made:
            transport.close()

    def _read(self, response: "httpx.Response") -> tuple["httpx.Response", bytes]:
        content = bytearray()
        # No compression is asked for, so a reply seldom needs the three layers that would undo it.
        chunks: Any = response.iter_bytes() if "content-encoding" in response.headers else response.stream
        with closing(response):
            for chunk in chunks:
                content += chunk
                if len(content) > _MAX_BODY_BYTES:
                    cause = f"{self.masked_url} answered with over {_MAX_BODY_BYTES >> 20} MiB"
                    raise ChatError("rejected", cause, broken_off=True)
        return response, bytes(content)

    def _new_transport(self) -> ThreadedTransport[tuple["httpx.Response", bytes]]:
        import httpx

        return ThreadedTransport(httpx.HTTPTransport(verify=self._tls, proxy=self._proxy), self._read)
