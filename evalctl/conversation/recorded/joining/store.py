"""Sorts the pieces of conversations on disk, since an export may be far larger than memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.formats.spans.span import Span
from evalctl.conversation.recorded.joining.linking import continued, link_of
from evalctl.conversation.recorded.joining.span_tree import SpanTree, conversation_ids
from evalctl.conversation.recorded.steps import Malformed, Place
from evalctl.files.document import Keys

# A group is the pieces of one conversation. Its name is a letter for its kind, and then its id.
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -20000;
    CREATE TABLE pieces (number INTEGER PRIMARY KEY, content BLOB);
    CREATE TABLE spans (piece INTEGER PRIMARY KEY, trace BLOB, outline BLOB);
    CREATE TABLE members (piece INTEGER PRIMARY KEY, name BLOB, trace INTEGER);
    CREATE INDEX members_by_trace ON members (trace);
    CREATE TABLE links (start REAL, length INTEGER, trace INTEGER, link BLOB);
    CREATE TABLE linked (trace INTEGER PRIMARY KEY);
    CREATE TABLE siblings (name BLOB PRIMARY KEY);
"""
_NAMED, _TRACE, _MESSAGES = "c", "t", "m"


class LoneMessage(Struct, frozen=True):
    """A message that is a record by itself."""

    value: Any
    keys: Keys
    place: Place


class Group(Struct, frozen=True):
    """The pieces of one conversation. `has_sibling` says that one of its traces also holds another."""

    id: str
    pieces: list[Any]
    is_named: bool
    has_sibling: bool


class PieceStore:
    """Spans and lone messages, in a temporary database that goes when it is closed or the process ends."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add_span(self, span: Span) -> None:
        outline = pickle.dumps((span.id, span.parent, span.conversation))
        self._database.execute(
            "INSERT INTO spans VALUES (?, ?, ?)", (self._add(span), _name(_TRACE, span.trace), outline)
        )

    def add_message(self, message: LoneMessage, conversation: str) -> None:
        row = (self._add(message), _name(_MESSAGES, conversation))
        self._database.execute("INSERT INTO members VALUES (?, ?, NULL)", row)

    def is_empty(self) -> bool:
        return self._database.execute("SELECT 1 FROM pieces LIMIT 1").fetchone() is None

    def groups(self) -> Iterator[Group]:
        """In the order in which they were first met."""
        self._name_spans()
        self._link_traces()
        self._database.execute("CREATE INDEX members_by_name ON members (name, piece)")
        contents = "SELECT content FROM members JOIN pieces ON number = piece WHERE name = ? ORDER BY piece"
        for (name,) in self._database.execute("SELECT name FROM members GROUP BY name ORDER BY min(piece)"):
            pieces = [pickle.loads(content) for (content,) in self._database.execute(contents, (name,))]
            sibling = self._database.execute("SELECT 1 FROM siblings WHERE name = ?", (name,)).fetchone()
            text = name.decode("utf-8", "surrogatepass")
            yield Group(text[1:].rpartition("\0")[2], pieces, text[0] != _TRACE, sibling is not None)

    def _add(self, piece: Span | LoneMessage) -> int | None:
        return self._database.execute("INSERT INTO pieces VALUES (NULL, ?)", (pickle.dumps(piece),)).lastrowid

    def _name_spans(self) -> None:
        """A trace that names no conversation is known by the number of its first piece."""
        rows = self._database.execute("SELECT trace, piece, outline FROM spans ORDER BY trace, piece")
        for trace, members in groupby(rows, itemgetter(0)):
            outlines = {piece: pickle.loads(outline) for _, piece, outline in members}
            ids = conversation_ids(list(outlines.values()))
            number = None if any(ids) else min(outlines)
            named = [
                (piece, _name(_NAMED, id) if id else trace, number)
                for piece, id in zip(outlines, ids, strict=True)
            ]
            self._database.executemany("INSERT INTO members VALUES (?, ?, ?)", named)
            if len(distinct := {(_name(_NAMED, id),) for id in ids if id}) > 1:
                self._database.executemany("INSERT OR IGNORE INTO siblings VALUES (?)", distinct)
            if number is not None:
                self._note_links(number)

    def _note_links(self, trace: int) -> None:
        """A trace that cannot be read stays alone, and is refused when it is joined."""
        rows = self._database.execute(
            "SELECT content FROM members JOIN pieces ON number = piece WHERE trace = ?", (trace,)
        )
        with suppress(Malformed):
            read = SpanTree([pickle.loads(content) for (content,) in rows])
            calls = read.calls or filter(None, [read.summary()])
            links = [(call.span.start, len(call.history), trace, link_of(call)) for call in calls]
            self._database.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", links)

    def _link_traces(self) -> None:
        links = self._database.execute("SELECT trace, link FROM links ORDER BY start, length, trace")
        rename = "UPDATE members SET name = (SELECT name FROM members WHERE piece = ?) WHERE trace = ?"
        for trace, earlier in continued(self._database, links):
            if self._database.execute("INSERT OR IGNORE INTO linked VALUES (?)", (trace,)).rowcount:
                self._database.execute(rename, (earlier, trace))


def _name(kind: str, id: str | None) -> bytes:
    return f"{kind}{id}".encode("utf-8", "surrogatepass")
