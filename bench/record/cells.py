"""What a case's rows say in the page's tables, by the row's name and the column's heading."""

from collections.abc import Iterable, Sequence

from bench.driver.model import Case, Program
from bench.driver.rows import Figures, Row

Cells = dict[str, str]


def name_of(case: Case, program: Program) -> str:
    return f"{case.full_name} {program.name}" if len(case.ours) > 1 else case.full_name


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def _amounts(values: Iterable[float | None], unit: str) -> str:
    known = [_number(value) for value in values if value is not None]
    return f"{', '.join(known)} {unit.replace('us', 'µs')}" if known else ""


def _ratio(row: Row) -> str:
    if row.ratio is None:
        return ""
    text = f"{row.ratio:.2f}" if row.ratio < 1 else _number(row.ratio)
    return f"*{text}*" if row.target_met is False else text


def _target(row: Row) -> str:
    if not row.target:
        return ""
    bounds = [
        (row.target.ratio, "{:g}"),
        (row.target.over_floor, "≤ {:g} floors"),
        (row.target.max_cost, "≤ {:,g} " + row.unit),
        (row.target.max_wall, "≤ {:,g} " + row.unit + " wall"),
    ]
    return ", ".join(form.format(bound) for bound, form in bounds if bound)


def _own_cells(figures: Sequence[Figures], unit: str) -> Cells:
    shares = ["?" if each.kernel_share is None else f"{each.kernel_share:.0%}" for each in figures]
    cost = _amounts((each.cost for each in figures), unit)
    return {
        "Gyre": cost,
        "CPU": cost,
        "Wall": _amounts((each.wall for each in figures), unit),
        "Memory": _amounts((each.peak_mb for each in figures), "MB"),
        "Kernel": ", ".join(shares) if set(shares) != {"?"} else "",
    }


def _gyre_cells(rows: Sequence[Row]) -> Cells:
    first = rows[0]
    peer = _amounts([first.peer], first.unit)
    over_floor = ", ".join(f"{row.over_floor:.2f}" for row in rows if row.over_floor)
    return _own_cells([row.gyre for row in rows], first.unit) | {
        "Best peer": f"{first.peer_name} {peer}" if peer else "",
        "Ratio": ", ".join(filter(None, map(_ratio, rows))),
        "Target": _target(first),
        "Floor": _amounts([first.floor], first.unit) + (f" ({over_floor})" if over_floor else ""),
    }


def cells_of(case: Case, rows: Sequence[Row]) -> dict[str, Cells]:
    """Gyre's programs, and the peers too, for a table that lists them as equals."""
    return {
        f"{case.full_name} {peer.name}": _own_cells([peer], rows[0].unit) for peer in rows[0].peers
    } | {
        name_of(case, program): _gyre_cells([row for row in rows if row.gyre.name == program.name])
        for program in case.ours
    }
