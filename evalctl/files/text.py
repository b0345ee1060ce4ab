"""The one reader of text that people wrote."""

import codecs
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from unicodedata import is_normalized, normalize

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, MAX_VALUES

_RESAVE = "Save it as UTF-8."
# A file that was joined from several has a byte order mark where each began.
_FILLED_LINE = re.compile(r"[^\s\ufeff].*")
_JSON_ESCAPE = r"\\[\\bfnrt]|\\u[0-9a-fA-F]{4}"


def unusable(file: str, message: str, line: int | None = None, path: str = "") -> EvalctlError:
    return invalid([Problem(file, line, path, message)])


def read_bytes(path: Path, name: str) -> bytes:
    """A regular file's content. `name` is what errors call it."""
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise unusable(name, "This is a directory, a pipe or a device, where a file is needed.")
        if facts.st_size > MAX_FILE_BYTES:
            raise unusable(name, f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise unusable(name, "There is no such file.") from None
    except (OSError, ValueError) as error:
        raise unusable(name, f"The file cannot be read: {getattr(error, 'strerror', error)}.") from None


def decode(content: bytes, name: str) -> str:
    """UTF-8, or UTF-16 with a byte order mark, as text whose lines end in `\\n`."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise unusable(name, f"The file is UTF-32. {_RESAVE}")
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not utf16 and b"\0" in content:
        raise unusable(name, f"The file is binary, or UTF-16 without a byte order mark. {_RESAVE}")
    body = content.removeprefix(codecs.BOM_UTF8)
    try:
        text = body.decode("utf-16" if utf16 else "utf-8")
    except UnicodeDecodeError as error:
        if utf16:
            raise unusable(name, f"The file starts as UTF-16 but is damaged. {_RESAVE}") from None
        raise unusable(
            name,
            f"Byte 0x{body[error.start]:02X} is not UTF-8, so the file is in another encoding, "
            f"such as Windows-1252. {_RESAVE}",
            body.count(b"\n", 0, error.start) + 1,
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def composed(text: str) -> str:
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
    return composed(decode(read_bytes(path, name), name))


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
