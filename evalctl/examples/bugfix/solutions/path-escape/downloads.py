"""Maps the name in a download link to a file."""

import posixpath


def resolve(folder, name):
    """The normal path of `name` in `folder`, which may end in a slash. Outside it is a PermissionError."""
    path = posixpath.normpath(posixpath.join(folder, name))
    if not path.startswith(folder.rstrip("/") + "/"):
        raise PermissionError(name)
    return path
