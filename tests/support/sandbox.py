"""The sandboxes that a test can run in. Podman is used only if SANDBOX_TEST_IMAGE names an image."""

import os
import shutil
import subprocess
from functools import cache

import pytest

IMAGE = os.environ.get("SANDBOX_TEST_IMAGE", "")
ISOLATING = ["bubblewrap", *(["podman"] if IMAGE else [])]
EVERY = ["none", *ISOLATING]


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        _lacking(f"Install {', '.join(missing)}.")


def settings(kind, **more):
    """The `sandbox` of a suite.json. The test is skipped if that cannot start, or fails under CI."""
    if kind == "bubblewrap" and not _has_bubblewrap():
        _lacking("Install bubblewrap, and allow user namespaces.")
    return {"kind": kind, **({"image": IMAGE} if kind == "podman" else {}), **more}


@cache
def _has_bubblewrap():
    words = ["bwrap", "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(shutil.which("bwrap")) and subprocess.run(words, capture_output=True).returncode == 0


def _lacking(message):
    (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(message)
