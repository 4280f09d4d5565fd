"""A running gyre serve, its clients, and what /proc says of it."""

import json
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bench.driver import memory
from bench.driver.model import Command, Failed
from bench.driver.process import TIME_LIMIT_S, Process

FILE_SIZES = {"small": 1000, "medium": 10_000, "large": 8 << 20}
CROWD = Path(__file__).resolve().parent.parent / "load" / "crowd.py"
ESTABLISHED, CLOSE_WAIT, LISTENING = 1, 8, 10
OPEN = {ESTABLISHED, CLOSE_WAIT}


class TcpSocket(NamedTuple):
    port: int
    peer_port: int
    state: int
    unsent: int


def _tcp_sockets() -> Iterator[TcpSocket]:
    for line in Path("/proc/net/tcp").read_text().splitlines()[1:]:
        _, _, port, _, peer_port, state, unsent, *_ = line.replace(":", " ").split()
        yield TcpSocket(*(int(field, 16) for field in (port, peer_port, state, unsent)))


@dataclass(frozen=True)
class Setup:
    gyre: Path
    backend: str
    server_core: int | None = None
    client_core: int | None = None

    def command(self, subcommand: str, *arguments: object) -> Command:
        return Command([str(self.gyre), subcommand]).with_arguments(
            "--backend", self.backend, *arguments
        )


def wait_for(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIME_LIMIT_S
    while not condition():
        if time.monotonic() > deadline:
            raise Failed(f"gave up waiting for {what}")
        time.sleep(0.01)


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def report_of(load: Process) -> Any:
    return json.loads(load.read_line())


@dataclass(frozen=True)
class Stage:
    setup: Setup
    server: Process
    port: int
    access_log: Path

    def load(self, *arguments: object, path: str = "/small") -> Process:
        command = self.setup.command("load", "--json", f"http://127.0.0.1:{self.port}{path}")
        return Process(command.with_arguments(*arguments), self.setup.client_core)

    def crowd(self, manner: str, count: int, number: int = 0) -> Process:
        """Each number has an address of its own, and so its own ephemeral ports."""
        command = Command([sys.executable, str(CROWD), manner])
        return Process(
            command.with_arguments(self.port, count, f"127.0.0.{2 + number}"),
            self.setup.client_core,
        )

    def workers(self) -> list[int]:
        children = Path(f"/proc/{self.server.pid}/task/{self.server.pid}/children")
        return [int(child) for child in children.read_text().split()]

    def memory(self) -> int:
        pids = [self.server.pid, *self.workers()]
        return sum(memory.resident(pid) + memory.page_tables(pid) for pid in pids)

    def send_queues(self, state: int) -> list[int]:
        """For each of the server's sockets in that state, the bytes that the kernel holds."""
        return [s.unsent for s in _tcp_sockets() if (s.port, s.state) == (self.port, state)]

    def has_clients(self) -> bool:
        """Whether a client has yet to close its end, and so may not have read all."""
        return any(s.peer_port == self.port and s.state in OPEN for s in _tcp_sockets())

    def terminate(self) -> None:
        os.kill(self.server.pid, signal.SIGTERM)


@contextmanager
def _reserved_port() -> Iterator[int]:
    """Clients go on dialling after the server has gone, and must not reach a newcomer."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def staged(setup: Setup, workers: int = 0, logging: bool = False) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="gyre-bench-") as folder, _reserved_port() as port:
        for name, size in FILE_SIZES.items():
            Path(folder, name).write_bytes(bytes(size))
        log = Path(folder, "access.log")
        command = setup.command(
            "serve", folder, "--listen", f"127.0.0.1:{port}",
            *(["--workers", workers] if workers else []),
            *(["--access-log", log] if logging else []),
        )
        with Process(command, setup.server_core) as server:
            server.read_line()
            yield Stage(setup, server, port, log)
