"""Run ids, and the folder that a case's id becomes."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from evalctl.contract.errors import bad_value
from evalctl.files.hashing import short_hash

MAX_NAME = 200

_SAFE_ID = re.compile(r"(?![-.])(?!.*\.\.)[A-Za-z0-9._-]+")
_UNSAFE = re.compile(r"^-|^\.$|\.(?=\.)|(?<=\.)\.|[^A-Za-z0-9._-]")
_UNSAFE_OR_CAPITAL = re.compile(_UNSAFE.pattern + "|[A-Z]")


def is_safe_id(text: str) -> bool:
    return len(text) <= MAX_NAME and _SAFE_ID.fullmatch(text) is not None


def safe_id(flag: str, text: str) -> str:
    if not is_safe_id(text):
        rule = (
            f"Use up to {MAX_NAME} letters, digits, '.', '_' and '-', with no '..' and no leading '-' or '.'."
        )
        raise bad_value(flag, f'"{text}" is not a safe id.', rule)
    return text


def default_run_id(suite: str, now: datetime) -> str:
    return f"{now:%Y-%m-%dT%H%M%SZ}-{slug(suite)}"


def derived_id(source: str, verb: str, identity: object) -> str:
    """`<source>-replay-<hash>`. The source's id comes from a file, so it may be anything."""
    start = source[: MAX_NAME - 30] if is_safe_id(source) else slug(source)
    return f"{start}-{verb}-{short_hash(identity)}"


def slug(text: str) -> str:
    """Any text as the end of a safe id."""
    return re.sub(r"(?:[^A-Za-z0-9._-]|\.{2,})+", "-", text)[:80].strip("-.") or "suite"


def case_folders(ids: Iterable[str]) -> dict[str, str]:
    """Each id's folder: itself when that is safe, else percent-encoded.

    Ids that differ only in case would share a folder on macOS and Windows, so their capitals are encoded.
    A name too long for a file system ends in `~` and a hash; the trial's marker holds the whole id.
    """
    ids = list(ids)
    alike = Counter(id.lower() for id in ids)
    return {id: _folder(id, _UNSAFE if alike[id.lower()] == 1 else _UNSAFE_OR_CAPITAL) for id in ids}


def upstream_folder(id: str) -> str:
    """Upstream evalctl uses an id as it is, nesting at each slash. One that escapes is encoded."""
    stays_inside = "\0" not in id and all(step not in ("", ".", "..") for step in id.split("/"))
    return id if stays_inside else _folder(id, _UNSAFE)


def _folder(id: str, unsafe: re.Pattern[str]) -> str:
    name = unsafe.sub(lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode(errors="surrogatepass")), id)
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 13]}~{short_hash(id)}"
