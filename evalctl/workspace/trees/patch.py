"""`workspace.patch`: what a runner changed, in the form that `git apply` reads."""

import base64
import difflib
import hashlib
import os
import re
import zlib
from collections.abc import Iterator

from msgspec import Struct

from evalctl.files.regexes import TooSlow
from evalctl.workspace.runners.redaction import Redactor
from evalctl.workspace.trees.listing import TreeEntries, TreeEntry, content_of, differing

MAX_DIFFED_BYTES = 4 * 2**20
MAX_PATCH_BYTES = 16 * 2**20
_CONTEXT = 3
# Matching lines takes quadratic time at worst, so a longer changed stretch is replaced entirely.
MAX_MATCHED_LINES = 5000
_NO_BLOB = "0" * 40
# git refuses to write inside .git, and bytecode is noise.
_IGNORED = re.compile(r"(?:^|/)(?:\.git|__pycache__)(?:/|$)", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[!#-\[\]-~]+")
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")

# Edits as difflib's opcodes: a tag, a range of the old lines and a range of the new.
_Hunk = list[tuple[str, int, int, int, int]]


class _FileVersion(Struct, frozen=True):
    """One side of a file's patch: its git mode and its redacted content."""

    mode: str
    content: bytes


def make_patch(
    before: TreeEntries, old_root: str, after: TreeEntries, new_root: str, redactor: Redactor
) -> bytes:
    """Both sides are redacted before they are compared, so a secret of several lines is caught too."""
    omitted, patch = [], bytearray()
    for path, was, now in differing(before, after):
        was, now = (entry if entry and entry.kind in ("file", "symlink") else None for entry in (was, now))
        if not (was or now) or _IGNORED.search(path):
            continue
        name = redactor.text(path)
        size = max(entry.size or 0 for entry in (was, now) if entry)
        if size > min(MAX_DIFFED_BYTES, MAX_PATCH_BYTES - len(patch)):
            omitted.append(f"# Too large for this patch: {_quoted(name)}\n".encode())
            continue
        try:
            old, new = _file_version(was, old_root, redactor), _file_version(now, new_root, redactor)
            patch += _file_patch(name, old, new)
        except OSError:  # A daemon that the runner left can still remove files, which must not stop the run.
            omitted.append(f"# Could not be read: {_quoted(name)}\n".encode())
        except TooSlow:
            omitted.append(f"# Could not be redacted: {_quoted(name)}\n".encode())
    return b"".join(omitted) + patch


def _file_version(entry: TreeEntry | None, root: str, redactor: Redactor) -> _FileVersion | None:
    if entry is None:
        return None
    if entry.target is not None:
        return _FileVersion("120000", redactor.content(os.fsencode(entry.target)))
    content = redactor.content(content_of(f"{root}/{entry.path}"))
    return _FileVersion("100755" if entry.executable else "100644", content)


def _file_patch(path: str, old: _FileVersion | None, new: _FileVersion | None) -> bytes:
    if old == new:
        return b""
    if old and new and old.mode[:2] != new.mode[:2]:  # git cannot turn a file into a link in one step.
        return _file_patch(path, old, None) + _file_patch(path, None, new)
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = [f"diff --git {a} {b}", *_mode_lines(old, new)]
    was, now = (side.content if side else b"" for side in (old, new))
    body = b""
    if was != now and (b"\0" in was or b"\0" in now):
        header += [f"index {_blob(old)}..{_blob(new)}", "GIT binary patch", f"literal {len(now)}"]
        body = b"".join(_base85_lines(zlib.compress(now))) + b"\n"
    elif was != now:
        header += [f"--- {a if old else '/dev/null'}", f"+++ {b if new else '/dev/null'}"]
        body = b"".join(_hunks(_LINE.findall(was), _LINE.findall(now)))
    return "".join(f"{line}\n" for line in header).encode() + body


def _mode_lines(old: _FileVersion | None, new: _FileVersion | None) -> list[str]:
    if old and new:
        return [] if old.mode == new.mode else [f"old mode {old.mode}", f"new mode {new.mode}"]
    return [f"{verb} file mode {side.mode}" for verb, side in (("deleted", old), ("new", new)) if side]


def _quoted(path: str) -> str:
    if _PLAIN_NAME.fullmatch(path):
        return path
    name = os.fsencode(path)
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda match: b"\\%03o" % match[0][0], name).decode() + '"'


def blob_id(content: bytes, algorithm: str = "sha1") -> str:
    """The name under which git stores a file of this content."""
    return hashlib.new(algorithm, b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _blob(side: _FileVersion | None) -> str:
    return _NO_BLOB if side is None else blob_id(side.content)


def _base85_lines(content: bytes) -> Iterator[bytes]:
    """Each line starts with its length, as a letter from A to z."""
    for start in range(0, len(content), 52):
        part = content[start : start + 52]
        letter = len(part) + (ord("A") - 1 if len(part) <= 26 else ord("a") - 27)
        yield bytes([letter]) + base64.b85encode(part, pad=True) + b"\n"


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in _groups(old, new):
        first, last = group[0], group[-1]
        yield b"@@ -%s +%s @@\n" % (_span(first[1], last[2]), _span(first[3], last[4]))
        for tag, old_start, old_stop, new_start, new_stop in group:
            yield from _marked(b" " if tag == "equal" else b"-", old[old_start:old_stop])
            yield from _marked(b"+", [] if tag == "equal" else new[new_start:new_stop])


def _groups(old: list[bytes], new: list[bytes]) -> list[_Hunk]:
    """The edits, in hunks. The `head` and the `tail` that both sides share stay context, as git requires."""
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    start, trailing = max(head - _CONTEXT, 0), min(tail, _CONTEXT)
    old_end, new_end = len(old) - tail, len(new) - tail
    groups: list[_Hunk] = [[("replace", head, old_end, head, new_end)]]
    if head < min(old_end, new_end) and max(old_end, new_end) - start <= MAX_MATCHED_LINES:
        matcher = difflib.SequenceMatcher(None, old[head:old_end], new[head:new_end])
        groups = [
            [(tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in group]
            for group in matcher.get_grouped_opcodes(_CONTEXT)
        ]
    groups[0].insert(0, ("equal", start, head, start, head))
    groups[-1].append(("equal", old_end, old_end + trailing, new_end, new_end + trailing))
    return groups


def _common(old: list[bytes], new: list[bytes]) -> int:
    mismatches = (n for n, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    return next(mismatches, min(len(old), len(new)))


def _span(start: int, stop: int) -> bytes:
    return b"%d,%d" % (start + (stop > start), stop - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
