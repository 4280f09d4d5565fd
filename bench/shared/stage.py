"""A site, an empty Redis, and the workers of one job."""

import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.driver.locate import on_path
from bench.driver.model import Command, Failed
from bench.driver.process import Process, output_of
from bench.shared import site


def _fields(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {name: value.strip() for name, _, value in pairs}


@dataclass(frozen=True)
class Stage:
    gyre: Path
    redis_port: int
    site_port: int
    hosts: int
    pages: int  # in all

    def url(self, path: str, host: int = 1) -> str:
        return f"http://127.0.0.{host}:{self.site_port}{path}"

    def command(self, verb: str, *arguments: str) -> Command:
        return Command([str(self.gyre), verb, "--frontier", f"redis://127.0.0.1:{self.redis_port}",
                        "--job", "bench", *arguments])

    def worker(self, *arguments: str) -> Process:
        return Process(self.command("crawl", "--discard", "--ignore-robots", *arguments), None)

    def status(self) -> dict[str, str]:
        return _fields(output_of(self.command("status")))

    def ask(self, *words: str) -> str:
        return output_of(Command([on_path("redis-cli"), "-p", str(self.redis_port), *words]))

    def info(self) -> dict[str, str]:
        return _fields(self.ask("info", "everything"))

    def crawl(self, workers: int, jobs: int) -> float:
        """Returns the seconds from the first worker's start to the last one's exit."""
        seeds = [self.url(site.path_of(0), host) for host in range(1, self.hosts + 1)]
        started = time.monotonic()
        with ExitStack() as stack:
            for each in [stack.enter_context(self.worker(f"-j{jobs}", *seeds))
                         for _ in range(workers)]:
                each.wait()
        seconds = time.monotonic() - started
        if (fetched := self.status()["fetched"]) != str(self.pages):
            raise Failed(f"fetched {fetched} of {self.pages} pages")
        return seconds


@contextmanager
def stage(gyre: Path, hosts: int, pages_each: int, delay_ms: int) -> Iterator[Stage]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="gyre-bench-") as folder:
        # Debian's server is this same program, whose own package would start a service.
        server = Path(folder, "redis-server")
        server.symlink_to(shutil.which("redis-server") or on_path("redis-check-rdb"))
        redis_command = Command([str(server), "--bind", "127.0.0.1", "--port", str(port), "--dir",
                                 folder, "--save", "", "--appendonly", "yes"])
        site_command = Command([sys.executable, "-m", site.__name__])
        with Process(redis_command, None) as redis, Process(
                site_command.with_arguments(hosts, pages_each, delay_ms), None) as pages:
            while "Ready to accept" not in redis.read_line():
                continue
            yield Stage(gyre, port, int(pages.read_line()), hosts, hosts * pages_each)
