"""Canonical JSON and the hashes taken of it."""

import hashlib
import json
from typing import Any

import msgspec

# The standard library spells floats differently from msgspec, and its spelling is the contract's.
_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=msgspec.to_builtins
)


def canonical_json(value: Any) -> bytes:
    """Sorted keys, no spaces, raw UTF-8. A lone surrogate, which UTF-8 cannot hold, is escaped."""
    return _CANONICAL.encode(value).encode("utf-8", "backslashreplace")


def hash_bytes(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def hash_value(value: Any) -> str:
    return hash_bytes(canonical_json(value))


def short_hash(value: Any) -> str:
    """The first 12 hex digits of `hash_value`."""
    return hashlib.sha256(canonical_json(value)).hexdigest()[:12]
