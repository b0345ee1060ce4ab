"""The figures as one table, for a terminal or for the manual."""

from tests.bench.frame import AtLeast

HEADINGS = ("Work", "evalctl", "Beside", "Ratio", "Target", "Met")


def table(figures, *, judged, markdown):
    lines = [HEADINGS, *(_cells(figure, judged) for figure in figures)]
    if markdown:
        lines.insert(1, ("---",) * len(HEADINGS))
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines)


def _cells(figure, judged):
    compared = figure.theirs is not None
    side = "at least" if isinstance(figure.target, AtLeast) else "at most"
    return (
        figure.work,
        _amount(figure.ours, figure.unit),
        f"{figure.beside}: {_amount(figure.theirs, figure.unit)}" if compared else "",
        f"{figure.value:.2f}×{' less' if figure.inverse else ''}" if figure.theirs else "",
        f"{side} {figure.target.bound:g}{'×' if compared else f' {figure.unit}'}" if figure.target else "",
        "" if figure.target is None else ("yes" if figure.met else "NO") if judged else "not judged",
    )


def _amount(number, unit):
    return f"{number:,.0f} {unit}" if number >= 100 else f"{number:.3g} {unit}"
