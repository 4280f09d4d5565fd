"""Tries gyre serve under many connections. Exits with 1 if a trial fails or misses a bound."""

import argparse
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.c10k import trials
from bench.c10k.stage import Setup
from bench.c10k.trials import Figures
from bench.driver.model import Failed, Missing
from bench.driver.process import exit_with, output_of

BACKENDS = ["epoll", "uring"]
Bounds = dict[str, Callable[[Figures], bool]]

SLOW_BOUNDS: Bounds = {
    "the crowd is still there": lambda f: f["still_there"] >= 0.8 * f["clients"],
    "p99 at most doubles, or grows by 2 ms": lambda f: (
        f["p99_ms"] <= max(2 * f["p99_alone_ms"], f["p99_alone_ms"] + 2)
    ),
    "at most 256 KB a client": lambda f: f["kb_each"] <= 256,
    "at most 256 KB a client in the kernel": lambda f: f["kernel_kb_each"] <= 256,
}


@dataclass(frozen=True)
class Trial:
    name: str
    run: Callable[[Setup, bool], Figures]  # the flag is --quick
    summary: str
    bounds: Bounds


def _slow(manner: str, seconds: int) -> Trial:
    """A client that keeps sending costs most as the server cuts it off, so wait for that."""
    return Trial(
        manner,
        lambda setup, quick: trials.slow(setup, manner, 5000, 3 if quick else seconds),
        "{clients:,} slow clients, {cut_off:,} cut off; the others' p99 {p99_ms:.2f} ms, against "
        "{p99_alone_ms:.2f} alone; at most {kb_each:.1f} KB each, "
        "and {kernel_kb_each:.0f} KB in the kernel",
        SLOW_BOUNDS,
    )


def _sigterm(name: str, workers: int) -> Trial:
    return Trial(
        name,
        lambda setup, quick: trials.sigterm(replace(setup, server_core=None), 1000, 200, workers),
        "{dropped} dropped of {requests:,} requests on {connections:,} connections; "
        "{begun} that were part-way all finished",
        {"none is dropped": lambda f: not f["dropped"]},
    )


TRIALS = [
    Trial(
        "active",
        lambda setup, quick: trials.active(setup, 10_000, 2 if quick else 60),
        "{connections:,} connections for {seconds:.0f} s without an error; {requests:,} requests, "
        "{rps:,.0f} a second, p99 {p99_ms:.0f} ms; {peak_mb:.0f} MB at most",
        {},
    ),
    _slow("trickle", 12),
    _slow("unread-file", 12),
    _slow("unread-pipeline", 42),
    Trial(
        "held",
        lambda setup, quick: trials.held(setup, 24_000 if quick else 100_000, 8),
        "{connections:,} connections at once in {workers} workers; {bytes_each:.0f} B each",
        {},
    ),
    _sigterm("sigterm", 0),
    _sigterm("sigterm-workers", 4),
]


def _hold(trial: Trial, setup: Setup, quick: bool) -> tuple[str, str, Figures]:
    """The verdict, the reason for it, and the figures."""
    try:
        output_of(setup.command("info"))
    except Failed as refusal:
        return "missing", str(refusal), {}
    try:
        figures = trial.run(setup, quick)
    except (Missing, Failed) as problem:
        return type(problem).__name__.lower(), str(problem), {}
    missed = [f"; MISSED: {bound}" for bound, holds in trial.bounds.items() if not holds(figures)]
    return "missed" if missed else "met", trial.summary.format(**figures) + "".join(missed), figures


def main() -> int:
    names = ["c10k", *(f"c10k/{trial.name}" for trial in TRIALS)]
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("cases", nargs="+", choices=names, metavar="CASE", help=", ".join(names))
    parser.add_argument("--build", type=Path, required=True, help="a release build directory")
    parser.add_argument("--quick", action="store_true", help="less work: under 15 s a trial")
    parser.add_argument("--json", action="store_true", help="print a line for each trial")
    parser.add_argument("--backend", choices=BACKENDS, help="run only this back end")
    arguments = parser.parse_intermixed_args()
    cores = sorted(os.sched_getaffinity(0))

    verdicts = set()
    for trial in TRIALS:
        if not {"c10k", f"c10k/{trial.name}"} & set(arguments.cases):
            continue
        for backend in [arguments.backend] if arguments.backend else BACKENDS:
            setup = Setup(arguments.build.resolve() / "gyre", backend, cores[-1], cores[0])
            verdict, reason, figures = _hold(trial, setup, arguments.quick)
            verdicts.add(verdict)
            row = {"case": "c10k", "variant": trial.name, "backend": backend, "verdict": verdict,
                   "reason": reason, **figures}
            text = f"c10k {trial.name:<16} {backend:<6} {verdict:<7} {reason}"
            print(json.dumps(row) if arguments.json else text, flush=True)
    return int(verdicts - {"missing"} != {"met"})


if __name__ == "__main__":
    exit_with(main)
