"""Turns a file that a person wrote into text, and edited text back into the file's encoding."""

import json
import re
import stat
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path
from unicodedata import is_normalized, normalize

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, MAX_VALUES

# The codec that writes what follows each byte order mark.
_AFTER_MARK = {
    "\ufeff".encode(name): name for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}
# A file that was joined from several has a byte order mark where each began.
_FILLED_LINE = re.compile(r"[^\s\ufeff].*")
_CHUNK_BYTES = 2**16
_JSON_ESCAPE = r"\\[\\bfnrt]|\\u[0-9a-fA-F]{4}"


def unusable(file: str, message: str, line: int | None = None, path: str = "") -> EvalctlError:
    """The error for a file with one problem."""
    return invalid([Problem(file, line, path, message)])


@contextmanager
def _regular_file(path: Path, name: str) -> Iterator[int]:
    """Gives its size, and turns a failure to read it into the error for `name`."""
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise unusable(name, "This is a directory, a pipe or a device, where a file is needed.")
        yield facts.st_size
    except (FileNotFoundError, NotADirectoryError):
        raise unusable(name, "There is no such file.") from None
    except (OSError, ValueError) as error:
        raise unusable(name, f"The file cannot be read: {getattr(error, 'strerror', error)}.") from None


def read_bytes(path: Path, name: str) -> bytes:
    """A regular file's content. `name` is what errors call it."""
    with _regular_file(path, name) as size:
        if size > MAX_FILE_BYTES:
            raise unusable(name, f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
        return path.read_bytes()


def decode(content: bytes, name: str) -> str:
    """UTF-8, UTF-16 or UTF-32 as text whose lines end in `\\n`. `name` is what errors call the file."""
    try:
        text = decode_verbatim(content)
    except UnicodeDecodeError as error:
        raise _undecodable(error, name, 1) from None
    _refuse_binary(text, json.detect_encoding(content), name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_chunks(path: Path, name: str) -> Iterator[str]:
    """A file of any size, decoded as by `decode`, a little at a time. No chunk is empty."""
    with _regular_file(path, name), path.open("rb") as file:
        encoding, line = json.detect_encoding(file.peek(4)[:4]), 1
        decoder = IncrementalNewlineDecoder(getincrementaldecoder(encoding)(), translate=True)
        for content in chain(iter(partial(file.read, _CHUNK_BYTES), b""), [b""]):
            try:
                text = decoder.decode(content, final=not content)
            except UnicodeDecodeError as error:
                raise _undecodable(error, name, line) from None
            _refuse_binary(text, encoding, name)
            line += text.count("\n")
            yield from filter(None, [text])


def _undecodable(error: UnicodeDecodeError, name: str, first_line: int) -> EvalctlError:
    fault = f"Byte 0x{error.object[error.start]:02X} is not {error.encoding.upper()}"
    cause = "the file is binary, damaged or in another encoding, such as Windows-1252"
    line = first_line + error.object.count(b"\n", 0, error.start)
    return unusable(name, f"{fault}, so {cause}. Save it as UTF-8.", line)


def _refuse_binary(text: str, encoding: str, name: str) -> None:
    """Databases export UTF-16 with a null character for an empty text."""
    if "\0" in text and encoding != "utf-16":
        raise unusable(name, "The file is binary, since it holds a null character. Save it as UTF-8 text.")


def decode_verbatim(content: bytes) -> str:
    """The text with its own line ends, and without the byte order mark."""
    return content.decode(json.detect_encoding(content))


def encode_like(original: bytes, text: str) -> bytes:
    """New text for a file, in the encoding of its `original` content and with the same byte order mark."""
    encoding = json.detect_encoding(original)
    # Python would write a mark in this machine's byte order, so the file's own is copied.
    mark = original[: len("".encode(encoding))]
    return mark + text.encode(_AFTER_MARK.get(mark, encoding), "backslashreplace")


def compose_accents(text: str) -> str:
    """`e` and a combining accent as `é`. They look the same, and macOS and PDFs give the first.

    The text may not be parsed yet, so two things that NFC would change stay: an escape that an accent
    follows, and a character that it swaps for another, as a Greek question mark for a CSV file's semicolon.
    """
    if is_normalized("NFC", text):
        return text
    swapped = sorted(char for char in set(text) if not is_normalized("NFC", char))
    parts = re.split(f"({'|'.join([_JSON_ESCAPE, *swapped])})", text)
    parts[::2] = [normalize("NFC", part) for part in parts[::2]]
    return "".join(parts)


def read_text(path: Path, name: str) -> str:
    return compose_accents(decode(read_bytes(path, name), name))


def filled_lines(text: str, file: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number. Unlike `splitlines`, this does not split at U+2028."""
    check_values(text, file)
    number, counted = 1, 0
    for line in _FILLED_LINE.finditer(text):
        number, counted = number + text.count("\n", counted, line.start()), line.start()
        check_line(line.end() - line.start(), file, number)
        yield number, text[text.rfind("\n", 0, line.start()) + 1 : line.end()].lstrip("\ufeff")


def check_values(text: str, file: str, marks: str = "\n,[") -> None:
    """Judged before anything is parsed, by the `marks` that start a value, so those in strings count too."""
    if len(text) > MAX_VALUES and sum(map(text.count, marks)) > MAX_VALUES:
        raise unusable(file, f"The file is over the limit of {MAX_VALUES:,} values.")


def check_line(length: int, file: str, number: int) -> None:
    if length > MAX_LINE_CHARACTERS:
        raise unusable(file, f"The line is over the limit of {MAX_LINE_CHARACTERS >> 20} MiB.", number)
