"""Boils a contest down to a row for each of Gyre's programs and back ends."""

import operator
from dataclasses import dataclass
from statistics import median

from bench.driver.contest import Contender, Contest, cheapest
from bench.driver.model import Target, Unit


@dataclass(frozen=True)
class Figures:
    """A contender's medians, in the case's unit unless the name gives another."""

    name: str
    version: str | None
    cost: float | None = None
    wall: float | None = None
    p99_us: float | None = None
    peak_mb: float | None = None
    at_once: int | None = None
    kernel_share: float | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Row:
    """A line of --json. A ratio above 1 means that Gyre beat the best peer."""

    case: str
    backend: str
    ours: float | None
    peer: float | None
    peer_name: str | None
    floor: float | None
    unit: str
    ratio: float | None
    variant: str
    pair_ratios: list[float]
    over_floor: float | None
    target: Target | None
    target_met: bool | None
    gyre: Figures
    peers: list[Figures]
    floors: list[Figures]


def _scaled(value: float | None, unit: float = 1) -> float | None:
    return None if value is None else float(f"{value / unit:.4g}")


def _figures(contender: Contender, unit: Unit) -> Figures:
    name = contender.program.name
    version = contender.command.version or None if contender.command else None
    if contender.problem:
        kind = type(contender.problem).__name__.lower()
        return Figures(name, version, problem=f"{kind}: {contender.problem}")
    sample = contender.typical()
    cost, wall = _scaled(sample.cost, unit.cost), _scaled(sample.wall_ns, unit.cost)
    p99_us, peak_mb = _scaled(sample.p99_ns, 1e3), _scaled(sample.peak_bytes, 1e6)
    kernel_share = contender.ticks.kernel_share()
    return Figures(name, version, cost, wall, p99_us, peak_mb, sample.at_once, kernel_share)


def _met(
    target: Target | None, gyre: Figures, ratio: float | None, over_floor: float | None
) -> bool | None:
    """None if there is no target, or if a figure that could decide it is lacking."""
    if target is None:
        return None
    bounds = [
        (target.ratio, ratio, operator.ge),
        (target.over_floor, over_floor, operator.le),
        (target.max_cost, gyre.cost, operator.le),
        (target.max_wall, gyre.wall, operator.le),
    ]
    verdicts = {
        None if figure is None else holds(figure, bound)
        for bound, figure, holds in bounds
        if bound is not None
    }
    if False in verdicts:
        return False
    return None if None in verdicts else True


def _row(contest: Contest, ours: Contender) -> Row:
    case, peer, floor = contest.case, cheapest(contest.peers), cheapest(contest.floors)
    pair_ratios = peer.ratios_to(ours) if peer else []
    ratio = median(pair_ratios) if pair_ratios else None
    over_floor = median(ours.ratios_to(floor)) if floor and ours.samples else None
    gyre = _figures(ours, case.unit)
    variants = [case.variant, ours.program.name if len(case.ours) > 1 else ""]
    return Row(
        case=case.name,
        backend=ours.backend or "",
        ours=gyre.cost,
        peer=_figures(peer, case.unit).cost if peer else None,
        peer_name=peer.program.name if peer else None,
        floor=_figures(floor, case.unit).cost if floor else None,
        unit=case.unit.name,
        ratio=_scaled(ratio),
        variant=" ".join(filter(None, variants)),
        pair_ratios=[round(pair_ratio, 3) for pair_ratio in pair_ratios],
        over_floor=_scaled(over_floor),
        target=case.target,
        target_met=_met(case.target, gyre, ratio, over_floor),
        gyre=gyre,
        peers=[_figures(contender, case.unit) for contender in contest.peers],
        floors=[_figures(contender, case.unit) for contender in contest.floors],
    )


def rows_of(contest: Contest) -> list[Row]:
    return [_row(contest, ours) for ours in contest.ours]
