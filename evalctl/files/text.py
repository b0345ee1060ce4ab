"""The one reader of text that people wrote."""

import codecs
import stat
from pathlib import Path

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.files.limits import MAX_FILE_BYTES

_RESAVE = "Save it as UTF-8."


def unusable(file: str, message: str, line: int | None = None, path: str = "") -> EvalctlError:
    return invalid([Problem(file, line, path, message)])


def read_bytes(path: Path, name: str) -> bytes:
    """A regular file's content. `name` is what errors call it."""
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise unusable(name, "This is a directory or a device, where a file is needed.")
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
