"""Copies the skills and the triager into a project. A receipt tells our own old files from a person's."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.version import TOOL_VERSION
from evalctl.drafting.edit.edited_files import EditedFiles
from evalctl.files.hashing import hash_bytes
from evalctl.files.store import UNREADABLE, decode_json, encode_json
from evalctl.payloads.authoring import FileAction, InstallData, InstalledFile
from evalctl.workflows.robot_docs.manual import PLUGIN, PLUGIN_FOLDERS, plugin_files

RECEIPT = "evalctl-skills.json"


class _Receipt(Struct, frozen=True):
    """The record of the last install. `files` has the hash of each file as evalctl last wrote it."""

    version: str
    files: dict[str, str]


def install(directory: Path) -> tuple[InstallData, list[Notice]]:
    shipped = {file.relative_to(PLUGIN).as_posix(): file.read_bytes() for file in plugin_files()}
    for name in (*shipped, RECEIPT):
        _require_nothing_in_the_way(directory, name)
    files = EditedFiles(directory)
    before = _read_receipt(files)
    written = {name: digest for name, digest in before.files.items() if _could_be_ours(directory, name)}
    actions = {
        name: _action(_hash_on_disk(files, name), written.get(name), shipped.get(name))
        for name in shipped | written
    }
    for name, action in actions.items():
        if action in ("created", "updated"):
            files.write(name, shipped[name])
        if name in shipped and action != "kept":
            written[name] = _content_hash(shipped[name])
    try:
        _commit(files, written, [name for name, action in actions.items() if action == "removed"])
    except OSError as error:
        message = f"{directory} cannot be written: {error.strerror or error}."
        hint = "Correct its permissions or free some space, or name another folder."
        raise EvalctlError(Code.STORAGE_FAILED, message, hint, flag="DIR") from None
    data = InstallData(
        install_dir=str(directory),
        version=TOOL_VERSION,
        previous_version=before.version or None,
        receipt=str(directory / RECEIPT),
        files=tuple(InstalledFile(str(directory / name), action) for name, action in actions.items()),
    )
    kept = [name for name, action in actions.items() if action == "kept"]
    return data, [_kept_notice(directory / name, name in shipped) for name in kept]


def _action(on_disk: str | None, written: str | None, shipped: bytes | None) -> FileAction:
    if on_disk is None:
        return "created"
    if shipped is not None and on_disk == _content_hash(shipped):
        return "unchanged"
    if on_disk != written:
        return "kept"
    return "removed" if shipped is None else "updated"


def _commit(files: EditedFiles, written: dict[str, str], obsolete: list[str]) -> None:
    """An obsolete file stays in the receipt until it is gone, so that the next install can finish the job."""
    files.write(RECEIPT, encode_json(_Receipt(TOOL_VERSION, written)))
    files.commit()
    for name in obsolete:
        (files.directory / name).unlink(missing_ok=True)
        with suppress(OSError):  # The folders stop at the first that holds something.
            for folder in Path(name).parents[:-2]:
                (files.directory / folder).rmdir()
    remaining = {name: digest for name, digest in written.items() if name not in obsolete}
    files.write(RECEIPT, encode_json(_Receipt(TOOL_VERSION, remaining)))
    files.commit()


def _read_receipt(files: EditedFiles) -> _Receipt:
    """Without a readable one, every file that differs counts as edited, which loses nothing."""
    if os.path.isfile(files.directory / RECEIPT):
        with suppress(*UNREADABLE):
            return decode_json(files.read_bytes(RECEIPT), _Receipt)
    return _Receipt("", {})


def _hash_on_disk(files: EditedFiles, name: str) -> str | None:
    return _content_hash(files.read_bytes(name)) if os.path.isfile(files.directory / name) else None


def _content_hash(content: bytes) -> str:
    """Git may have changed the line endings, which is no edit."""
    return hash_bytes(content.replace(b"\r\n", b"\n"))


def _could_be_ours(directory: Path, name: str) -> bool:
    """A receipt comes with a repository, so what it names is not taken on trust."""
    path = PurePosixPath(name)
    is_plain = str(path) == name and ".." not in path.parts and name.partition("/")[0] in PLUGIN_FOLDERS
    return is_plain and os.path.isfile(directory / name) and _is_inside(directory, directory / name)


def _is_inside(directory: Path, path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(directory))


def _require_nothing_in_the_way(directory: Path, name: str) -> None:
    target = directory / name
    for path in (*reversed(target.parents), target):
        kind, is_kind = ("file", os.path.isfile) if path == target else ("folder", os.path.isdir)
        if path not in directory.parents and not _is_inside(directory, path):
            fault = f"is a link that leads out of {directory}"
        elif os.path.lexists(path) and not is_kind(path):
            fault = f"is in the way of a {kind}"
        else:
            continue
        message = f"{path} {fault}, so nothing was installed."
        raise EvalctlError(Code.RUN_CONFLICT, message, "Move it away, or name another folder.", flag="DIR")


def _kept_notice(path: Path, is_shipped: bool) -> Notice:
    advice = (
        f"For the text of {TOOL_VERSION}, move it away and install again."
        if is_shipped
        else f"{TOOL_VERSION} has no such file, so delete it unless you need it."
    )
    return Notice(Code.FILE_KEPT, f"{path} is not as evalctl wrote it, and was left alone. {advice}")
