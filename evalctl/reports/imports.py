"""The answer of `import tau-bench`, in a terminal."""

from evalctl.contract.words import count
from evalctl.payloads.imports import TauBenchData
from evalctl.reports.screen import STRONG, Screen, mark


def show_tau_bench(screen: Screen, data: TauBenchData) -> None:
    sizes = [count(data.case_count, "task"), count(data.tool_count, "tool"), count(len(data.tables), "table")]
    place = f"{'over' if data.replaced else 'to'} {data.suite_dir}"
    screen.line(mark(True), " Wrote ", (data.suite, STRONG), f" {place}: {', '.join(sizes)}.")
