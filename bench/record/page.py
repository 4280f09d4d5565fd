"""The page's tables. A row belongs to the case that its first cell names, in backticks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bench.record.cells import Cells

_CHART = re.compile(r"!\[(?P<title>[^\]]*)\]\((?P<path>charts/[^)]*)\)")


@dataclass(frozen=True)
class Line:
    number: int
    name: str
    cells: Cells
    chart: tuple[str, str] | None  # the title and path of the last one above it, in its section


def _split(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def lines_of(page: str) -> Iterator[Line]:
    headings: list[str] = []
    chart = None
    for number, line in enumerate(page.splitlines()):
        if line.startswith("#"):
            chart = None
        elif found := _CHART.fullmatch(line):
            chart = found["title"], found["path"]
        if not line.startswith("|"):
            headings = []
        elif not headings:
            headings = _split(line)
        elif headings[0] == "Case" and line.startswith("| `"):
            cells = dict(zip(headings, _split(line), strict=True))
            yield Line(number, cells["Case"].strip("`"), cells, chart)


def with_figures(page: str, figures: Mapping[str, Cells]) -> str:
    """Leaves the other rows, and the columns that hold no figures, as they are."""
    text = page.splitlines()
    for line in lines_of(page):
        new = figures.get(line.name, {})
        cells = [new.get(heading, old) for heading, old in line.cells.items()]
        text[line.number] = "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)
    return "\n".join(text) + "\n"
