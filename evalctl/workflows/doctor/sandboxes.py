"""The check of which sandboxes start on this machine."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from evalctl.contract.errors import EvalctlError, Failure
from evalctl.payloads.doctor import Component
from evalctl.sandbox.choice import open_sandbox, probe
from evalctl.sandbox.container import ENGINES, find_engine
from evalctl.sandbox.protocol import Access
from evalctl.workflows.doctor.project import remedy
from evalctl.workflows.opening import SUITES_ROOT, suite_names
from evalctl.workspace.runners.process import LocalLauncher
from evalctl.workspace.spec.config import read_config
from evalctl.workspace.spec.formats import SandboxSettings

_PAGE = remedy("evalctl robot-docs page sandbox", "Read what each sandbox needs.")


def sandbox(fast: bool) -> Component:
    """A container engine is tried with the images that the suites here name, since none is pulled."""
    binaries = {"bubblewrap": shutil.which("bwrap")} | {name: find_engine(name) for name in ENGINES}
    present = [name for name, binary in binaries.items() if binary]
    if fast and present:
        return Component("unknown", f"On PATH, and not tried: {', '.join(present)}.", {"binaries": binaries})
    wanted = set() if fast else {_trial_of(settings) for settings in _suites_settings()} - {("none", "")}
    tried = sorted(wanted | ({("bubblewrap", "")} if binaries["bubblewrap"] else set()))
    failures = {each: failure for each in tried if (failure := asyncio.run(_failure(*each)))}
    working = list(dict.fromkeys(kind for kind, image in tried if (kind, image) not in failures))
    untried = [name for name in present if name not in {kind for kind, _ in tried}]
    details = " ".join(
        [
            f"Works here: {', '.join(working)}." if working else "No sandbox is known to work here.",
            *(failure.message for failure in failures.values()),
            *([f"Not tried, as no suite names an image for it: {', '.join(untried)}."] if untried else []),
        ]
    )
    observed = {"binaries": binaries, "working": working, "untried": untried}
    if needed := tuple(failures[each] for each in sorted(wanted) if each in failures):
        return Component("unhealthy", details, observed, errors=needed, recommended_action=_PAGE)
    return Component("healthy" if working else "not_configured", details, observed)


def _suites_settings() -> list[SandboxSettings]:
    found = []
    for name in suite_names():
        with suppress(EvalctlError):  # It is a domain, or `suite_root` says what is wrong with it.
            found.append(read_config(SUITES_ROOT / name).spec.sandbox)
    return found


def _trial_of(settings: SandboxSettings) -> tuple[str, str]:
    """The kind and the image to try."""
    if settings.kind in ("none", "bubblewrap"):
        return settings.kind, ""
    return Path(find_engine(settings.kind) or settings.kind).name, settings.image


async def _failure(kind: str, image: str) -> Failure | None:
    launcher = LocalLauncher()
    try:
        await probe(kind, open_sandbox(kind, image), Access(), launcher)
    except EvalctlError as error:
        return error.failure
    finally:
        await launcher.close()
    return None
