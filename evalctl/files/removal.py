"""Deletes a tree that any program may have shaped: however deep, and whatever its permissions."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def remove_tree(root: Path) -> None:
    """A link is removed, and never followed.

    `shutil.rmtree` recurses, and stops at a folder that cannot be written. Here each folder is first moved
    to the top, so no path grows long.
    """
    if root.is_symlink() or not root.is_dir():
        root.unlink()
        return
    root.chmod(stat.S_IRWXU)
    folders = [root]
    for folder in folders:
        for entry in list(os.scandir(folder)):
            inner = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                inner.chmod(stat.S_IRWXU)
                folders.append(inner if folder is root else inner.rename(root / os.urandom(8).hex()))
            else:
                inner.unlink()
        if folder is not root:
            folder.rmdir()
    root.rmdir()


def remove_if_possible(root: str | Path) -> None:
    """As `remove_tree`, for a scratch folder whose removal may fail without harm."""
    with suppress(OSError):
        remove_tree(Path(root))
