"""Carries a written file through a power cut, without making every other trial wait for the disk."""

import asyncio
import os
from pathlib import Path


async def flush(file: Path) -> None:
    """If the wait is cancelled, the flush still happens."""
    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, _flush, file))


def _flush(file: Path) -> None:
    descriptor = os.open(file, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
