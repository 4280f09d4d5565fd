"""Runs Gyre beside its peers. Exits with 1 if a run failed, or if Gyre could not run at all."""

import argparse
import json
import os
import platform
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from bench.cases import CASES
from bench.driver import table
from bench.driver.contest import hold
from bench.driver.model import Failed, Settings
from bench.driver.process import exit_with
from bench.driver.rows import Row, rows_of
from bench.record.files import record
from bench.workloads.nginx import nginx_version

BACKENDS = ["epoll", "uring"]


def parse_arguments() -> argparse.Namespace:
    cases = list(dict.fromkeys(name for case in CASES for name in (case.name, case.full_name)))
    peers = sorted({peer.name.lower() for case in CASES for peer in case.peers})
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--build", type=Path, required=True, help="a release build directory")
    parser.add_argument("--quick", action="store_true", help="less work: under 15 s a case")
    parser.add_argument("--json", action="store_true", help="print a line for each row")
    parser.add_argument(
        "--record", action="store_true", help="put the figures in docs/performance.md, with charts"
    )
    parser.add_argument("--backend", choices=BACKENDS, help="run only this back end")
    parser.add_argument(
        "--peers",
        type=lambda names: names.lower().split(","),
        metavar="NAME,NAME",
        help=f"run only these: {', '.join(peers)}; or none",
    )
    arguments = parser.parse_intermixed_args()

    def require_known(kind: str, names: Iterable[str], known: list[str]) -> None:
        for name in names:
            if name not in known:
                parser.error(f"no {kind} is called {name!r}; choose from {', '.join(known)}")

    require_known("case", arguments.cases, cases)
    require_known("peer", arguments.peers or [], [*peers, "none"])
    if arguments.record and (arguments.quick or arguments.backend or arguments.peers):
        parser.error("--record needs full runs, on both back ends, with every peer")
    if not arguments.build.is_dir():
        parser.error(f"{arguments.build} is not a directory")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("bench: servers and clients must share the only core", file=sys.stderr)
    settings = Settings(arguments.build.resolve(), arguments.quick, cores[-1], cores[0])
    os.sched_setaffinity(0, {settings.other_core})  # its checks stay off the measured core
    backends = [arguments.backend] if arguments.backend else BACKENDS

    heading = None
    all_rows: list[Row] = []
    failed = gyre_found = False
    for case in CASES:
        if arguments.cases and not {case.name, case.full_name} & set(arguments.cases):
            continue
        layout = table.TABLES[case.unit.measure]
        if not arguments.json and layout.heading != heading:
            print(heading := layout.heading, flush=True)
        contest = hold(case, settings, backends, arguments.peers)
        failed |= any(isinstance(contender.problem, Failed) for contender in contest.everyone)
        gyre_found |= any(contender.command for contender in contest.ours)
        all_rows += (rows := rows_of(contest))
        if arguments.record and any(contender.problem for contender in contest.everyone):
            print(f"bench: {case.full_name} is not recorded, as not all ran", file=sys.stderr)
        elif arguments.record:
            record(case, rows)
        if arguments.json:
            print("\n".join(json.dumps(asdict(row)) for row in rows), flush=True)
        else:
            print(layout.case_lines(rows), end="\n\n", flush=True)

    print(
        table.back_end_lines(all_rows)
        + table.version_lines(all_rows, [("nginx", nginx_version())]),
        f"Linux {platform.release()} on {platform.machine()}",
        sep="\n  ",
        file=sys.stderr if arguments.json else sys.stdout,
    )
    return int(failed or not gyre_found)


if __name__ == "__main__":
    exit_with(main)
