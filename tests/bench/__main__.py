"""Measures evalctl beside its peers, and exits 1 if a target is missed or a side left work undone."""

import argparse
import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.frame import Bench
from tests.bench.measure import WorkNotDone
from tests.bench.table import table

ROWS = sorted(path.stem for path in Path(__file__).with_name("rows").glob("*.py"))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument(
        "--only",
        choices=("counts", "times"),
        help="counts, which no load changes, or times, which need quiet",
    )
    parser.add_argument("--quick", action="store_true", help="small sizes, judged against no target")
    parser.add_argument(
        "--markdown", action="store_true", help="print the table for docs/reference/performance.md"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"no row named {', '.join(unknown)}; choose from {', '.join(ROWS)}")

    rows = {name: importlib.import_module(f"tests.bench.rows.{name}") for name in options.rows or ROWS}
    rows = {name: row for name, row in rows.items() if options.only in (None, getattr(row, "KIND", "times"))}
    if not rows:
        parser.error(f"none of those rows measures {options.only}")
    figures, undone = [], []
    # Nothing is deleted until the end, since some disks are slow for minutes after a large deletion.
    with tempfile.TemporaryDirectory(prefix="evalctl-bench-") as scratch:
        for name in sorted(rows, key=lambda name: rows[name].POSITION):
            print(f"Measuring {name}", file=sys.stderr)
            os.sync()  # Or the disk would still be writing the files of the row before.
            began = time.monotonic()
            try:
                figures += list(rows[name].measure(Bench(Path(scratch), options.quick)))
            except WorkNotDone as failure:
                print(failure, file=sys.stderr)
                undone.append(name)
            print(f"  {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
        print(table(figures, judged=not options.quick, markdown=options.markdown), flush=True)
        print(f"Removing {scratch}", file=sys.stderr)
    if undone:
        return f"Not measured, because work was left undone: {', '.join(undone)}"
    return 0 if options.quick or all(figure.met for figure in figures) else 1


sys.exit(main())
