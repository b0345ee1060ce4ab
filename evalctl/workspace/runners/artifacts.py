"""The files that a runner leaves in `$EVALCTL_ARTIFACTS_DIR`, as a trial's folder keeps them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalctl.files.regexes import TooSlow
from evalctl.workspace.runners.redaction import Redactor
from evalctl.workspace.trees.listing import read_plain_file

MAX_BYTES, MAX_FILES = 2**26, 1000


def keep_artifacts(source: str, target: Path, redactor: Redactor) -> list[str]:
    """Copies the plain files, redacted. Returns the names of those that it left out."""
    room, left_out = MAX_BYTES, list[str]()
    for number, path in enumerate(files_under(source)):
        name = redactor.text(path)
        if number == MAX_FILES:
            return [*left_out, name]
        try:
            content = redactor.content(read_plain_file(f"{source}/{path}", room))
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(content)
            room -= len(content)
        except (OSError, TooSlow):
            left_out.append(name)
    return left_out


def files_under(root: str | Path) -> Iterator[str]:
    """The path of everything in it but directories, by level and then by name. No link is followed."""
    folders = [] if Path(root).is_symlink() else [""]
    for folder in folders:
        with suppress(OSError), os.scandir(f"{root}/{folder}") as listing:
            for item in sorted(listing, key=lambda item: item.name):
                if item.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{item.name}/")
                else:
                    yield folder + item.name
