"""The reader of --transcripts, which finds the files and turns each conversation into scrubbed text."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalctl.contract.errors import EvalctlError, Problem, bad_value, invalid
from evalctl.contract.words import count, printable
from evalctl.conversation.recorded.files import read_conversations
from evalctl.conversation.recorded.recognition import is_recording
from evalctl.drafting.drafter.step import SourceDocument, fingerprint
from evalctl.drafting.transcripts.chat_logs import ChatText, chat_text, conversations
from evalctl.drafting.transcripts.scrubbing import Scrubber
from evalctl.files.flag_paths import refuse_pipe
from evalctl.files.formats.json_records import read_records
from evalctl.files.text import read_text, unusable
from evalctl.models.dialogue import byte_size

SUFFIXES = (".txt", ".md", ".json", ".jsonl", ".ndjson")
MAX_TRANSCRIPT_BYTES = 200_000

_PLAIN_SUFFIXES = (".txt", ".md")
_FORMS = ", ".join(SUFFIXES)


class Transcripts:
    """The conversations that --transcripts names, scrubbed and without repeats.

    `scrubbed` counts the values of each kind that were replaced.
    """

    def __init__(self, given: str) -> None:
        """Raises one error that lists every file that cannot be used."""
        files, self.warnings = _files(given)
        self.scrubbed: Counter[str] = Counter()
        self._by_fingerprint: dict[str, SourceDocument] = {}
        texts = _read([path for path, _ in files])
        for path, name in files:
            self._add([each.text for each in texts[str(path)]], name, path.suffix)
        if trimmed := [each.left_out for found in texts.values() for each in found if each.left_out]:
            self.warnings.append(
                f"In {count(len(trimmed), 'conversation')} the metadata outweighed the turns, so the turns "
                f"alone are sent. That leaves out {sum(trimmed):,} characters."
            )
        self.sources = tuple(self._by_fingerprint.values())

    def _add(self, texts: list[str], name: str, suffix: str) -> None:
        for number, text in enumerate(texts, 1):
            scrubber = Scrubber()
            clean, stem = scrubber.scrub(text), scrubber.scrub(name.removesuffix(suffix))
            label = printable(stem + suffix) + (f"#{number}" if len(texts) > 1 else "")
            source = SourceDocument(label, clean, fingerprint(text))
            if (first := self._by_fingerprint.setdefault(source.fingerprint, source)) is source:
                self.scrubbed += scrubber.counts
            else:
                self.warnings.append(f"{label} repeats {first.name}, so it was passed over.")


def _files(given: str) -> tuple[list[tuple[Path, str]], list[str]]:
    """Each file with its name, which leaves out where the folder is on this machine."""
    root = Path(given)
    if not os.path.exists(given):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise bad_value("--transcripts", f"no file or directory at {given}.", "Give the path of either.")
    refuse_pipe("--transcripts", given)
    found = sorted(_walk(root)) if os.path.isdir(given) else [root]
    usable = [path for path in found if path.suffix.lower() in SUFFIXES]
    if not usable:
        cause = "holds no transcript" if os.path.isdir(given) else "is not a kind of file that can be read"
        raise bad_value("--transcripts", f"{given} {cause}.", f"A transcript's name ends in one of {_FORMS}.")
    others = [path.suffix or "none" for path in found if path.suffix.lower() not in SUFFIXES]
    kinds = ", ".join(sorted(set(others)))
    warning = (
        f"Passed over {count(len(others), 'file')} in {given} (endings: {kinds}). Only {_FORMS} are read."
    )
    names = [path.name if path == root else path.relative_to(root).as_posix() for path in usable]
    return list(zip(usable, names, strict=True)), [warning] if others else []


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise unusable(str(error.filename), f"The directory cannot be read: {error.strerror}.")

    for folder, folders, files in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(folder, name) for name in files if not name.startswith("."))


def _read(paths: list[Path]) -> dict[str, list[ChatText]]:
    """Each file's conversations. One that is spread over several counts as the first's."""
    texts: dict[str, list[ChatText]] = defaultdict(list)
    problems: list[Problem] = []
    recordings: list[str] = []
    for path in paths:
        with _noting(problems):
            if path.suffix.lower() not in _PLAIN_SUFFIXES and is_recording(str(path)):
                recordings.append(str(path))
            else:
                texts[str(path)] = _chats(path)
    with _noting(problems):
        for found in read_conversations(recordings) if recordings else ():
            texts[found.file] += [chat_text(found.log.steps)] * bool(found.log.steps)
    limit = f"A conversation may have {MAX_TRANSCRIPT_BYTES:,} bytes."
    problems += [
        Problem(file, None, "", f"{limit} If this file holds several, give each a file of its own.")
        for file, chats in texts.items()
        if any(byte_size(each.text) > MAX_TRANSCRIPT_BYTES for each in chats)
    ]
    if problems:
        raise invalid(sorted(problems, key=lambda problem: problem.file))
    return texts


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except EvalctlError as error:
        if not error.problems:
            raise
        problems += error.problems


def _chats(path: Path) -> list[ChatText]:
    name = str(path)
    if not (text := read_text(path, name).strip()):
        raise unusable(name, "The file is empty. Delete it, or move it away.")
    if path.suffix.lower() in _PLAIN_SUFFIXES:
        return [ChatText(text)]
    if not (chats := list(conversations([record.value for record in read_records(path, name)]))):
        example = '[{"role": "customer", "content": "Hello"}]'
        raise unusable(
            name, f"No conversation was found. A chat log holds a list of messages, as in {example}."
        )
    return chats
