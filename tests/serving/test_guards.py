"""Only the right trial's world changes, whoever calls and however."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.conversation.serving import app
from evalctl.conversation.serving.listening import Listening, parse_listening
from tests.serving.worlds import serving

CANCEL = "/orders/A1:cancel"
TUNNEL = Listening(public_url="https://world.example.test/base")


def begin_request(url, length):
    """A connection on which the headers of a cancellation have been sent and read, and none of its body."""
    parts = urlsplit(url)
    client = socket.create_connection((parts.hostname, parts.port))
    head = f"POST {parts.path}{CANCEL} HTTP/1.1\r\nHost: {parts.netloc}\r\nContent-Length: {length}\r\n"
    client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
    assert client.recv(1000).startswith(b"HTTP/1.1 100")
    return client


def test_64_trials_at_once_never_see_each_others_writes(served, http):
    trials = [served.open() for _ in range(64)]

    def work(number):
        url = trials[number][1]
        ids = [http.post(f"{url}/orders/order-{number}/notes").json()["id"] for _ in range(3)]
        return ids, http.post(url + CANCEL).status_code

    with ThreadPoolExecutor(64) as pool:
        assert list(pool.map(work, range(64))) == [(["notes-1", "notes-2", "notes-3"], 200)] * 64
    for number, (live, _) in enumerate(trials):
        assert {row["order"] for _, row in live.episode.world.table("notes").items()} == {f"order-{number}"}


def test_a_wrong_or_missing_token_reaches_nothing(served, http):
    live, url = served.open()
    for wrong in (url[:-1], f"{url}x", url.partition("/w/")[0], url.rpartition("/")[0] + "/"):
        assert http.post(wrong + CANCEL).status_code == 404
    assert (live.episode.events, served.server.addresses.tokenless) == ([], 1)


def test_a_late_call_changes_nothing_and_the_next_trial_to_end_counts_it(served, http):
    (first, url), (second, _) = served.open(), served.open()
    first.close()
    assert [http.post(url + CANCEL).status_code for _ in range(2)] == [410, 410]
    second.close()
    assert (first.episode.events, second.episode.events) == ([], [])
    assert [(note.kind, note.text[:7]) for note in second.notes] == [("late_calls", "2 calls")]


def test_a_request_that_began_in_one_trial_never_reaches_the_next_at_that_url(served):
    address, first, second = served.server.new_address(), served.trial(), served.trial()
    address.follow(first)
    with begin_request(address.url, 2) as client:
        first.close()
        address.follow(second)
        client.sendall(b"{}")
        assert client.recv(1000).startswith(b"HTTP/1.1 410")
    assert (first.episode.events, second.episode.events) == ([], [])


def test_a_client_that_hangs_holds_up_nobody_and_is_dropped_at_the_end(tmp_path, http):
    with serving(tmp_path) as served:
        live, url = served.open()
        client = begin_request(url, 100)
        assert http.get(f"{url}/orders/A1").status_code == 200
    with client:
        assert (client.recv(1000), live.episode.changes()) == (b"", ())
    with pytest.raises(ConnectionRefusedError):
        begin_request(url, 100)


def test_a_body_that_never_comes_is_given_up(served, monkeypatch):
    monkeypatch.setattr(app, "BODY_SECONDS", 0.01)
    live, url = served.open()
    with begin_request(url, 100) as client:
        assert (client.recv(1000)[:12], live.episode.events) == (b"HTTP/1.1 408", [])


def test_a_huge_body_changes_nothing_and_still_counts_as_an_attempt(served, http):
    live, url = served.open()
    assert http.post(url + CANCEL, content=iter([b" " * app.MAX_BODY_BYTES, b"{}"])).status_code == 413
    assert ([(call.tool, call.ok) for call in live.episode.events], live.episode.changes()) == (
        [("cancel_order", False)],
        (),
    )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "rebound.example.test"}, 421),
        ({"Host": "127.0.0.1.example.test"}, 421),
        ({"Host": "["}, 421),
        ({"Origin": "http://localhost:6274"}, 200),
        ({"Origin": "https://page.example.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(served, http, headers, status):
    live, url = served.open()
    assert http.post(url + CANCEL, headers=headers).status_code == status
    assert len(live.episode.events) == (status == 200)


def test_a_fixed_address_needs_no_token_on_loopback(served, http):
    address, live = served.server.fixed_address(), served.trial()
    address.follow(live)
    assert (urlsplit(address.url).path, http.post(address.url + CANCEL).status_code) == ("", 200)


def test_behind_a_tunnel_it_needs_one_and_goes_by_the_tunnels_name(tmp_path, http, monkeypatch):
    monkeypatch.setenv("EVALCTL_WORLD_TOKEN", "dummy-token-of-20-ch")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with serving(tmp_path, listening=Listening(port=port, public_url=TUNNEL.public_url)) as served:
        address = served.server.fixed_address()
        address.follow(served.trial())
        local, host = f"http://127.0.0.1:{port}", {"Host": "world.example.test"}
        assert address.url == "https://world.example.test/base/w/dummy-token-of-20-ch"
        assert http.post(local + CANCEL, headers=host).status_code == 404
        assert http.post(f"{local}/w/dummy-token-of-20-ch{CANCEL}", headers=host).status_code == 200


def test_a_short_token_and_a_port_in_use_are_typed_errors(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCTL_WORLD_TOKEN", "short")
    with serving(tmp_path, listening=TUNNEL) as served, pytest.raises(EvalctlError, match="16 to 200"):
        served.server.fixed_address()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listening = Listening(port=taken.getsockname()[1])
        with serving(tmp_path, listening=listening) as served, pytest.raises(EvalctlError, match="in use"):
            served.open()


@pytest.mark.parametrize(
    ("written", "host", "is_private"),
    [("8700", "127.0.0.1", True), ("[::1]:8700", "::1", True), ("0.0.0.0:8700", "0.0.0.0", False)],
)
def test_an_address_is_read_without_binding_it(written, host, is_private):
    listening = parse_listening(written, None, "--serve")
    assert (listening.host, listening.port, listening.is_private) == (host, 8700, is_private)


@pytest.mark.parametrize("written", ["", "host", "70000", "http://localhost:1", ":1"])
def test_a_bad_address_is_refused(written):
    with pytest.raises(EvalctlError, match="is not an address"):
        parse_listening(written, None, "--serve")
