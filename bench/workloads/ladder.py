"""Clients of load/slow_pages.c, as common/ladder_work.h describes them.

Every run gets a server on a new port, and the server closes first. So the connections that earlier
runs leave in TIME_WAIT take no ports from a client.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.driver import memory
from bench.driver.limits import allow_connections
from bench.driver.locate import in_build
from bench.driver.model import Command, Run, Sample, Settings, Workload
from bench.driver.process import Process

DELAY_MS = 100


@contextmanager
def _fetching(
    command: Command, settings: Settings, pages: int, pace: str, amount: int
) -> Iterator[tuple[Process, Process]]:
    """Gives the server and the client. The block must read up to the client's pause."""
    serve = in_build("bench/load_slow_pages")(settings.build).with_arguments(pages, pace, amount)
    with Process(serve, settings.other_core) as server:
        command = command.with_arguments(server.read_line(), pages)
        with Process(command, settings.measured_core) as client:
            yield server, client
            client.send_line()
            client.wait()
        server.wait()


def _read_report(client: Process, pages: int) -> Sample:
    per_page = Sample.from_report(client.read_line(), pages)
    client.read_line()
    return per_page


def _peak_bytes(command: Command, settings: Settings, pages: int, at_once: int) -> int:
    """Looking at a thousand processes takes longer than they would live, so the server waits."""
    with _fetching(command, settings, pages, "hold", at_once) as (server, client):
        client.read_line()
        server.read_line()
        beside = memory.page_tables(client.pid) + memory.added_by_children(client.pid)
        held = memory.resident(client.pid)
        server.send_line()
        _read_report(client, pages)
        return max(held, memory.peak_resident(client.pid)) + beside


def ladder(pages: int) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        allow_connections(pages)
        peaks: dict[str, int] = {}

        def run(command: Command) -> Sample:
            with _fetching(command, settings, pages, "delay", DELAY_MS) as (_, client):
                at_once = int(client.read_line())
                per_page = _read_report(client, pages)
            if (key := repr(command)) not in peaks:
                peaks[key] = _peak_bytes(command, settings, pages, at_once)
            wall_ns = per_page.wall_ns and per_page.wall_ns * pages
            return Sample(per_page.cost * pages, wall_ns, peak_bytes=peaks[key], at_once=at_once)

        yield run

    return workload
