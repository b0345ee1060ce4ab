"""The connection to an HTTP agent, with its headers. A step is one POST, retried only if never accepted."""

import asyncio
import os
import random
import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.parse import unquote

import httpx
from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.credentials import ENV_PREFIX, MASK, SECRET_NAME, mask_url, scrub, url_secrets
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.words import clip
from evalctl.conversation.agents.exchange import SHORTEST_SECRET, cannot_start
from evalctl.conversation.trials.live import MAX_REPLY_BYTES, SideFailed
from evalctl.files.formats import json_reader
from evalctl.models.connections import ClientPool, proxy_for
from evalctl.models.failures import certificate_hint

_BACKOFF_SECONDS = (0.25, 0.5, 1.0, 2.0)
_MAX_RETRY_AFTER_SECONDS = 30
_CONNECT_SECONDS = 10
# A step cannot be sent twice, so it must not race a server that is closing an idle connection.
_KEEPALIVE_SECONDS = 1
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
HEADER_VALUE = re.compile(r"[\t\x20-\x7e]+")
_FLAG = "--agent-header"
FRAMING_HEADERS = ("content-length", "transfer-encoding")


class Header(Struct, frozen=True):
    """One `--agent-header 'Name: value'`, where the value may be `env:VARIABLE`."""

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
        if not HEADER_VALUE.fullmatch(value):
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
    if not HEADER_NAME.fullmatch(name) or not HEADER_VALUE.fullmatch(value) or value in (MASK, ENV_PREFIX):
        raise EvalctlError(
            Code.CASE_INVALID,
            f"{_FLAG} takes a name, a colon and a value, in printable ASCII.",
            f"Write {_FLAG} 'Authorization: env:TOKEN' to take the value from $TOKEN.",
            flag=_FLAG,
        )
    if name.lower() in FRAMING_HEADERS:
        raise bad_value(_FLAG, f"{name} depends on each request's body.", "Leave it out.")
    if ENV_PREFIX in value.split(" ", 1)[-1][:4] and not value.startswith(ENV_PREFIX):
        cause = f"in {name}, `{ENV_PREFIX}` must be the whole value, or it would be sent as it stands."
        raise bad_value(_FLAG, cause, "Put the whole value, such as `Bearer …`, in the variable.")
    return Header(name, value)


class Step(Struct, frozen=True, kw_only=True):
    """One request: a POST of `body`, or with none a GET. `headers` are added to the endpoint's own.

    `may_repeat` is asked before a request that was turned away is sent again.
    """

    url: httpx.URL
    body: bytes | None = None
    headers: dict[str, str] = {}
    may_repeat: Callable[[], bool] = lambda: True


class RawAnswer(Struct, frozen=True):
    """The body of a successful answer, with nothing masked yet."""

    text: str
    media_type: str


class _NotAccepted(Exception):
    """The error for a step that the service never took up, and that can therefore be sent again."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Endpoint:
    """The URL of an HTTP agent, with its connections and the secrets that no message may quote.

    `shown` is what messages call it, and `mask` hides more secrets in what they quote.
    """

    def __init__(
        self, url: str, headers: Sequence[Header], *, shown: str = "", mask: Callable[[str], str] = str
    ) -> None:
        self.shown, self._mask = shown or mask_url(url), mask
        self._url = _parse(url)
        self._given = headers
        self._headers = httpx.Headers({"Content-Type": "application/json"})
        self._secrets = [form for secret in url_secrets(url) for form in (secret, unquote(secret))]
        if self._url.userinfo:  # As it travels, in an Authorization header.
            self._secrets.append(b64encode(f"{self._url.username}:{self._url.password}".encode()).decode())
        self._literals: list[str] = []
        self._pool = ClientPool(self._new_client)
        self._tls: Any = False  # Until TLS is known to be spoken; building a context costs 50 ms.
        # Once one step has waited in vain, the others fail fast until the service answers again.
        self._down = False

    async def check(self, *, connect: bool = True) -> None:
        """Resolve the headers and, unless the service is yet to start, open a connection. Sends nothing."""
        resolved = [(header.name, header.resolve()) for header in self._given]
        self._headers.update(resolved)
        for header, (name, value) in zip(self._given, resolved, strict=True):
            private = header.variable is not None or SECRET_NAME.search(name)
            (self._secrets if private else self._literals).extend({value, value.split()[-1]})
        proxy = self._proxy()
        try:
            target = httpx.URL(proxy) if proxy else self._url
            self._load_certificates(target)
            if connect:
                await self._connect(target)
            self._pool.add()
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:  # The last three: a bad proxy.
            via = f" through the proxy {mask_url(proxy)}" if proxy else ""
            hint = (
                certificate_hint(error) or "Start the service, or correct the URL, and run the command again."
            )
            raise cannot_start(self.shown, f"Connecting{via} failed: {_cause(error)}.", hint) from None

    async def post(self, body: bytes) -> Any:
        """The JSON answer to one step."""
        return self._decode((await self.send(Step(url=self._url, body=body))).text)

    async def send(self, step: Step) -> RawAnswer:
        with self._pool.borrow() as client:
            return await self._send_until_accepted(client, step)

    async def close(self) -> None:
        for client in self._pool.made:
            await client.aclose()

    def failure(self, cause: str, quoted: str = "", *, service_down: bool = False) -> SideFailed:
        quoted = clip(scrub(self._mask(quoted), self._secrets + self._literals).strip(), 300)
        failure = SideFailed(Code.AGENT_FAILED, f"{self.shown} {cause}" + (f": {quoted}" if quoted else "."))
        failure.service_down = service_down
        return failure

    def _load_certificates(self, target: httpx.URL) -> None:
        if "https" in (target.scheme, self._url.scheme):
            try:
                self._tls = httpx.create_ssl_context()
            except OSError as error:
                cause = f"The trusted certificates cannot be read: {error.strerror}."
                raise cannot_start(self.shown, cause, "Check SSL_CERT_FILE and SSL_CERT_DIR.") from None

    async def _connect(self, target: httpx.URL) -> None:
        secure = target.scheme == "https"
        async with asyncio.timeout(_CONNECT_SECONDS):
            port = target.port or (443 if secure else 80)
            _, writer = await asyncio.open_connection(target.host, port, ssl=self._tls if secure else None)
        writer.close()

    async def _send_until_accepted(self, client: httpx.AsyncClient, step: Step) -> RawAnswer:
        waits = iter(_BACKOFF_SECONDS)
        while True:
            try:
                answer = await self._send_once(client, step)
            except _NotAccepted as refusal:
                if not step.may_repeat():
                    raise self.failure(str(refusal), service_down=True) from None
                wait = next(waits, None)
                if wait is None or (self._down and not refusal.retry_after):
                    self._down = True
                    raise self.failure(str(refusal), service_down=True) from None
                await asyncio.sleep(max(wait * random.uniform(0.5, 1), refusal.retry_after))
            else:
                self._down = False
                return answer

    async def _send_once(self, client: httpx.AsyncClient, step: Step) -> RawAnswer:
        content, method = bytearray(), "GET" if step.body is None else "POST"
        try:
            async with client.stream(method, step.url, content=step.body, headers=step.headers) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise self.failure(f"answered with over {MAX_REPLY_BYTES >> 20} MiB")
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise _NotAccepted("accepts no connection") from None
        except (httpx.HTTPError, OSError) as error:  # After the handshake, httpx lets an SSLError through.
            raise self.failure("broke off the step", str(error) or type(error).__name__) from None
        text = content.decode("utf-8-sig", "replace")
        if response.status_code in (429, 503):
            raise _NotAccepted(f"keeps answering HTTP {response.status_code}", _retry_after(response))
        if not response.is_success:
            status, quoted = response.status_code, response.headers.get("Location", text)
            raise self.failure(f"answered HTTP {status}", quoted, service_down=status in (502, 504))
        return RawAnswer(text, response.headers.get("Content-Type", "").partition(";")[0].strip().lower())

    def _decode(self, text: str) -> Any:
        # Masking can change a grade, so an answer keeps short values and those of ordinary headers.
        try:
            return json_reader.loads(scrub(text, (s for s in self._secrets if len(s) >= SHORTEST_SECRET)))
        except ValueError:
            raise self.failure("answered with something other than JSON", text) from None

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers=self._headers,
            # A client serves one session after another, so it must remember nothing of any.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
            verify=self._tls,
            proxy=self._proxy(),
            limits=httpx.Limits(keepalive_expiry=_KEEPALIVE_SECONDS),
            trust_env=False,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        )

    def _proxy(self) -> str | None:
        return proxy_for(self._url.scheme, self._url.host, self._url.port)


def _cause(error: Exception) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    return str(error) or ("timed out" if isinstance(error, TimeoutError) else "the connection was closed")


def _parse(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(url)
        if parsed.host and 0 < (parsed.port or 1) < 2**16 and not any(c.isspace() for c in url):
            return parsed
    # What broke the URL may be a character in its password, which then cannot be told from the rest.
    shown = mask_url(re.sub(r"(?s)(?<=://).*@", f"{MASK}@", url))
    hint = "Write it as http://HOST:PORT/PATH, with any password percent-encoded."
    raise bad_value("--agent", f'"{shown}" is not a valid URL.', hint)


def _retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return min(float(seconds), _MAX_RETRY_AFTER_SECONDS) if seconds.isascii() and seconds.isdigit() else 0
