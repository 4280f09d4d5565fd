"""Redis on loopback, and jobs on it."""
import contextlib
import itertools
import random
import shutil
import socket
import subprocess
import threading

import pytest

from command import Fetch, Program, environment, wait_until
from daemons import find_program, free_port


class Redis:
    """It logs every change before it answers, so it can be killed and started again."""

    def __init__(self, folder, *settings):
        self.folder, self.settings, self.port = folder, settings, free_port()
        self.url, self.process = f"redis://127.0.0.1:{self.port}/0", None
        folder.mkdir(exist_ok=True)
        # Debian's server is this same program, whose own package would start a service.
        (folder / "redis-server").symlink_to(
            shutil.which("redis-server") or find_program("redis-check-rdb", "redis-tools"))
        self.start()

    def start(self):
        log = self.folder / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [self.folder / "redis-server", "--bind", "127.0.0.1", "--port", str(self.port),
                 "--save", "", "--appendonly", "yes", "--appendfsync", "no", *self.settings],
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        wait_until(lambda: self.process.poll() is not None or "Ready to accept" in log.read_text())
        assert self.process.poll() is None, log.read_text()

    def close(self):
        self.process.kill()
        self.process.wait()

    @property
    def journal(self):
        """The file that holds all that was ever written."""
        (path,) = self.folder.rglob("*.aof")
        return path

    def ask(self, *words):
        return subprocess.run([find_program("redis-cli", "redis-tools"), "-p", str(self.port),
                               *words], capture_output=True, text=True, check=True).stdout.strip()


class FlakyRelay:
    """Stands before Redis, and cuts the connection in place of some calls, or of their answers.
    So many `farewells`, the calls by which a worker leaves, are lost besides."""

    def __init__(self, redis, seed, rate, farewells=0):
        self.redis, self.random, self.rate = redis, random.Random(seed), rate
        self.farewells = farewells
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        self.lost_calls = self.lost_answers = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self.listener.accept()[:1],
                                 daemon=True).start()

    def _relay(self, client):
        def words(source):
            for _ in range(int(source.readline()[1:])):
                yield source.read(int(source.readline()[1:]) + 2)[:-2]

        with contextlib.suppress(OSError, ValueError), client, client.makefile("rb") as calls, \
                socket.create_connection(("127.0.0.1", self.redis.port)) as server, \
                server.makefile("rb") as answers:
            while call := list(words(calls)):
                syncs = call[4:5] == [b"sync"]
                if syncs and call[5][-1] and self.farewells:
                    self.farewells -= 1
                    return
                luck = self.random.random() if syncs else 1
                if luck < self.rate / 2:
                    self.lost_calls += 1
                    return
                server.sendall(b"*%d\r\n" % len(call)
                               + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in call))
                answer = answers.readline()
                if answer.startswith(b"$"):
                    answer += answers.read(int(answer[1:]) + 2)
                if luck < self.rate:
                    self.lost_answers += 1
                    return
                client.sendall(answer)


class Job:
    """`crawl` and `fetch` start its workers."""
    names = itertools.count()

    def __init__(self, redis, program, folder, backend, name_server):
        self.url, self.name = redis.url, f"job-{next(self.names)}"
        self.crawl, self.fetch = (Worker(self, program, folder, backend, name_server, command)
                                  for command in ("crawl", "fetch"))
        self.program = Program(program, folder)

    @property
    def flags(self):
        return "--frontier", self.url, "--job", self.name

    def status(self, *args, **options):
        return self.program.run("status", *self.flags, *args, **options)

    @property
    def facts(self):
        """What gyre status says; nothing until there is a job."""
        out, _ = self.program.start("status", *self.flags).communicate()
        return dict(line.split(": ", 1) for line in out.decode().splitlines())

    def await_workers(self, count):
        wait_until(lambda: self.facts.get("workers") == str(count))

    def close(self):
        for runner in (self.crawl, self.fetch, self.program):
            runner.close()


class Worker(Fetch):
    def __init__(self, job, *args):
        super().__init__(*args)
        self.job = job

    def start(self, *args, **options):
        return super().start(*self.job.flags, *args, **options)


@pytest.fixture(scope="session")
def has_redis(program):
    refusal = subprocess.run([program, "status", "--frontier=none", "--job=x"], env=environment(),
                             capture_output=True, text=True).stderr
    if "lacks hiredis" in refusal:
        pytest.skip("Gyre was built without hiredis")


@pytest.fixture(scope="session")
def redis(has_redis, tmp_path_factory):
    with contextlib.closing(Redis(tmp_path_factory.mktemp("redis"))) as server:
        yield server


@pytest.fixture
def job(redis, program, here, backend, dnsmasq):
    with contextlib.closing(Job(redis, program, here, backend, dnsmasq.address)) as made:
        yield made


@pytest.fixture
def own_redis(job, tmp_path):
    """Moves the job to a server that the test may configure, and kill."""
    with contextlib.ExitStack() as servers:
        def start(*settings):
            server = servers.enter_context(contextlib.closing(Redis(tmp_path / "db", *settings)))
            job.url = server.url
            return server
        yield start
