"""Where evalctl keeps what it can always work out again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """Raises RuntimeError for a user with no home."""
    root = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (root if root.is_absolute() else Path.home() / ".cache") / "evalctl"
