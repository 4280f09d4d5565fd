"""Programs that ask load/names.c, at {server}, for {count} names, and time and check themselves."""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.driver.locate import in_build
from bench.driver.model import Run, Settings, Size, Workload
from bench.driver.process import Process
from bench.workloads.self_timed import self_timed


def lookup(names: Size) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        serve = in_build("bench/load_names")(settings.build)
        with Process(serve, settings.other_core) as server, self_timed(names)(settings) as run:
            address = f"127.0.0.1:{server.read_line()}"
            yield lambda command: run(command.filled(server=address))

    return workload
