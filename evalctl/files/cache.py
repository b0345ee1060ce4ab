"""The user's cache, for what can always be worked out again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """Raises RuntimeError for a user who has no home."""
    root = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (root if root.is_absolute() else Path.home() / ".cache") / "evalctl"
