"""How many requests are in flight, to whom, and on which connections."""
import contextlib
import threading
import time

import pytest

from command import finish, wait_until
from files import as_list, put, saved
from scripted import Server, once_set, response


class Gauge:
    """A reply that is held back, and counts how many are held."""

    def __init__(self, release):
        self.release, self.lock, self.held, self.peak = release, threading.Lock(), 0, 0

    def __call__(self, request):
        with self.lock:
            self.held += 1
            self.peak = max(self.peak, self.held)
        self.release.wait(60)
        time.sleep(0.002)
        with self.lock:
            self.held -= 1
        request.send(response(b"ok"))


@pytest.mark.parametrize("flags, hosts, peak", [
    ([], 1, 8),
    (["--per-host=3"], 1, 3),
    (["--per-host=2"], 3, 6),
    (["-j1"], 2, 1),
    (["-j5"], 3, 5),
    (["--per-host=1000"], 1, 256),
])
def test_requests_in_flight_reach_the_limit_and_never_pass_it(fetch, new_server, flags, hosts,
                                                              peak):
    gauge, servers = Gauge(threading.Event()), [new_server() for _ in range(hosts)]
    urls = [server.url(f"/{n}", gauge) for server in servers for n in range(peak + 10)]
    process = fetch.start("--discard", *flags, *urls)
    wait_until(lambda: gauge.held >= peak)
    time.sleep(0.05)  # a chance for one too many to arrive
    gauge.release.set()
    finish(process)
    assert gauge.peak == peak


def test_a_slow_first_host_does_not_hold_up_the_next(fetch, here, new_server, tmp_path):
    slow, quick, release = new_server(), new_server(), threading.Event()
    slow.default = once_set(release, response(b"late"))
    urls = [slow.url(f"/{n}") for n in range(1000)] + [quick.url(f"/{n}") for n in range(20)]
    process = fetch.start("-i", put(tmp_path / "list", as_list(urls)), "--timeout=0")
    wait_until(lambda: len(saved(here / quick.folder)) == 20)
    release.set()
    assert finish(process).err.startswith("1020 fetched, 0 failed;")


def test_every_spelling_of_a_host_shares_its_limit(fetch, server):
    forms = ["http://localhost:{}/a", "HTTP://LocalHost:{}/b", "http://me@localhost:{}/c",
             "http://localhost:0{}/d", "http://localhost:{}?e", "http:///localhost:{}/f"]
    fetch("--per-host=1", "--discard", *(form.format(server.port) for form in forms))
    assert [request.target for request in server.requests] == ["/a", "/b", "/c", "/d", "/?e", "/f"]
    assert len(server.connections) == 1


def test_connections_are_reused(fetch, server):
    fetch("--per-host=2", *(server.url(f"/{n}") for n in range(100)))
    assert len(server.requests) == 100 and len(server.connections) == 2


def test_a_small_error_page_does_not_cost_the_connection(fetch, server):
    server.default = response(b"missing", 404)
    fetch("-j1", *(server.url(f"/{n}") for n in range(10)), status=1)
    assert len(server.requests) == 10 and len(server.connections) == 1


def test_connection_close_is_obeyed(fetch, server):
    server.default = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
    fetch("-j1", *(server.url(f"/{n}") for n in range(5)))
    assert len(server.connections) == 5


@pytest.mark.parametrize("size", [10, 400_000])
def test_few_descriptors_and_many_hosts_blame_no_url(fetch, here, server, size):
    server.default = response(bytes(size))
    urls = [f"http://h{n % 75}.site.test:{server.port}/d/{n}" for n in range(150)]
    run = fetch(*urls, "--retries=0", under=["sh", "-c", 'ulimit -n 64; exec "$@"', "sh"])
    assert "ulimit -n is 64" in run.err
    assert list(saved(here).values()) == [bytes(size)] * 150


def test_connections_are_reused_among_more_hosts_than_are_kept(fetch):
    with contextlib.ExitStack() as stack:
        hosts = [stack.enter_context(contextlib.closing(Server())) for _ in range(12)]
        urls = [host.url(f"/{number}") for number in range(40) for host in hosts]
        fetch("--discard", "-j1", *urls)
    assert [len(host.connections) for host in hosts[:4]] == [2] * 4
    assert hosts[-1].requests[0].time < hosts[0].requests[-1].time
