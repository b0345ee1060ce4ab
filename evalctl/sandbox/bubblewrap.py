"""The sandbox of Linux namespaces, through the `bwrap` command."""

# Unlike pathlib, os.path answers false for a path that the invoker may not look at.
# ruff: noqa: PTH114

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from evalctl.files.programs import find_program
from evalctl.sandbox.entry import NeverEntered, enter, fresh_home
from evalctl.sandbox.installations import SYSTEM, installations, is_within, system_secrets
from evalctl.sandbox.launch import Launcher, LaunchRequest, ProcessResult
from evalctl.sandbox.protocol import Access, unavailable

# Without --unshare-user and --cap-drop, root would keep its capabilities.
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_INSTALL = "Install it, as with `apt install bubblewrap`. It needs Linux: elsewhere, use a container."
_ALLOW = "It needs user namespaces, which Docker or AppArmor may forbid: `evalctl robot-docs page sandbox`."

# The words for bwrap, of which the last is the place inside.
_Mount = tuple[str, ...]


class Bubblewrap:
    """Runs a program on this machine's system, and shows it nothing else but what it is given.

    `private` folders stay out of sight even where they lie inside the system or an installation.
    """

    def __init__(self, private: Collection[str]) -> None:
        if (binary := find_program("bwrap")) is None:
            raise unavailable("bubblewrap", "bwrap is not on PATH", _INSTALL)
        self._binary = binary
        self._private = sorted({os.path.realpath(path) for path in private if os.path.isdir(path)})

    async def run(self, request: LaunchRequest, access: Access, launcher: Launcher) -> ProcessResult:
        mounts = [*self._system, *(self._installations if "PATH" in request.env else ())]
        mounts += self._covers(mounts)
        mounts += [("--ro-bind", path, path) for path in access.readable if not _is_shown(path, mounts)]
        mounts += [("--bind", path, path) for path in access.writable]
        mounts.sort(key=lambda mount: mount[-1].count("/"))  # Each must come after those that it lies in.
        tool = [self._binary, *_ISOLATION, *(["--share-net"] if access.network else [])]
        tool += [word for mount in mounts for word in mount]
        try:
            return await enter([*tool, "--remount-ro", "/", "--chdir", request.cwd], {}, request, launcher)
        except NeverEntered as cause:
            raise unavailable("bubblewrap", str(cause), _ALLOW) from None

    @cached_property
    def _system(self) -> list[_Mount]:
        mounts: list[_Mount] = [("--proc", "/proc"), ("--dev", "/dev")]
        # These files need only the owner's id, which root has even with no capability.
        mounts += [("--ro-bind-try", path, path) for path in ("/proc/sys", "/proc/sysrq-trigger")]
        mounts += [("--tmpfs", path) for path in dict.fromkeys(("/tmp", "/var/tmp", fresh_home()))]
        for path in SYSTEM:
            if os.path.islink(path):
                mounts.append(("--symlink", str(Path(path).readlink()), path))
            elif os.path.isdir(path):
                mounts.append(("--ro-bind", path, path))
        if not is_within(resolver := os.path.realpath("/etc/resolv.conf"), SYSTEM):
            mounts.append(("--ro-bind-try", resolver, resolver))
        for path in system_secrets():
            mounts.append(("--tmpfs", path) if os.path.isdir(path) else ("--ro-bind", os.devnull, path))
        return mounts

    @cached_property
    def _installations(self) -> list[_Mount]:
        """By the invoker's PATH, since a suite could set one that leads anywhere."""
        # A private folder deep in a library, as a bundled suite is, gets covered instead.
        private = [path for path in self._private if "site-packages" not in Path(path).parts]
        return [("--ro-bind", path, path) for path in installations(os.environ.get("PATH", ""), private)]

    def _covers(self, mounts: list[_Mount]) -> list[_Mount]:
        """An empty folder over each private one that these would show."""
        return [("--tmpfs", place) for place in dict.fromkeys(_places(self._private, mounts))]


def _places(private: list[str], mounts: list[_Mount]) -> Iterator[str]:
    for how, *_, place in mounts:
        if how == "--ro-bind" and os.path.isdir(place):
            source = os.path.realpath(place)
            yield from (place + p.removeprefix(source) for p in private if p.startswith(f"{source}/"))


def _is_shown(path: str, mounts: list[_Mount]) -> bool:
    """Whether the innermost mount around a path is of the real thing. bwrap cannot mount over a link."""
    around = [mount for mount in mounts if is_within(path, mount[-1:])]
    return bool(around) and max(around, key=lambda mount: len(mount[-1]))[0] in ("--ro-bind", "--symlink")
