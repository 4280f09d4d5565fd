"""The servers that load generators are timed against. Each counts the requests that it gets."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from string import Template

from bench.driver.locate import in_build, on_path
from bench.driver.model import Command, Failed, Settings
from bench.driver.process import Process
from bench.workloads.nginx import PATIENCE_S, free_port, make_certificate, wait_until

LARGE_SIZE = 100_000


@dataclass(frozen=True)
class Served:
    port: int
    path: str
    requests_so_far: Callable[[], int]
    scheme: str = "http"

    @property
    def url(self) -> str:
        return f"{self.scheme}://127.0.0.1:{self.port}{self.path}"


# Given a scratch folder and the number of connections to expect, runs a server.
Server = Callable[[Settings, Path, int], AbstractContextManager[Served]]


@contextmanager
def hello(settings: Settings, folder: Path, connections: int) -> Iterator[Served]:
    with Process(in_build("bench/c10k/load_hello")(settings.build), settings.other_core) as server:

        def requests_so_far() -> int:
            server.send_line()
            return int(server.read_line())

        yield Served(int(server.read_line()), "/hello", requests_so_far)


def _ask_nginx_for_its_count(status_port: int) -> int:
    try:
        with closing(HTTPConnection("127.0.0.1", status_port, PATIENCE_S)) as connection:
            connection.request("GET", "/")
            return int(connection.getresponse().read().splitlines()[2].split()[2])
    except OSError as error:
        raise Failed(f"nginx does not answer: {error}") from None


def nginx(path: str = "/hello", secure: bool = False) -> Server:
    @contextmanager
    def server(settings: Settings, prefix: Path, connections: int) -> Iterator[Served]:
        program, port, status_port = on_path("nginx"), free_port(), free_port()
        make_certificate(prefix / "certificate.pem")
        (prefix / "large").write_bytes(Random(0).randbytes(LARGE_SIZE))
        template = Template(Path(__file__).with_name("load.conf").read_text())
        slots = 2 * connections  # it closes idle connections when it is nearly full
        (prefix / "nginx.conf").write_text(template.substitute(
            PORT=port, STATUS_PORT=status_port, TLS="ssl" * secure, CONNECTIONS=slots
        ))
        command = Command([program, "-p", str(prefix), "-c", "nginx.conf", "-e", "stderr"])
        with Process(command, settings.other_core) as process:
            if not wait_until((prefix / "nginx.pid").exists):
                process.check_running()
                raise Failed("nginx did not start")
            own_requests = itertools.count(1)
            yield Served(
                port, path, lambda: _ask_nginx_for_its_count(status_port) - next(own_requests),
                "https" if secure else "http",
            )

    return server
