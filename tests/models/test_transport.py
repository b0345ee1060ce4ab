"""The HTTP transport. Tests that take `transport` also run on that of httpx, which is the oracle."""

import asyncio
import gzip
import socket
import ssl
import struct
import subprocess
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from evalctl.models.transport import new_transport
from tests.support.fake_models.server import closed_port

HANG_UP, RESET, PAUSE = "hang up", "reset", "pause"


def ok(body, *headers):
    return b"\r\n".join([b"HTTP/1.1 200 OK", b"Content-Length: %d" % len(body), *headers, b"", body])


@pytest.fixture(params=["ours", "httpx"])
def transport(request):
    def theirs(tls, proxy, keepalive=5):
        limits = httpx.Limits(keepalive_expiry=keepalive)
        return httpx.AsyncHTTPTransport(verify=tls, proxy=proxy, limits=limits)

    return new_transport if request.param == "ours" else theirs


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A server's context for 127.0.0.1, and a client's that trusts it."""
    file = tmp_path_factory.mktemp("tls") / "loopback.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=loopback"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-", "-out", "-"]
    file.write_bytes(subprocess.run([*command.split(), *names], check=True, capture_output=True).stdout)
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    server.load_cert_chain(file)
    return server, ssl.create_default_context(cafile=file)


@pytest.fixture(params=["http", "https"])
def tls(request, certificate):
    return certificate if request.param == "https" else (None, False)


async def settle():
    """Loopback delivers at once, so a few turns let the other side catch up, however slow the machine."""
    for _ in range(10):
        await asyncio.sleep(0)


@asynccontextmanager
async def serving(scripts, tls=None):
    """Answers each request by the next script. Yields its URL, and each request with its client's port."""
    scripts, heard = iter(scripts), []

    async def serve(reader, writer):
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, OSError):
            while not writer.is_closing():
                request = await reader.readuntil(b"<end>")
                heard.append((writer.get_extra_info("peername")[1], request))
                for step in next(scripts):
                    await act(writer, step)
        writer.close()

    async def act(writer, step):
        if step == PAUSE:
            await settle()
        elif step == HANG_UP:
            writer.close()
        elif step == RESET:
            at_once = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
            writer.transport.abort()
        else:
            writer.write(step)

    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls, limit=2**23)
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}", heard
    finally:
        server.close()


async def post(client, url, content=b"", **options):
    try:
        return (await client.post(url, content=content + b"<end>", **options)).content
    except httpx.TransportError as error:
        return type(error)


def two_requests(transport, tls, script, *, keepalive=5, **options):
    """What a request gets from `script`, and whether the next, which must succeed, shares its connection."""

    async def exchange():
        client = httpx.AsyncClient(transport=transport(tls[1], None, keepalive=keepalive), timeout=60)
        async with serving([script, [ok(b"next")]], tls[0]) as (url, heard), client:
            first = await post(client, url, **options)
            for _ in range(2):  # For a pause in the script, and for what follows it.
                await settle()
            assert await post(client, url) == b"next"
        return first, heard[0][0] == heard[1][0]

    return asyncio.run(exchange())


CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
ANSWERS = {
    "whole": ([ok(b"hello")], b"hello", True),
    "in pieces": ([ok(b"hello")[:9], PAUSE, ok(b"hello")[9:-2], PAUSE, b"lo"], b"hello", True),
    "chunked": ([CHUNKED, b"2\r\nhe\r\n", PAUSE, b"3\r\nllo\r\n0\r\n\r\n"], b"hello", True),
    "compressed": ([ok(gzip.compress(b"hello"), b"Content-Encoding: gzip")], b"hello", True),
    "after 100": ([b"HTTP/1.1 100 Continue\r\n\r\n", PAUSE, ok(b"hello")], b"hello", True),
    "long headers": ([ok(b"", b"A: " + b"a" * 50_000)[:-4], PAUSE, b"\r\n\r\n"], b"", True),
    "the last": ([ok(b"hello", b"Connection: close")], b"hello", False),
    "ended by hanging up": ([b"HTTP/1.0 200 OK\r\n\r\nhello", HANG_UP], b"hello", False),
    "none": ([HANG_UP], httpx.RemoteProtocolError, False),
    "cut short": ([ok(b"hello")[:-1], HANG_UP], httpx.RemoteProtocolError, False),
    "reset": ([b"HTTP/1.0 200 OK\r\n\r\nhel", PAUSE, RESET], httpx.ReadError, False),
    "not HTTP": ([b"SSH-2.0\r\n\r\n"], httpx.RemoteProtocolError, False),
}


@pytest.mark.parametrize(("script", "got", "kept"), ANSWERS.values(), ids=ANSWERS)
def test_an_answer_is_whole_or_an_error_and_only_a_clean_connection_is_kept(
    transport, tls, script, got, kept
):
    assert two_requests(transport, tls, script) == (got, kept)


def test_an_answer_that_comes_too_late_reaches_no_other_request(transport, tls):
    timeout = httpx.Timeout(60, read=0.02)
    assert two_requests(transport, tls, [], timeout=timeout) == (httpx.ReadTimeout, False)


def test_a_connection_that_the_server_closed_is_replaced(tls):
    assert two_requests(new_transport, tls, [ok(b"hello"), HANG_UP]) == (b"hello", False)


def test_a_connection_that_was_idle_too_long_is_replaced(transport, tls):
    assert two_requests(transport, tls, [ok(b"hello")], keepalive=0) == (b"hello", False)


def test_what_nobody_asked_for_is_not_taken_for_the_next_answer(tls):
    assert two_requests(new_transport, tls, [ok(b"hello") + ok(b"stray")]) == (b"hello", False)
    assert two_requests(new_transport, tls, [ok(b"hello"), PAUSE, ok(b"stray")])[1] is False


def test_a_large_request_arrives_whole_with_its_query_and_host(transport, tls):
    async def exchange():
        client = httpx.AsyncClient(transport=transport(tls[1], None), timeout=60)
        async with serving([[ok(b"hello")]], tls[0]) as (url, heard), client:
            assert await post(client, f"{url}/a b?version=1", b"x" * 2**22) == b"hello"
        return url, *heard[0][1].split(b"\r\n\r\n")

    url, head, body = asyncio.run(exchange())
    assert head.startswith(f"POST /a%20b?version=1 HTTP/1.1\r\nHost: {url.split('/')[2]}\r\n".encode())
    assert body == b"x" * 2**22 + b"<end>"


@pytest.mark.parametrize("flaw", ["untrusted", "of another name", "not listening"])
def test_nothing_is_sent_to_a_server_that_cannot_prove_who_it_is(transport, certificate, flaw):
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if flaw == "untrusted" else certificate[1]

    async def exchange():
        client = httpx.AsyncClient(transport=transport(trust, None), timeout=60)
        async with serving([[ok(b"hello")]], certificate[0]) as (url, heard), client:
            urls = {"of another name": url.replace("127.0.0.1", "localhost"), "not listening": closed_port()}
            return await post(client, urls.get(flaw, url)), heard

    assert asyncio.run(exchange()) == (httpx.ConnectError, [])


def test_a_proxy_is_asked_in_the_servers_place():
    server = closed_port()

    async def exchange():
        async with (
            serving([[ok(b"hello")]]) as (proxy, heard),
            httpx.AsyncClient(transport=new_transport(False, proxy), timeout=60) as client,
        ):
            return await post(client, f"{server}/v1"), heard[0][1].partition(b" HTTP")[0].decode()

    assert asyncio.run(exchange()) == (b"hello", f"POST {server}/v1")
