"""HTTP servers that greet at {address}, under server/greetings.c, which checks every response."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from bench.driver import memory
from bench.driver.limits import allow_connections
from bench.driver.locate import in_build
from bench.driver.model import Command, Run, Sample, Settings, Size, Workload
from bench.driver.process import Process
from bench.workloads.h2load import serving_cost
from bench.workloads.nginx import free_port
from bench.workloads.static import _await_listening

NGINX_CONFIGURATION = Path(__file__).parent.parent / "server" / "nginx.conf"
ACTIVE_CONNECTIONS = 100
WARMING_REQUESTS = 10_000


@dataclass(frozen=True)
class _Server:
    pid: int
    port: int
    settings: Settings

    def memory(self) -> int:
        return memory.resident(self.pid) + memory.page_tables(self.pid)

    def load(
        self, connections: int, requests: int, depth: int = 1, headers: str = "bare",
        while_idle: Callable[[], None] = lambda: None,
    ) -> Sample:
        load = in_build("bench/server/load_greetings")(self.settings.build)
        load = load.with_arguments(self.port, self.pid, connections, depth, requests, headers)
        with Process(load, self.settings.other_core) as client:
            client.read_line()
            while_idle()
            client.send_line()
            return Sample.from_report(client.read_line(), requests)


@contextmanager
def _running(command: Command, settings: Settings, connections: int) -> Iterator[_Server]:
    slots = connections * 9 // 8 + 2 * ACTIVE_CONNECTIONS  # nearly full, a server sheds or waits
    allow_connections(slots * 8 // 7)
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="gyre-bench-") as prefix:
        template = Template(NGINX_CONFIGURATION.read_text())
        Path(prefix, "nginx.conf").write_text(template.substitute(PORT=port, CONNECTIONS=slots))
        command = command.filled(prefix=prefix, port=port, address=f"127.0.0.1:{port}")
        with Process(command, settings.measured_core) as process:
            _await_listening(process, port)
            yield _Server(process.pid, port, settings)


def greetings(
    requests: Size, depth: int = 1, headers: str = "bare", connections: int = ACTIVE_CONNECTIONS
) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        def run(command: Command) -> Sample:
            with _running(command, settings, ACTIVE_CONNECTIONS) as server:
                return server.load(connections, requests.under(settings), depth, headers)

        yield run

    return workload


def greetings_by_h2load(requests: Size, options: str = "", posted: int = 0) -> Workload:
    """Each request has a body of `posted` bytes."""

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        def run(command: Command) -> Sample:
            with _running(command, settings, ACTIVE_CONNECTIONS) as server:
                return serving_cost(
                    server.pid, f"http://127.0.0.1:{server.port}/hello", len("Hello, World!"),
                    requests, settings, [*options.split(), *["-d", body.name] * bool(posted)],
                )

        with tempfile.NamedTemporaryFile(prefix="gyre-bench-") as body:
            body.truncate(posted)
            yield run

    return workload


def idle_connections(connections: int) -> Workload:
    """What a server that has been busy grows by, when more clients ask once and then keep still.

    That leaves out the kernel's memory, and the table of connections that nginx fills at its start.
    """

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        def run(command: Command) -> Sample:
            sizes: list[int] = []
            with _running(command, settings, connections) as server:
                server.load(ACTIVE_CONNECTIONS, WARMING_REQUESTS)
                before = server.memory()
                server.load(connections, connections,
                            while_idle=lambda: sizes.append(server.memory()))
            return Sample((sizes[0] - before) / connections)

        yield run

    return workload
