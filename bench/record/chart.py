"""Ratios as pairs of bars on a logarithmic scale, which start from the best peer, in SVG."""

from collections.abc import Iterator, Sequence
from html import escape
from math import ceil, floor, log2

from bench.record.page import Line, lines_of

SERIES = [("epoll", "#e69f00"), ("io_uring", "#0072b2")]
WIDTH, LEFT, RIGHT, TOP = 720, 170, 680, 58
BAR, ROW = 9, 24


def _ratios(line: Line) -> list[float]:
    cell = line.cells.get("Ratio", "")
    return [float(ratio.strip("*")) for ratio in cell.split(", ") if ratio]


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _shapes(title: str, lines: Sequence[Line], height: int) -> Iterator[str]:
    powers = [log2(ratio) for line in lines for ratio in _ratios(line)]
    least, most = min(floor(min(powers)), 0), max(ceil(max(powers)), 1)

    def place(power: float) -> float:
        return LEFT + (RIGHT - LEFT) * (power - least) / (most - least)

    yield _box(0, 0, WIDTH, height, "white")
    yield _text(8, 20, f"{title}: the best peer's cost over Gyre's", ' font-weight="bold"')
    for index, (name, colour) in enumerate(SERIES):
        yield _box(WIDTH - 160 + 70 * index, 11, BAR, BAR, colour)
        yield _text(WIDTH - 147 + 70 * index, 20, name)
    for power in range(least, most + 1):
        yield _box(place(power), TOP - 8, 1, height - TOP, "#ddd" if power else "#333")
        yield _text(place(power), TOP - 13, f"{2.0 ** power:g}×", ' text-anchor="middle"')
    for row, line in enumerate(lines):
        top = TOP + row * ROW
        yield _text(LEFT - 8, top + BAR + 4, line.name, ' text-anchor="end"')
        for index, (ratio, (_, colour)) in enumerate(zip(_ratios(line), SERIES)):
            left, right = sorted([place(0), place(log2(ratio))])
            yield _box(left, top + index * BAR, max(right - left, 1), BAR, colour)
            yield _text(right + 4, top + index * BAR + 8, f"{ratio:g}", ' font-size="9"')


def _chart(title: str, lines: Sequence[Line]) -> str:
    height = TOP + ROW * len(lines) + 4
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        *_shapes(title, lines, height),
        "</svg>\n",
    ])


def charts_of(page: str) -> dict[str, str]:
    """By path. Each shows the rows that follow it in its section."""
    sections: dict[tuple[str, str], list[Line]] = {}
    for line in lines_of(page):
        if line.chart and _ratios(line):
            sections.setdefault(line.chart, []).append(line)
    return {path: _chart(title, lines) for (title, path), lines in sections.items()}
