"""Where a model's answers are kept from the moment that they arrive, so that none is paid for twice."""

from pathlib import Path

from msgspec import Struct

from evalctl.drafting.drafter.step import Source
from evalctl.files.store import read_if_intact, write_bytes, write_json

FOLDER = ".drafts"


class _Kept(Struct, frozen=True):
    source: str
    model: str
    text: str


class Shelf:
    def __init__(self, directory: Path) -> None:
        self._folder = directory / FOLDER

    def prepare(self) -> None:
        """Raises OSError now, while it costs nothing, if answers could not be kept."""
        self._folder.mkdir(parents=True, exist_ok=True)
        write_bytes(self._folder / ".gitignore", b"*\n")

    def get(self, step: str, source: Source) -> str | None:
        kept = read_if_intact(self._path(step, source), _Kept)
        return None if kept is None else kept.text

    def put(self, step: str, source: Source, model: str, text: str) -> None:
        write_json(self._path(step, source), _Kept(source.name, model, text), durable=True)

    def _path(self, step: str, source: Source) -> Path:
        return self._folder / f"{step}-{source.fingerprint}.json"
