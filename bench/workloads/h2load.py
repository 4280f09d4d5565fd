"""What a server spends under h2load, whose counts of statuses and of body bytes are checked."""

import time
from collections.abc import Sequence

from bench.driver.locate import on_path
from bench.driver.model import Command, Failed, Sample, Settings, Size
from bench.driver.process import output_of

CONNECTIONS = 16
# The same work for every server, whatever it prefers.
SAME_CRYPTOGRAPHY = ["--groups", "X25519", "--tls13-ciphers", "TLS_AES_128_GCM_SHA256"]


def _cpu_ns(pid: int) -> int:
    """Python lacks clock_getcpuclockid; this is the id that it gives on Linux."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def serving_cost(
    pid: int, url: str, size: int, requests: Size, settings: Settings, options: Sequence[str]
) -> Sample:
    """Every response must have a body of `size` bytes. A short run warms the server first."""

    def ask(count: int) -> None:
        h2load = Command([on_path("h2load"), "--h1", *SAME_CRYPTOGRAPHY, *options])
        report = output_of(
            h2load.with_arguments("-c", CONNECTIONS, "-n", count, url), settings.other_core
        )
        if f"status codes: {count} 2xx" not in report or f"({count * size}) data" not in report:
            raise Failed(f"not a clean run: {report[-900:]}")

    ask(2 * CONNECTIONS)
    count, cpu_ns, started = requests.under(settings), _cpu_ns(pid), time.monotonic_ns()
    ask(count)
    return Sample((_cpu_ns(pid) - cpu_ns) / count, (time.monotonic_ns() - started) / count)
