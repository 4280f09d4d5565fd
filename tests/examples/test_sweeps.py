"""The examples, as they are, under each GYRE_FAULT: none may crash, leak or hang. Each is tried at
one place, or with GYRE_TEST_EVERY_PLACE=1 at every place, as `./run torture sweeps` does."""
import contextlib
import itertools
import os
import pathlib
import re
import signal
import socket

import pytest

from command import PATIENCE, Program, wait_until
from daemons import free_port
from jobs import Redis
from scripted import response, then_close

SWEPT = os.environ.get("GYRE_SWEPT_EXAMPLES", "")
EVERY_PLACE = os.environ.get("GYRE_TEST_EVERY_PLACE")
USUAL_PLACE = {"allocation": 9, "operation": 3, "cancel": 6}
TARGETS = {"hello": b"/hello/you", "static_files": b"/files/input"}

# Their arguments. Those with an {address} are servers.
ARGUMENTS = {
    "first": "", "callbacks": "", "futures": "", "ticket_race": "--fixed", "log_filter": "a 2",
    "subprocess": "cat", "fetch_pages": "http://{site}/a http://{site}/b",
    "crawl_titles": "http://{site}/", "download_save": "{site} .", "pipeline": "{site}",
    "pages_callbacks": "{site}", "pages_futures": "{site}", "pages_generators": "{site}",
    "pages_tasks": "{site}", "echo": "{address}", "chat": "{address}", "slow_site": "{address}",
    "proxy": "{address} {site}", "json_api": "{address} http://{site}",
    "microthreads": "", "redis/counter": "{redis}", "bank": "", "stall": "", "partition": "",
    "print_links": "", "latency": "http://{site}/", "hello": "{address}",
    "static_files": "{address}",
}
NEED_NO_LOOP = ["log_filter", "microthreads", "print_links"]
STOP_ON_SIGNALS = ["json_api", "hello", "static_files"]
NEED_NO_PEER = ["first", "callbacks", "futures", "ticket_race", "bank", "partition"]
FAULTS = [("allocation", "epoll"), ("operation", "epoll"), ("cancel", "epoll"), ("cancel", "uring")]
CASES = [(name, kind, backend) for name in ARGUMENTS for kind, backend in FAULTS
         if name != "partition" and (name not in NEED_NO_LOOP or kind == "allocation")]
CASES += [(name, kind, "sim") for name in NEED_NO_PEER for kind in USUAL_PLACE]


def visit(process, port, target):
    """A fault may cost the answer, but the connection has to end."""
    with socket.socket() as client:
        client.settimeout(PATIENCE)
        wait_until(lambda: process.poll() is not None
                   or client.connect_ex(("127.0.0.1", port)) == 0)
        if process.poll() is None:
            with contextlib.suppress(ConnectionError):
                client.sendall(b"GET %s HTTP/1.0\r\n\r\n" % target)
                client.recv(1)
    process.terminate()


def run(name, fault, backend, peers, folder):
    """Returns how many places there were, or None if the fault came."""
    path = os.path.join(SWEPT, "swept_" + name)
    if not os.path.exists(path):
        path = os.path.join(os.environ["GYRE_EXAMPLES"], name)
    port, serves = free_port(), "{address}" in ARGUMENTS[name]
    arguments = ARGUMENTS[name].format(address=f"127.0.0.1:{port}", **peers).split()
    with contextlib.closing(Program(path, folder)) as program, open(folder / "input") as lines:
        process = program.start(*arguments, stdin=lines,
                                env={"GYRE_BACKEND": backend, "GYRE_FAULT": fault})
        if serves:
            visit(process, port, TARGETS.get(name, b"/pages/1"))
        err = process.communicate(timeout=PATIENCE)[1].decode()
    # A server that has given up is no longer listening for the signal.
    killed = name in STOP_ON_SIGNALS and process.returncode == -signal.SIGTERM
    assert process.returncode in (0, 1) or killed, (fault, err)
    assert not re.search(r"Sanitizer|runtime error|^gyre: (?!GYRE_FAULT)", err, re.M), (fault, err)
    places = max(map(int, re.findall(r"there were (\d+) places", err)), default=None)
    if places is not None and not serves:
        assert process.returncode == (1 if name == "bank" else 0), ("without a fault", err)
    return places


@pytest.fixture
def peers(name, server, site, tmp_path):
    page = response(b'<a href="/a">a</a>', 200, b"Content-Type: text/html")
    server.default = then_close(page) if name.startswith("pages_") else page
    if "{redis}" not in ARGUMENTS[name]:
        yield {"site": site}
        return
    if not os.path.exists(os.path.join(os.environ["GYRE_EXAMPLES"], name)):
        pytest.skip("this build lacks hiredis")
    with contextlib.closing(Redis(tmp_path / "redis")) as redis:
        yield {"redis": redis.port}


def test_every_example_is_swept():
    folder = pathlib.Path(os.environ["GYRE_EXAMPLES"])
    built = {str(path.relative_to(folder)) for path in folder.rglob("*")
             if path.is_file() and os.access(path, os.X_OK)}
    assert built and not built - set(ARGUMENTS), "give its arguments in ARGUMENTS"


@pytest.mark.parametrize("name, kind, backend", CASES, indirect=["backend"])
def test_no_fault_harms(name, kind, backend, peers, tmp_path):
    (tmp_path / "input").write_text("a\nb\n<a href=/a>\n")
    (tmp_path / "public").symlink_to(".")
    if not EVERY_PLACE:
        run(name, f"{kind}:{USUAL_PLACE[kind]}", backend, peers, tmp_path)
        return
    # The count varies a little from run to run, and a worker's is not its supervisor's.
    usual = run(name, f"{kind}:{2 ** 60}", backend, peers, tmp_path)
    for nth in itertools.count(1):
        if run(name, f"{kind}:{nth}", backend, peers, tmp_path) is not None and nth > usual:
            break
    print(f"{name} {kind} {backend}: {nth - 1} places")
