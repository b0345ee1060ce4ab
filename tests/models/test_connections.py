"""What becomes of a run's HTTP connections, to a model's server and to an HTTP agent alike."""

import asyncio
import gzip
import json
import os
import queue
import socket
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evalctl.models import retry
from evalctl.models.connections import proxy_for
from evalctl.models.providers import openai_server
from tests.conversation.runs import ONLY_A, said, shop_run, why_not_started, why_skipped
from tests.support.fake_models.server import closed_port


def body(text):
    """A reply in the step protocol and in chat completions at once."""
    return json.dumps({"reply": text, "choices": [{"message": {"content": text}}]}).encode()


def ok(content, *headers):
    return b"\r\n".join([b"HTTP/1.1 200 OK", b"Content-Length: %d" % len(content), *headers, b"", content])


DONE = body("Done.")


def send(answer, *, hang_up=False):
    def act(handler):
        # The answer is held back until the hang-up, so that the client gets both at once.
        handler.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, hang_up)
        handler.wfile.write(answer)
        handler.close_connection = hang_up

    return act


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        content, script = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server.script
        if content in (b"", b"{}"):  # The free checks before a run.
            return send(ok(DONE))(self)
        self.server.heard.append((self.client_address[1], self.path))
        return (script.pop(0) if script else send(ok(DONE)))(self)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def serving(certificate=None):
    """A server that answers by its `script` while that lasts. `heard` has each request's port and path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.heard, server.handle_error = [], [], lambda *_: None
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A file with a key and a certificate for 127.0.0.1."""
    file = tmp_path_factory.mktemp("tls") / "loopback.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=loopback"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-", "-out", "-"]
    file.write_bytes(subprocess.run([*command.split(), *names], check=True, capture_output=True).stdout)
    return file


@pytest.fixture(params=["http", "https"])
def server(request, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serving(certificate if request.param == "https" else None) as running:
        yield running


@pytest.fixture(params=["model", "service"])
def run(request, cli, monkeypatch):
    """Runs the shop's three trials in turn, with the agent at a URL. Each is one request, tried once."""
    monkeypatch.setitem(retry.TRIES, "flaky", 1)

    def at(url, *flags):
        agent = ("openai:local", "--openai-base-url", url) if request.param == "model" else (url,)
        return cli(*shop_run(cli, *agent, "--jobs", 1, *flags))

    return at


def connections(server):
    return len({port for port, _ in server.heard})


def test_a_job_keeps_one_connection_however_an_answer_is_framed(cli, run, server):
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (
        len(DONE),
        DONE,
    )
    server.script = [
        send(b"HTTP/1.1 100 Continue\r\n\r\n" + chunked),
        send(ok(gzip.compress(DONE), b"Content-Encoding: gzip")),
    ]
    run(server.url)
    assert [said(cli, case) for case in ("cancel-a", "cancel-b", "shipped")] == [["Done."]] * 3
    assert connections(server) < len(server.heard) == 3


def test_a_kept_connection_that_the_server_closed_is_replaced(run, server):
    server.script = [send(ok(DONE), hang_up=True)] * 3
    assert (run(server.url).data["outcome"], connections(server)) == ("complete", 3)


@pytest.mark.parametrize("answer", [b"", ok(DONE)[:-1], b"SSH-2.0\r\n\r\n"], ids=["none", "cut", "not-http"])
def test_a_broken_answer_skips_its_trial_and_no_other(cli, run, server, answer):
    server.script = [send(answer, hang_up=True)]
    run(server.url)
    assert "broke off the" in why_skipped(cli)
    assert said(cli, "cancel-b") == ["Done."]


@pytest.mark.parametrize("server", ["https"], indirect=True)
def test_tls_that_breaks_after_the_handshake_skips_its_trial_and_no_other(cli, run, server):
    server.script = [lambda handler: os.write(handler.connection.fileno(), ok(DONE))]
    run(server.url)
    assert "broke off the" in why_skipped(cli)
    assert said(cli, "cancel-b") == ["Done."]


@pytest.mark.slow
@pytest.mark.parametrize("server", ["http"], indirect=True)
def test_an_answer_over_the_size_limit_skips_its_trial_and_no_other(cli, run, server):
    server.script = [send(ok(body("x" * 9 * 2**20)))]
    run(server.url)
    assert "answered with over" in why_skipped(cli)
    assert said(cli, "cancel-b") == ["Done."]


def test_a_call_that_times_out_is_made_again_and_its_late_answer_is_not_used(cli, server, monkeypatch):
    monkeypatch.setitem(openai_server._TIMEOUT, "read", 0.2)
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)
    monkeypatch.setitem(retry.TRIES, "flaky", 50)
    # It answers only once the client has hung up, or has sent its next request on the same connection.
    server.script = [lambda handler: (handler.rfile.peek(), send(ok(body("Late.")))(handler))]
    usage = cli(*shop_run(cli, "openai:local", "--openai-base-url", server.url, *ONLY_A)).data["usage"]
    assert said(cli) == ["Done."]
    assert usage["models"][0]["broken_off"] >= 1


def test_a_cancelled_call_is_hung_up_on_and_the_next_gets_its_own_answer(server):
    arrived, hung_up = threading.Event(), threading.Event()

    def wait_for_the_hang_up(handler):
        arrived.set()
        with suppress(OSError):
            handler.rfile.peek()
        hung_up.set()

    async def cancel_one_and_send_another():
        await client.send("chat/completions", b"kept alive")
        call = asyncio.ensure_future(client.send("chat/completions", b"cancelled"))
        await asyncio.to_thread(arrived.wait, 30)
        call.cancel()
        assert await asyncio.to_thread(hung_up.wait, 30)
        return (await client.send("chat/completions", b"next"))[1]

    server.script = [send(ok(DONE)), wait_for_the_hang_up, send(ok(b"its own"))]
    with closing(openai_server.OpenAIServer(server.url, "NO_KEY")) as client:
        client.load()
        assert asyncio.run(cancel_one_and_send_another()) == b"its own"


def test_a_call_after_close_gets_a_new_connection(server):
    async def send_twice():
        await client.send("chat/completions", b"first")
        client.close()
        return (await asyncio.wait_for(client.send("chat/completions", b"second"), 30))[1]

    with closing(openai_server.OpenAIServer(server.url, "NO_KEY")) as client:
        client.load()
        assert (asyncio.run(send_twice()), len(server.heard)) == (DONE, 2)


def test_a_call_that_is_cancelled_while_it_connects_is_never_sent(server, monkeypatch):
    connecting, cancelled, connect = queue.SimpleQueue(), threading.Event(), socket.create_connection

    def connect_late(*args, **options):
        connecting.put(threading.current_thread())
        cancelled.wait(30)
        return connect(*args, **options)

    async def cancel_one():
        call = asyncio.ensure_future(client.send("chat/completions", b"cancelled"))
        thread = await asyncio.to_thread(connecting.get, timeout=30)
        call.cancel()
        await asyncio.wait([call])
        return thread

    monkeypatch.setattr(socket, "create_connection", connect_late)
    client = openai_server.OpenAIServer(server.url, "NO_KEY")
    client.load()
    thread = asyncio.run(cancel_one())
    cancelled.set()
    thread.join(30)
    assert (thread.is_alive(), server.heard) == (False, [])


@pytest.mark.parametrize("server", ["https"], indirect=True)
@pytest.mark.parametrize("flaw", ["untrusted", "of another name"])
def test_nothing_is_sent_to_a_server_that_cannot_prove_who_it_is(cli, run, server, monkeypatch, flaw):
    if flaw == "untrusted":
        monkeypatch.delenv("SSL_CERT_FILE")
    url = server.url if flaw == "untrusted" else server.url.replace("127.0.0.1", "localhost")
    why = why_not_started(cli, run(url))
    assert ("certificate verify failed" in why, server.heard) == (True, [])
    assert ("SSL_CERT_FILE" in why, "Start the" in why) == (True, False)


@pytest.mark.parametrize("server", ["https"], indirect=True)
@pytest.mark.parametrize(
    ("agent", "variable"),
    [
        ("claude", "SSL_CERT_FILE"),
        ("claude --provider bedrock", "SSL_CERT_FILE"),
        ("bedrock:m", "AWS_CA_BUNDLE"),
    ],
)
def test_an_sdk_names_the_variable_that_makes_it_trust_a_certificate(
    cli, server, certificate, monkeypatch, agent, variable
):
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"):
        monkeypatch.setenv(name, server.url)
    for name in ("SSL_CERT_FILE", "AWS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setitem(retry.TRIES, "flaky", 1)
    words = shop_run(cli, *agent.split(), *ONLY_A)
    said = cli(*words).stdout
    assert ("The certificate of" in said, f"set {variable} to" in said, server.heard) == (True, True, [])
    monkeypatch.setenv(variable, str(certificate))
    cli(*words)
    assert len(server.heard) == 1


def test_a_proxy_is_asked_in_the_servers_place(cli, run, monkeypatch):
    # Loopback is exempt from proxies, but not under this short spelling.
    url = closed_port().replace("127.0.0.1", "127.1")
    with serving() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        run(url, *ONLY_A)
    assert (said(cli), [path.startswith(url) for _, path in proxy.heard]) == (["Done."], [True])


@pytest.mark.parametrize(
    ("exempt", "port", "is_direct"),
    [
        ("llm.test", 8000, True),
        ("llm.test:8000", 8000, True),
        ("llm.test:443", None, True),
        (".test:8000", 8000, True),
        ("llm.test:8001", 8000, False),
    ],
)
def test_no_proxy_may_name_a_host_or_one_port_of_it(monkeypatch, exempt, port, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", f"other.example, {exempt}")
    assert proxy_for("https", "llm.test", port) == (None if is_direct else "http://127.0.0.1:1")
