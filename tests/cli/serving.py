"""Runs `gyre serve`, and talks to it."""
import contextlib
import http.client
import os
import pathlib
import signal
import socket
import ssl
import urllib.parse
from dataclasses import dataclass

from command import PATIENCE, finish, wait_until

SMALL, LARGE = 1000, 100_000  # one is served from memory, the other from its descriptor
HUGE = 64 << 20  # more than the kernel buffers, so that its response stays under way


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def put_huge(path):
    with path.open("wb") as file:
        file.truncate(HUGE)


def settle(path):
    """Waits until a file is old enough for the server to keep it."""
    clock = path.with_name(".clock")
    wait_until(lambda: clock.touch() or clock.stat().st_ctime > path.stat().st_ctime + 0.03)
    clock.unlink()


class Site:
    """A running server. `get` keeps to one connection."""

    def __init__(self, process, authority=None):
        self.process, self.authority = process, authority
        self.url = process.stdout.readline().decode().strip()
        assert self.url, process.stderr.read()
        self.connection = self.connect()

    @property
    def port(self):
        return urllib.parse.urlsplit(self.url).port

    def connect(self):
        if self.url.startswith("unix:"):
            connection = http.client.HTTPConnection("localhost")
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(PATIENCE)
            connection.sock.connect(self.url.removeprefix("unix:"))
            return connection
        if not self.authority:
            return http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)
        return http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=PATIENCE,
            context=ssl.create_default_context(cafile=self.authority))

    def get(self, target, method="GET", **headers):
        """Give a header as If_None_Match=tag."""
        self.connection.request(
            method, target, headers={k.replace("_", "-"): v for k, v in headers.items()})
        response = self.connection.getresponse()
        return Answer(response.status, response.headers, response.read())

    def get_anew(self, target):
        self.connection.close()
        self.connection = self.connect()
        return self.get(target)

    @contextlib.contextmanager
    def begun(self, target):
        """A response whose head has arrived, on a connection of its own."""
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET", target)
            with connection.getresponse() as response:
                yield response

    def exchange(self, request):
        """All that comes back for these bytes, up to a close."""
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as peer:
            peer.sendall(request)
            with peer.makefile("rb") as replies:
                return replies.read()

    def refuses(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0

    def workers(self):
        pid = self.process.pid
        return {int(child) for child in
                pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()}

    def await_workers(self, count):
        wait_until(lambda: len(self.workers()) == count)
        return self.workers()

    def message(self):
        return self.process.stderr.readline().decode()

    def finish(self, status=0):
        self.connection.close()
        return finish(self.process, status)

    def stop(self):
        self.connection.close()
        self.process.terminate()
        return self.finish()


@contextlib.contextmanager
def serving(gyre, backend, *args, listen="127.0.0.1:0", certificates=None, **options):
    """Unless the block ends the server, it must stop cleanly, having had nothing to complain of."""
    tls = ["--cert", certificates.path("good"), "--key", certificates.key] if certificates else []
    process = gyre.start("serve", "--backend", backend, "--listen", listen, *tls, *args,
                         bufsize=0, **options)
    site = Site(process, certificates and certificates.authority)
    try:
        yield site
    except BaseException:
        if process.returncode is None:  # until it is reaped, its id names no other group
            os.killpg(process.pid, signal.SIGKILL)
            print(process.communicate()[1].decode())
        raise
    if process.returncode is None:
        assert site.stop().err == ""
