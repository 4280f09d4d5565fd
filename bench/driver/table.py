"""Rows as text for people."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from bench.driver.model import Measure
from bench.driver.rows import Figures, Row

_LAYOUT = "{:<24} {:<7} {:>9} {:>9} {:>9}  {:<18} {:>6} {:>11} {:>9} {:>10} {:>6}  {}"
_RUN_LAYOUT = "{:<20} {:<18} {:>7} {:>9} {:>9} {:>11}  {}"

_COLUMNS = _LAYOUT.format(
    "case", "backend", "ours", "wall", "p99", "best peer", "ratio", "range", "floor",
    "ours/floor", "kernel", "target",
)

_CPU_HEADING = f"""\
CPU time per operation, user plus system. A ratio is the best peer's over ours: the median
of the alternating pairs, with their range beside it.

{_COLUMNS}"""

_MEMORY_HEADING = f"""\
Memory for each parked task or idle connection: the growth in resident pages and page tables, over
their number.

{_COLUMNS}"""

_RUN_HEADING = f"""\
Wall and CPU time from the first connection to the last page, children included. "At once" is the
most pages that a way has in flight. Memory comes from an untimed run in which the server holds that
many: the peak resident size, plus the page tables and each child's private pages at that point.
It leaves out the kernel's sockets and thread stacks.

{_RUN_LAYOUT.format("case", "way", "at once", "wall", "CPU", "peak memory", "target")}"""

_PAGE_HEADING = f"""\
Wall and CPU time for each page of a crawl, and its peak resident size.

{_RUN_LAYOUT.format("case", "way", "at once", "wall", "CPU", "peak memory", "target")}"""


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:#.3g} {unit}"


def _factor(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}x" if value < 2 else f"{value:.2f}x"


def _target(row: Row) -> str:
    if row.target is None:
        return "none"
    bounds = [
        ("", row.target.ratio, "x"),
        ("floor ", row.target.over_floor, "x"),
        ("at most ", row.target.max_cost, f" {row.unit}"),
        ("wall at most ", row.target.max_wall, f" {row.unit}"),
    ]
    verdict = {True: ": met", False: ": MISSED", None: ""}[row.target_met]
    return ", ".join(f"{kind}{bound:g}{unit}" for kind, bound, unit in bounds if bound) + verdict


def _line(row: Row) -> str:
    return _LAYOUT.format(
        f"{row.case} {row.variant}",
        row.backend,
        _amount(row.ours, row.unit),
        _amount(row.gyre.wall, row.unit),
        _amount(row.gyre.p99_us, "us"),
        f"{row.peer_name} {_amount(row.peer, row.unit)}" if row.peer_name else "-",
        _factor(row.ratio),
        f"{min(row.pair_ratios):.2f}-{max(row.pair_ratios):.2f}" if row.pair_ratios else "-",
        _amount(row.floor, row.unit),
        _factor(row.over_floor),
        "-" if row.gyre.kernel_share is None else f"{row.gyre.kernel_share:.0%}",
        _target(row),
    )


def _detail(label: str, figures: Figures, unit: str) -> str:
    if figures.problem:
        return f"  {label:<30} {figures.problem}"
    amounts = _amount(figures.cost, unit), _amount(figures.wall, unit)
    return f"  {label:<30} {amounts[0]:>9} {amounts[1]:>9} {_amount(figures.p99_us, 'us'):>9}"


def _case_lines(rows: Sequence[Row]) -> str:
    """One case's rows, and under them every peer, floor and problem."""
    first = rows[0]
    return "\n".join([
        *map(_line, rows),
        *(_detail(f"{r.gyre.name} on {r.backend}", r.gyre, r.unit) for r in rows if r.gyre.problem),
        *(_detail(other.name, other, first.unit) for other in [*first.peers, *first.floors]),
    ])


def _run_line(row: Row, way: str, figures: Figures, target: str = "") -> str:
    case = f"{row.case} {row.variant.removesuffix(row.gyre.name)}"
    if figures.problem:
        return f"{case:<20} {way:<18} {figures.problem}"
    times = _amount(figures.wall, row.unit), _amount(figures.cost, row.unit)
    memory = _amount(figures.peak_mb, "MB")
    return _RUN_LAYOUT.format(case, way, figures.at_once, *times, memory, target).rstrip()


def _run_lines(rows: Sequence[Row]) -> str:
    """One case's contenders as equals, a line each."""
    return "\n".join([
        *(_run_line(rows[0], peer.name, peer) for peer in rows[0].peers),
        *(_run_line(r, f"{r.gyre.name} on {r.backend}", r.gyre, _target(r)) for r in rows),
    ])


@dataclass(frozen=True)
class Table:
    heading: str
    case_lines: Callable[[Sequence[Row]], str]


TABLES = {
    Measure.CPU_PER_OPERATION: Table(_CPU_HEADING, _case_lines),
    Measure.MEMORY_PER_TASK: Table(_MEMORY_HEADING, _case_lines),
    Measure.CPU_PER_RUN: Table(_RUN_HEADING, _run_lines),
    Measure.CPU_PER_PAGE: Table(_PAGE_HEADING, _run_lines),
}


def back_end_lines(rows: Iterable[Row]) -> str:
    """The evidence for `auto`: epoll's time over io_uring's, where the kernel has a part."""
    timed = [row for row in rows if row.unit in ("us", "ms") and row.ours]
    costs = {(row.case, row.variant, row.backend): row.ours or 0 for row in timed}
    ratios = [
        costs[case, variant, "epoll"] / cost
        for (case, variant, backend), cost in costs.items()
        if backend == "uring" and (case, variant, "epoll") in costs
    ]
    if not ratios:
        return ""
    return (
        f"epoll takes {geometric_mean(ratios):.3f} times io_uring's CPU time: the geometric mean"
        f" of {len(ratios)} rows with I/O.\nio_uring is over 3% faster in"
        f" {sum(r > 1.03 for r in ratios)}, and epoll in {sum(r < 1 / 1.03 for r in ratios)}.\n\n"
    )


def version_lines(rows: Iterable[Row], others: Iterable[tuple[str, str]]) -> str:
    versions: set[tuple[str, str | None]] = set(others)
    for row in rows:
        versions.add(("Gyre", row.gyre.version))
        versions.update((peer.name, peer.version) for peer in row.peers)
    named = sorted((f"  {name} {version}" for name, version in versions if version), key=str.lower)
    return "\n".join(["Versions", *named])
