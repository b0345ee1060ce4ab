"""`--out` of a verb that reads: the file that a document goes to, which never replaces a run's data."""

import os
from collections.abc import Mapping
from pathlib import Path

from evalctl.contract.errors import bad_value
from evalctl.files.store import write_bytes
from evalctl.payloads.running.outcome import WrittenFile
from evalctl.runs.directory import RunDir
from evalctl.workflows.running import publish


class OutFile:
    """Where a document goes. `files` names, for each format, the file that it gets in a folder.

    Without a format, the extension of `out` chooses one, and a folder gets HTML.
    `source` is what the document is made from, as the invoker named it.
    """

    def __init__(self, out: str, format: str | None, files: Mapping[str, str], source: str = "") -> None:
        formats = {Path(file).suffix: format for format, file in files.items()}
        named = None if out.endswith(("/", os.sep)) else formats.get(Path(out).suffix.lower())
        self.format = format or named or "html"
        self.path = Path(out) if named == self.format else Path(out, files[self.format])
        publish.require_folder(self.path.parent)
        if os.path.isdir(self.path):
            hint = "Name a file, or end a folder's name with a slash."
            raise bad_value("--out", f"{self.path} is a directory.", hint)
        if self.path.name not in files.values() and _holds_data(self.path, source):
            cause = f"{self.path} holds a run's data, which a report cannot replace."
            raise bad_value("--out", cause, "Name another file.")

    def write(self, document: str) -> WrittenFile:
        content = document.encode(errors="replace")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(self.path, content)
        return WrittenFile(format=self.format, path=str(self.path), bytes=len(content))


def _holds_data(file: Path, source: str) -> bool:
    if not os.path.isfile(file):
        return False
    is_source = os.path.isfile(source) and file.samefile(source)
    in_a_run = any(RunDir(folder).snapshot.is_dir() for folder in file.resolve().parents)
    return is_source or file.name == "results.json" or (in_a_run and file.suffix == ".json")
