"""Where a model's answers are kept from the moment that they arrive, so that none is paid for twice."""

from pathlib import Path

from msgspec import Struct

from evalctl.drafting.drafter.step import SourceDocument
from evalctl.files.store import read_if_intact, write_bytes, write_json

FOLDER = ".drafts"


class _CachedAnswer(Struct, frozen=True):
    """A model's reply to one document, as it is stored."""

    source: str
    model: str
    text: str


class AnswerCache:
    """The folder in a domain that keeps a model's replies, one file for each step and document."""

    def __init__(self, directory: Path) -> None:
        self._folder = directory / FOLDER

    def prepare(self) -> None:
        """Raises OSError now, while it costs nothing, if answers could not be kept."""
        self._folder.mkdir(parents=True, exist_ok=True)
        write_bytes(self._folder / ".gitignore", b"*\n")

    def get(self, step: str, source: SourceDocument) -> str | None:
        kept = read_if_intact(self._path(step, source), _CachedAnswer)
        return None if kept is None else kept.text

    def put(self, step: str, source: SourceDocument, model: str, text: str) -> None:
        write_json(self._path(step, source), _CachedAnswer(source.name, model, text), durable=True)

    def _path(self, step: str, source: SourceDocument) -> Path:
        return self._folder / f"{step}-{source.fingerprint}.json"
