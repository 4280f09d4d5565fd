"""Echo servers, which print their port, under load/echo.c, which checks every byte."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from bench.driver.limits import allow_connections
from bench.driver.locate import in_build
from bench.driver.model import Command, Run, Sample, Settings, Size, Workload
from bench.driver.process import Process


@contextmanager
def _under_load(
    command: Command, settings: Settings, connections: int, messages: int, *shape: object
) -> Iterator[Callable[[], Sample]]:
    """Starts the server and connects to it. Gives a function that measures one window."""
    load = in_build("bench/load_echo")(settings.build)
    with Process(command, settings.measured_core) as server:
        load = load.with_arguments(server.read_line(), server.pid, connections, messages, *shape)
        with Process(load, settings.other_core) as client:

            def window() -> Sample:
                client.send_line()
                try:
                    return Sample.from_report(client.read_line(), messages)
                finally:
                    server.check_running()

            yield window


def echo(connections: int, messages: Size, size: int = 64, churn: bool = False) -> Workload:
    shape = size, "churn" if churn else "keep"

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        allow_connections(connections)
        count = messages.under(settings)
        windows: dict[str, Callable[[], Sample]] = {}

        def run_fresh(command: Command) -> Sample:
            with _under_load(command, settings, connections, count, *shape) as window:
                return window()

        def run_kept(command: Command) -> Sample:
            """Connecting takes longer than a quick window, so servers stay up between rounds."""
            if (key := repr(command)) not in windows:
                server = _under_load(command, settings, connections, count, *shape)
                windows[key] = kept.enter_context(server)
            return windows[key]()

        with ExitStack() as kept:
            yield run_kept if settings.quick else run_fresh

    return workload
