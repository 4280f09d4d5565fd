"""Times four workers against one, and measures Redis's work. Exits with 1 below the target."""

import argparse
import statistics
import sys
import time
from pathlib import Path

from bench.driver.limits import allow_connections
from bench.driver.model import Failed, Missing
from bench.shared import site
from bench.shared.stage import stage

HOSTS = 200
DELAY_MS = 50
JOBS = 32
TARGET = 3.5


def _scaling(gyre: Path, pages_each: int, rounds: int) -> bool:
    times: dict[int, list[float]] = {1: [], 4: []}
    for _ in range(rounds):
        for workers, seconds in times.items():
            with stage(gyre, HOSTS, pages_each, DELAY_MS) as job:
                seconds.append(job.crawl(workers, JOBS))
    one, four = statistics.median(times[1]), statistics.median(times[4])
    print(f"{HOSTS * pages_each:,} pages on {HOSTS} hosts that answer in {DELAY_MS} ms, -j{JOBS}: "
          f"one worker {one:.2f} s, four {four:.2f} s; {one / four:.2f} times as fast "
          f"(target {TARGET})")
    return one / four >= TARGET


def _cost(gyre: Path, pages_each: int, workers: int, jobs: int, delay_ms: int) -> None:
    with stage(gyre, HOSTS, pages_each, delay_ms) as job:
        before = job.info()
        seconds = job.crawl(workers, jobs)
        after = job.info()

    def each(*names: str) -> float:
        return sum(float(after[name]) - float(before[name]) for name in names) / job.pages

    calls = int(after["cmdstat_evalsha"].split(",")[0].removeprefix("calls=")) / job.pages
    print(f"Redis {after['redis_version']}, for each of {job.pages:,} pages ({workers} x -j{jobs}, "
          f"{delay_ms} ms, {job.pages / seconds:,.0f}/s): {calls:.3f} calls, "
          f"{each('total_commands_processed'):.1f} commands, "
          f"{each('total_net_input_bytes'):.0f} B in, {each('total_net_output_bytes'):.0f} B out, "
          f"{each('used_cpu_sys', 'used_cpu_user') * 1e6:.0f} us of CPU")


def _memory(gyre: Path, count: int) -> None:
    """With so long a delay, the seed's links stay queued. Fetching only empties the queue."""
    with stage(gyre, 1, 10, 0) as job:
        empty = int(job.info()["used_memory"])
        with job.worker("--delay=1h", "--parents", job.url(f"/many/{count}")) as worker:
            while job.ask("hget", "gyre:1:{bench}:job", "fetched") != "1":
                worker.check_running()
                time.sleep(0.1)
        queued = int(job.info()["used_memory"]) - empty
        job.ask("del", f"gyre:1:{{bench}}:queue:127.0.0.1:{job.site_port}")
        done = int(job.info()["used_memory"]) - empty
    print(f"Memory for each of {count:,} URLs of {len(job.url(site.path_of(count)))} bytes, with a "
          f"referrer of {len(job.url(f'/many/{count}'))}: {queued / count:.0f} B while queued, "
          f"{done / count:.0f} B once fetched")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench shared", description=__doc__)
    parser.add_argument("case", choices=["shared"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--quick", action="store_true", help="one round, and smaller sites")
    options = parser.parse_args()
    gyre, quick = options.build.resolve() / "gyre", options.quick
    try:
        allow_connections(4 * 8 * HOSTS)
        met = _scaling(gyre, 20 if quick else 40, 1 if quick else 3)
        _cost(gyre, 20 if quick else 100, 4, JOBS, DELAY_MS)
        _cost(gyre, 100 if quick else 500, 4, 256, 0)
        _memory(gyre, 100_000 if quick else 1_000_000)
    except (Failed, Missing) as error:
        print(f"{'failed' if isinstance(error, Failed) else 'missing'}: {error}", file=sys.stderr)
        return int(isinstance(error, Failed))
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
