"""The programs of docs/examples that the tutorial does not walk through."""
import contextlib
import random
import socket
import threading

from command import PATIENCE, wait_until
from daemons import free_port
from scripted import response, then_stall
from sites import Site, links


def test_callbacks(example):
    assert example("callbacks").run().out == b"tick 1\ntick 2\ntick 3\nanswer 42\n"


def test_futures(example):
    lines = example("futures").run().out.splitlines()
    assert sorted(lines) == [b"far: Operation canceled", b"near answered first"]


def test_fetch_pages(example, server):
    a, b = server.url("/a", response(bytes(100_000))), server.url("/b", response(b"no", 404))
    lines = example("fetch_pages").run(a, b).out.decode().splitlines()
    assert sorted(lines) == [f"200 100000 {a}", f"404 2 {b}"]


def test_fetch_pages_stops_at_the_first_error(example, server, refusing_site):
    urls = server.url("/a", then_stall()), f"http://{refusing_site}/"
    run = example("fetch_pages").run(*urls, status=1)
    assert (run.out, run.err) == (b"", "fetch_pages: Connection refused\n")


def test_echo_serves_one_client_while_another_is_silent(example):
    address, data = ("127.0.0.1", free_port()), random.Random(1).randbytes(2_000_000)
    example("echo").start("%s:%d" % address)
    with socket.socket() as silent:
        wait_until(lambda: silent.connect_ex(address) == 0)
        with socket.create_connection(address, PATIENCE) as busy, busy.makefile("rb") as echoed:
            def send():
                busy.sendall(data)
                busy.shutdown(socket.SHUT_WR)
            threading.Thread(target=send, daemon=True).start()
            assert echoed.read() == data
        silent.settimeout(PATIENCE)
        silent.sendall(b"!")
        assert silent.recv(1) == b"!"


def test_echo_says_when_its_port_is_taken(example, server):
    run = example("echo").run(f"127.0.0.1:{server.port}", status=1)
    assert run.err == "echo: Address already in use\n"


def test_slow_site_skips_bodies_and_closes_when_asked(example):
    port = int(example("slow_site").start().stdout.readline().rsplit(b":", 1)[1])
    body = b"\r\n" * 1000
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as conn:
        conn.sendall(b"PUT /a HTTP/1.1\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)
                     + b"GET /b HTTP/1.1\r\nConnection: close\r\n\r\n")
        with conn.makefile("rb") as replies:
            assert replies.read().count(b"HTTP/1.1 200 OK") == 2


def test_crawl_titles(example):
    with contextlib.closing(Site()) as site:
        site.page("/a", "<title>Second\x1b</title>")
        seed = site.page("/", "<title>First</title>" + links("a", "drafts/b"))
        assert example("crawl_titles").run(seed).out.decode() == (
            f"{seed}\tFirst\n{seed}a\tSecond?\n")
