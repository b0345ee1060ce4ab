"""`import tau-bench`: writes an environment of a checkout as a domain."""

import os
from functools import partial
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.domain.load import DOMAIN_FILES, load_domain
from evalctl.drafting.tau_bench.checkout import Checkout
from evalctl.drafting.tau_bench.domain import ConvertedDomain
from evalctl.files.editing import create_directory, exclusively
from evalctl.payloads.imports import TauBenchData
from evalctl.workflows.running.publish import require_folder


def import_tau_bench(checkout: Path, env: str, split: str, out: Path, force: bool) -> TauBenchData:
    converted = ConvertedDomain(Checkout(checkout, env), split)
    require_folder(out)
    target = Path(os.path.realpath(out))
    target.parent.mkdir(parents=True, exist_ok=True)
    with exclusively(target.parent):
        _require_apart(out, target, checkout)
        if replaced := target.exists() and any(target.iterdir()):
            _require_replaceable(out, force)
        create_directory(target, partial(_write, converted.files), replace=True)
    return TauBenchData(
        suite=converted.name,
        suite_dir=str(out),
        env=env,
        split=split,
        case_count=len(converted.tasks),
        tool_count=len(converted.tools),
        tables=tuple(converted.tables),
        replaced=replaced,
    )


def _require_apart(out: Path, target: Path, checkout: Path) -> None:
    for kept, what in ((Path.cwd(), "the current directory"), (checkout.resolve(), "the checkout")):
        if kept.is_relative_to(target):
            raise _taken(f"{out} is replaced as a whole, and {what} would go with it.")


def _require_replaceable(out: Path, force: bool) -> None:
    if not any((out / name).is_file() for name in DOMAIN_FILES):
        raise _taken(f"{out} holds files and is not a domain, so not even --force replaces it.")
    if not force:
        raise _taken(f"{out} already exists.", "Add --force to replace it, which deletes your edits to it.")


def _taken(message: str, hint: str = "Name a new directory.") -> EvalctlError:
    return EvalctlError(Code.RUN_CONFLICT, message, hint, flag="--out")


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    load_domain(folder)  # A domain that does not load must not take the place of one that does.
