"""The programs of docs/examples."""
import contextlib
import os
import random
import socket
import threading

import pytest

from command import PATIENCE, Program, wait_until
from daemons import free_port
from scripted import response, then_stall


@pytest.fixture
def example(here, backend):
    """Gives a program by name, which runs on the back end under test."""
    class Example(Program):
        def start(self, *args, **options):
            return super().start(*args, env={"GYRE_BACKEND": backend}, **options)

    assert "GYRE_EXAMPLES" in os.environ, "set GYRE_EXAMPLES to the folder of built examples"
    with contextlib.ExitStack() as programs:
        yield lambda name: programs.enter_context(contextlib.closing(
            Example(os.path.join(os.environ["GYRE_EXAMPLES"], name), here)))


def test_callbacks(example):
    assert example("callbacks").run().out == b"tick 1\ntick 2\ntick 3\nanswer 42\n"


def test_futures(example):
    lines = example("futures").run().out.splitlines()
    assert sorted(lines) == [b"far: Operation canceled", b"near answered first"]


def test_fetch_pages(example, server):
    a, b = server.url("/a", response(bytes(100_000))), server.url("/b", response(b"no", 404))
    lines = example("fetch_pages").run(a, b).out.decode().splitlines()
    assert sorted(lines) == [f"200 100000 {a}", f"404 2 {b}"]


def test_fetch_pages_stops_at_the_first_error(example, server, refusing_url):
    run = example("fetch_pages").run(server.url("/a", then_stall()), refusing_url, status=1)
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
