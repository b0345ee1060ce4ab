"""`import tau-bench`: writes an environment of a checkout as a domain."""

import os
from functools import partial
from pathlib import Path

from evalctl.domain.load import DOMAIN_FILES, load_domain
from evalctl.drafting.tau_bench.checkout import Checkout
from evalctl.drafting.tau_bench.domain import ConvertedDomain
from evalctl.files.editing import create_directory, exclusively
from evalctl.payloads.imports import TauBenchData
from evalctl.workflows.authoring.destination import check_destination
from evalctl.workflows.running.publish import require_folder


def import_tau_bench(checkout: Path, env: str, split: str, out: Path, force: bool) -> TauBenchData:
    converted = ConvertedDomain(Checkout(checkout, env), split)
    require_folder(out)
    target = Path(os.path.realpath(out))
    target.parent.mkdir(parents=True, exist_ok=True)
    with exclusively(target.parent):
        replaced = check_destination(out, {checkout: "the checkout"}, "domain", DOMAIN_FILES, force)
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


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    load_domain(folder)  # A domain that does not load must not take the place of one that does.
