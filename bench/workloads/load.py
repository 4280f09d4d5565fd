"""Load generators, whose counts are checked against the server's.

A command gets {url}, or {port} and {path}; {connections} and {depth}; and either {requests} or, if
it cannot count, {seconds}. The cost is the whole process's, connecting included.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.driver.limits import allow_connections
from bench.driver.model import Command, Failed, Run, Sample, Settings, Size, Workload
from bench.driver.process import Process, Usage
from bench.workloads.load_servers import Server

WRK_PIPELINE = """
function init() batch = string.rep(wrk.format(), %d) end
function request() return batch end
"""


def _read_report(text: str) -> tuple[int, float | None]:
    """The count and the p99. Raises Failed unless every request succeeded."""
    if text.startswith("{"):
        report = json.loads(text)
        if not report["errors"]:
            p99_ms = report.get("latency_ms", {}).get("p99")
            return report["requests"], p99_ms and p99_ms * 1e6
    elif h2load := re.search(r"(\d+) succeeded, 0 failed, 0 errored", text):
        return int(h2load[1]), None
    elif wrk := re.search(r"([1-9]\d*) requests in", text):
        if not re.search("Socket errors|Non-2xx", text):
            return int(wrk[1]), None
    raise Failed(f"not a clean run: {text[-500:]}")


def _usage_and_output(command: Command, core: int) -> tuple[Usage, str]:
    with tempfile.TemporaryFile() as output, Process(command, core, output) as process:
        usage = process.wait()
        output.seek(0)
        return usage, output.read().decode(errors="replace")


def load(
    server: Server,
    requests: Size,
    seconds: Size = Size(1, quick=1),
    connections: int = 100,
    depth: int = 1,
) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        allow_connections(connections)
        count = requests.under(settings)
        with (
            tempfile.TemporaryDirectory(prefix="gyre-bench-") as folder,
            server(settings, Path(folder), connections) as served,
        ):
            script = Path(folder, "pipeline.lua")
            script.write_text(WRK_PIPELINE % depth)

            def run(command: Command) -> Sample:
                counted = "{requests}" in command.argv
                command = command.filled(
                    url=served.url, port=served.port, path=served.path, connections=connections,
                    depth=depth, script=script, requests=count, seconds=seconds.under(settings),
                )
                before = served.requests_so_far()
                usage, output = _usage_and_output(command, settings.measured_core)
                done, p99_ns = _read_report(output)
                seen = served.requests_so_far() - before
                # One that stops by the clock abandons what is in flight, to this run or the next.
                if not 0 <= seen - done <= connections * depth or counted and done != count:
                    raise Failed(f"counted {done} requests, and the server {seen}")
                return Sample(usage.cpu_ns / done, usage.wall_ns / done, p99_ns)

            yield run

    return workload
