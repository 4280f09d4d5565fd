"""The command's largest limits, from both sides and under caps. `./run torture` runs these."""
import contextlib
import gzip
import json
import os
import random
import socket

import pytest

from command import PATIENCE
from scripted import response
from serving import serving
from sites import document, links

CAPPED = ("prlimit", f"--data={1 << 30}", "--cpu=60")


@pytest.mark.parametrize("target, most, reason", [
    (lambda n, origin: "/" + "a" * (n - len(origin) - 1), 4096, "too_long"),
    (lambda n, origin: "".join(f"/s{i}" for i in range(n)), 64, "too_long"),
    (lambda n, origin: "/same" * n, 4, "repeats"),
    (lambda n, origin: "/7" * n, 8, "repeats"),
], ids=["bytes", "segments", "repeats", "repeats of a number"])
def test_what_a_crawl_takes_for_a_trap(crawl, site, target, most, reason):
    within, beyond = target(most, site.origin), target(most + 1, site.origin)
    site.page(within)
    run = crawl(site.page("/", links(within, beyond)), "--discard", under=CAPPED)
    assert site.once("/", within) and site.skips(run) == {beyond: reason}


def test_a_crawl_goes_1000_links_deep(crawl, site):
    site.robots("")
    site.default = lambda request: request.answer(document(links(int(request.target[1:]) + 1)))
    run = crawl(site.url("/0"), "--discard", under=CAPPED)
    assert len(site.fetched) == 1001 and site.skips(run) == {"/1001": "depth"}


@pytest.mark.parametrize("over", [0, 1])
def test_a_page_of_128_mib_is_converted(crawl, here, site, over):
    site.page("/next.html")
    url = site.page("/big.html", links("/next.html").ljust((128 << 20) + over))
    crawl(url, "--convert-links", status=over, under=CAPPED)
    (path,) = here.rglob("big.html")
    with path.open() as page:
        assert page.readline() == links("/next.html" if over else "next.html")
    path.unlink()


def test_a_listing_has_100000_entries(gyre, backend, here):
    for number in range(100_000):
        os.mknod(here / f"f{number}")
    with serving(gyre, backend, ".", under=CAPPED) as site:
        assert site.get("/").body.count(b'href="f') == 100_000
        os.mknod(here / "further")
        assert site.get("/").body.count(b'href="f') == 100_000


def coded(body, codings=b"gzip"):
    return response(body, 200, b"Content-Encoding: " + codings)


@pytest.mark.parametrize("over", [0, 1])
def test_a_body_may_expand_without_bound_to_100_mb(fetch, server, over):
    body = gzip.compress(bytes(10_000_000)) * 10 + gzip.compress(bytes(over))
    line = fetch("--discard", server.url("/a", coded(body)), status=over, under=CAPPED).only
    assert line["error"] == ("too_large" if over else None)


@pytest.mark.parametrize("ratio, error", [(490, None), (510, "too_large")])
def test_a_larger_body_may_expand_500_times(fetch, server, ratio, error):
    size, noise = 1_000_000, random.Random(1).randbytes(2000)
    members = (gzip.compress(noise[:count].ljust(size, b"\0")) for count in range(600, 1100, 20))
    member = min(members, key=lambda packed: abs(size / len(packed) - ratio))
    assert abs(size / len(member) - ratio) < 5
    run = fetch("--discard", server.url("/a", coded(member * 150)), status=int(bool(error)),
                under=CAPPED)
    assert run.only["error"] == error


@pytest.mark.parametrize("count", [2, 3])
def test_two_codings_are_undone(fetch, server, count):
    body = b"text"
    for _ in range(count):
        body = gzip.compress(body)
    url = server.url("/a", coded(body, b", ".join([b"gzip"] * count)))
    run = fetch.run("-o-", url, status=count - 2, under=CAPPED)
    assert run.out == b"text" if count == 2 else "more than two" in run.err


def test_frames_may_lie_20_deep(crawl, site):
    site.robots("")
    site.default = lambda request: request.answer(
        document(f'<iframe src="/{int(request.target[1:]) + 1}"></iframe>'))
    run = crawl(site.url("/0"), "--discard", "--depth=0", under=CAPPED)
    assert len(site.fetched) == 21 and site.skips(run) == {"/21": "depth"}


def test_a_range_may_have_64_parts(gyre, backend, here):
    (here / "file").write_bytes(bytes(100_000))
    with serving(gyre, backend, ".", under=CAPPED) as site:
        answers = [site.get("/file", Range="bytes=" + ",".join(
            f"{1000 * n}-{1000 * n}" for n in range(count))) for count in (64, 65)]
    assert [answer.status for answer in answers] == [206, 200]
    assert answers[0].body.count(b"Content-Range") == 64


def test_a_server_has_seven_eighths_of_its_descriptors_for_connections(gyre, backend):
    with (serving(gyre, backend, ".", under=(*CAPPED, "--nofile=256")) as site,
          contextlib.ExitStack() as stack):
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", site.port), PATIENCE))
                   for _ in range(225)]
        request = b"OPTIONS * HTTP/1.1\r\nHost: test\r\n\r\n"
        for client in (clients[224], clients[223], clients[223]):
            client.sendall(request)
            assert client is clients[224] or client.recv(1000)
        clients[224].setblocking(False)
        with pytest.raises(BlockingIOError):
            clients[224].recv(1)
        clients[0].close()
        clients[224].settimeout(PATIENCE)
        assert clients[224].recv(1000)


def test_a_server_may_have_1024_workers(gyre, backend):
    gyre.run("serve", "--workers=1025", status=2)
    with serving(gyre, backend, ".", "--workers=1024", under=CAPPED) as site:
        site.await_workers(1024)
        assert {site.get_anew("/").status for _ in range(100)} == {200}


def test_a_load_may_pipeline_10000_requests(gyre, backend, server):
    """The server answers none until it has them all."""
    gyre.run("load", server.url("/"), "--pipeline=10001", status=2)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        load = gyre.start("load", f"http://127.0.0.1:{listener.getsockname()[1]}/", "-c1", "--json",
                          "-n10001", "--pipeline=10000", "--backend", backend, under=CAPPED)
        listener.settimeout(PATIENCE)
        with listener.accept()[0] as peer, peer.makefile("rb") as requests:
            for count in (10_000, 1):
                for _ in range(count):
                    while requests.readline().strip():
                        pass
                peer.sendall(response(b"") * count)
            assert json.loads(load.communicate(timeout=PATIENCE)[0])["requests"] == 10_001
    assert load.returncode == 0


@pytest.mark.parametrize("over", [0, 1])
def test_a_load_may_send_a_body_of_256_mib(gyre, backend, here, over):
    with (here / "body").open("wb") as file:
        file.truncate((256 << 20) + over)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        load = gyre.start("load", f"http://127.0.0.1:{listener.getsockname()[1]}/", "-c1", "-n1",
                          "--body-file=body", "--timeout=0", "--backend", backend, under=CAPPED)
        listener.settimeout(PATIENCE)
        if not over:
            with listener.accept()[0] as peer, peer.makefile("rb") as request:
                while request.readline().strip():
                    pass
                assert sum(len(request.read(1 << 20)) for _ in range(256)) == 256 << 20
                peer.sendall(response(b""))
        err = load.communicate(timeout=PATIENCE)[1]
    assert load.returncode == 2 * over and (b"256 MiB" in err) == over, err


def test_a_silent_name_server_is_asked_12_times_for_each_family(gyre, backend):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        run = gyre.run("fetch", "--discard", "--retries=0", "--backend", backend, "--dns-servers",
                       f"127.0.0.1:{silent.getsockname()[1]}", "http://site.test./", status=1,
                       under=CAPPED)
        assert "did not answer" in run.err
        silent.setblocking(False)
        for _ in range(2 * 12):
            silent.recv(512)
        with pytest.raises(BlockingIOError):
            silent.recv(512)
