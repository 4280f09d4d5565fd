"""A private nginx on a free loopback port, and its account of what it served."""

import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from bench.driver.locate import on_path, version_in
from bench.driver.model import Command, Failed, Missing
from bench.driver.process import Process

PATIENCE_S = 5


def wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def make_certificate(path: Path) -> None:
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=bench"
    subprocess.run(
        [on_path("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1",
         "-out", path, "-keyout", path.with_name("key.pem")],
        check=True, capture_output=True, timeout=PATIENCE_S,
    )


def nginx_version() -> str:
    try:
        argv = [on_path("nginx"), "-v"]
    except Missing:
        return "missing"
    return version_in(subprocess.run(argv, capture_output=True, timeout=PATIENCE_S).stderr.decode())


@dataclass(frozen=True)
class Nginx:
    prefix: Path
    port: int
    tls_port: int

    @property
    def root(self) -> Path:
        return self.prefix / "www"

    @property
    def certificate(self) -> Path:
        return self.prefix / "certificate.pem"

    def _take_log(self) -> list[str]:
        """The log is buffered, so a request of our own marks the point up to which to wait."""
        log, mark = self.prefix / "access.log", "204 0 /mark\n"
        try:
            with socket.create_connection(("127.0.0.1", self.port), PATIENCE_S) as connection:
                connection.sendall(b"GET /mark HTTP/1.0\r\n\r\n")
                connection.recv(1024)
        except OSError as error:
            raise Failed(f"nginx does not answer: {error}") from None
        if not wait_until(lambda: mark in log.read_text()):
            raise Failed("nginx does not write its log")
        lines = log.read_text().replace(mark, "").splitlines()
        log.write_text("")
        return lines

    @contextmanager
    def expecting(self, sizes: Mapping[str, int], status: int = 200) -> Iterator[None]:
        """Fails unless the block has each of these paths sent whole, once, and nothing else."""
        try:
            yield
        finally:
            served = Counter(self._take_log())
        wanted = Counter(
            f"{status} {'OK' if path.startswith('/chunked/') else size} {path}"
            for path, size in sizes.items()
        )
        if served != wanted:
            lacking, extra = wanted - served, served - wanted
            raise Failed(
                f"nginx's log lacks {lacking.total()} responses and has {extra.total()} others, "
                f"such as {next(iter(extra or lacking))!r}"
            )


def loopback_hosts(count: int) -> list[str]:
    return [f"127.0.0.{number + 1}" for number in range(count)]


@contextmanager
def running_nginx(core: int, hosts: int = 1) -> Iterator[Nginx]:
    program = on_path("nginx")
    with tempfile.TemporaryDirectory(prefix="gyre-bench-") as prefix:
        nginx = Nginx(Path(prefix), free_port(), free_port())
        nginx.root.mkdir()
        make_certificate(nginx.certificate)
        template = Template(Path(__file__).with_name("nginx.conf").read_text())
        listen = [f"listen {host}:{nginx.port} backlog=4096;" for host in loopback_hosts(hosts)]
        configuration = template.safe_substitute(LISTEN=" ".join(listen), TLS_PORT=nginx.tls_port)
        (nginx.prefix / "nginx.conf").write_text(configuration)
        command = Command([program, "-p", prefix, "-c", "nginx.conf", "-e", "stderr"])
        with Process(command, core) as process:

            def listening() -> bool:
                process.check_running()
                return (nginx.prefix / "nginx.pid").exists()  # written once the port is bound

            if not wait_until(listening):
                raise Failed("nginx did not start")
            yield nginx
