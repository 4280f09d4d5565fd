"""Rows as text for people."""

from collections.abc import Iterable, Sequence

from bench.driver.rows import Figures, Row

_LAYOUT = "{:<20} {:<7} {:>9} {:>9} {:>9}  {:<18} {:>6} {:>11} {:>9} {:>10}  {}"

HEADING = "\n".join([
    "CPU time per operation, user plus system. A ratio is the best peer's over ours: the median",
    "of the alternating pairs, with their range beside it.\n",
    _LAYOUT.format(
        "case", "backend", "ours", "wall", "p99", "best peer", "ratio", "range", "floor",
        "ours/floor", "target",
    ),
])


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
    floor = f", floor {row.target.over_floor:g}x" if row.target.over_floor else ""
    verdict = {True: ": met", False: ": MISSED", None: ""}[row.target_met]
    return f"{row.target.ratio:g}x{floor}{verdict}"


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
        _target(row),
    )


def _detail(label: str, figures: Figures, unit: str) -> str:
    if figures.problem:
        return f"  {label:<26} {figures.problem}"
    amounts = _amount(figures.cost, unit), _amount(figures.wall, unit)
    return f"  {label:<26} {amounts[0]:>9} {amounts[1]:>9} {_amount(figures.p99_us, 'us'):>9}"


def case_lines(rows: Sequence[Row]) -> str:
    """One case's rows, and under them every peer, floor and problem."""
    first = rows[0]
    return "\n".join([
        *map(_line, rows),
        *(_detail(f"{r.gyre.name} on {r.backend}", r.gyre, r.unit) for r in rows if r.gyre.problem),
        *(_detail(other.name, other, first.unit) for other in [*first.peers, *first.floors]),
    ])


def version_lines(rows: Iterable[Row]) -> str:
    versions = set()
    for row in rows:
        versions.add(("Gyre", row.gyre.version))
        versions.update((peer.name, peer.version) for peer in row.peers)
    named = sorted((f"  {name} {version}" for name, version in versions if version), key=str.lower)
    return "\n".join(["Versions", *named])
