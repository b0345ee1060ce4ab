"""The data of `robot-docs install`."""

from typing import Literal

from msgspec import Struct

FileAction = Literal["created", "updated", "unchanged", "kept", "removed"]


class InstalledFile(Struct, frozen=True):
    """One file, and what the install did with it.

    A file is `kept` if it is not as evalctl wrote it, and `removed` if this version no longer has it.
    """

    path: str
    action: FileAction


class InstallData(Struct, frozen=True, kw_only=True):
    """The answer of `robot-docs install`.

    `previous_version` is that of the last install into `install_dir`. `receipt` lists what was written.
    """

    install_dir: str
    version: str
    previous_version: str | None
    receipt: str
    files: tuple[InstalledFile, ...]
