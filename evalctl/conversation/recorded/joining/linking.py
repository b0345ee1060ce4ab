"""Finds the traces that make one conversation although they name none: one's history is the other's end."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct

from evalctl.conversation.recorded.entries import Answered, Called, Entry, Said, is_agents, is_callers
from evalctl.conversation.recorded.joining.model_call import ModelCall
from evalctl.files.hashing import canonical_json


class Link(Struct, frozen=True, array_like=True):
    """How one model call can be joined to others, as digests.

    It goes on from a call that `offers` one of those that it `seeks`, of which the surest is first.
    """

    seeks: list[bytes]
    offers: list[bytes]


def link_of(call: ModelCall) -> bytes:
    """A call's `Link`, packed. A failed call offers its history, which its retry seeks."""
    entries = call.history + call.reply
    exact, loose = _digests(entries)
    last = max((index for index, entry in enumerate(call.history) if is_agents(entry)), default=-1)
    seeks = [*reversed(exact[max(last, 0) : len(call.history)]), *loose[last : last + 1]]
    offers = exact[-1:] + (loose[-1:] if call.reply else [])
    if call.follows is not None:
        seeks = [_digest(b"response", call.follows)]
    if call.response_id is not None:
        offers.append(_digest(b"response", call.response_id))
    return msgspec.msgpack.encode(Link(seeks, offers))


def _digests(entries: Sequence[Entry]) -> tuple[list[bytes], list[bytes]]:
    """For each entry, one of all up to it, and one of it and the caller's lines alone.

    The second serves where an application drops old tool calls from its history.
    """
    exact, loose, so_far, heard = [], [], b"exact", b"loose"
    for entry in entries:
        content = _content(entry)
        exact.append(so_far := _digest(so_far, content))
        loose.append(_digest(heard, content))
        if is_callers(entry):
            heard = loose[-1]
    return exact, loose


def _content(entry: Entry) -> object:
    match entry:
        case Said():
            return [entry.role, *entry.text.split()]
        case Called():
            return [entry.id, entry.tool, entry.args]
        case Answered():
            return entry.text


def _digest(before: bytes, content: object) -> bytes:
    return hashlib.sha256(before + canonical_json(content)).digest()[:16]


def continued(database: sqlite3.Connection, links: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, int]]:
    """Each trace that goes on from another, with that one. `links` has each call's trace, in order of time.

    Many conversations open with the same words, so each end is taken once: by its own trace, or else by the
    next that fits. An end that is taken serves again only if there is no other like it, as for a side call.
    """
    database.executescript("""
        CREATE TABLE offers (digest BLOB, call INTEGER, trace INTEGER, is_taken INTEGER);
        CREATE INDEX offers_by_digest ON offers (digest, is_taken, call);
        CREATE INDEX offers_by_trace ON offers (trace, digest, call);
        CREATE INDEX offers_by_call ON offers (call);
    """)
    for call, (trace, packed) in enumerate(links):
        link = msgspec.msgpack.decode(packed, type=Link)
        if found := _offer(database, link.seeks, trace):
            database.execute("UPDATE offers SET is_taken = 1 WHERE call = ?", found[:1])
            if found[1] != trace:
                yield trace, found[1]
        database.executemany(
            "INSERT INTO offers VALUES (?, ?, ?, 0)", [(each, call, trace) for each in link.offers]
        )


def _offer(database: sqlite3.Connection, seeks: list[bytes], trace: int) -> tuple[int, int] | None:
    own = "SELECT call, trace FROM offers WHERE trace = ? AND digest = ? ORDER BY call DESC LIMIT 1"
    latest = "SELECT call, trace FROM offers WHERE digest = ? AND is_taken = ? ORDER BY call DESC LIMIT 2"
    for digest in seeks:
        if found := database.execute(own, (trace, digest)).fetchone():
            return found[0], found[1]
    for is_taken in (False, True):
        for digest in seeks:
            rows = database.execute(latest, (digest, is_taken)).fetchall()
            if rows and (not is_taken or (len(rows) == 1 and digest == seeks[-1])):
                return rows[0][0], rows[0][1]
    return None
