"""An environment for each program that is measured, under .venv/bench/.

Each is named by a digest of what it holds and never changes once built, so benchmarks may run side by side
while the source is edited.
"""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
HOME = ROOT / ".venv" / "bench"
UPSTREAM = ("evalctl==0.4.5",)
INSPECT_AI = ("inspect-ai==0.3.298", "openai==3.76.1")

_in_use = []


@cache
def ours():
    """The checkout, installed as a user's is: from a wheel, with bytecode."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    constraints = ROOT / "constraints.txt"
    needs = ("-c", constraints, *project["project"]["dependencies"], *project["build-system"]["requires"])
    dependencies = _environment(
        "dependencies", (*needs, constraints.read_text()), lambda at: _pip(at, *needs)
    )

    def install(at):
        (_site_packages(at) / "dependencies.pth").write_text(f"{_site_packages(dependencies)}\n")
        _pip(at, "--no-deps", "--no-build-isolation", "--no-index", ROOT)

    files = (file for folder in ("evalctl", "schemas") for file in (ROOT / folder).rglob("*"))
    source = sorted(file for file in files if file.is_file() and file.suffix != ".pyc")
    return _environment("evalctl", (dependencies, project, [(p, p.read_bytes()) for p in source]), install)


@cache
def peer(name, requirements):
    return _environment(name, requirements, lambda at: _pip(at, *requirements))


def _environment(name, contents, install):
    at = HOME / f"{name}-{hashlib.sha256(repr((sys.version, contents)).encode()).hexdigest()[:12]}"
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f"{name}.lock").open("w") as building:
        fcntl.flock(building, fcntl.LOCK_EX)
        if not (at / "ready").exists():
            print(f"Installing {name}", file=sys.stderr)
            venv.create(at, clear=True, symlinks=True)
            install(at)
            (at / "ready").touch()
        _in_use.append((at / "ready").open())
        fcntl.flock(_in_use[-1], fcntl.LOCK_SH)
        for other in HOME.glob(f"{name}-*"):
            _remove_unless_in_use(other)
    return at


def _remove_unless_in_use(at):
    if not (at / "ready").exists():
        shutil.rmtree(at)
        return
    with (at / "ready").open() as ready:
        try:
            fcntl.flock(ready, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        (at / "ready").unlink()
        shutil.rmtree(at)


def _pip(at, *arguments):
    pip = [sys.executable, "-m", "pip", "--python", at / "bin" / "python", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-qq", *arguments], check=True, stdout=sys.stderr)


def _site_packages(at):
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(at)}))
