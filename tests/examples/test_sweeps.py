"""The examples, as they are, under each GYRE_FAULT: none may crash, leak or hang. Each is tried at
one place, or with GYRE_TEST_PLACES=N at every place, up to N of them spread evenly."""
import contextlib
import os
import re
import signal
import socket

import pytest

from command import PATIENCE, Program, wait_until
from daemons import free_port
from scripted import response, then_close

SWEPT = os.environ.get("GYRE_SWEPT_EXAMPLES", "")
MOST_PLACES = int(os.environ.get("GYRE_TEST_PLACES", 0))
USUAL_PLACE = {"allocation": 9, "operation": 3, "cancel": 6}
REQUEST = b"GET /pages/1 HTTP/1.0\r\n\r\n"

# Their arguments. Those with an {address} are servers.
ARGUMENTS = {
    "callbacks": "", "futures": "", "ticket_race": "--fixed", "log_filter": "a 2",
    "subprocess": "cat", "fetch_pages": "http://{site}/a http://{site}/b",
    "crawl_titles": "http://{site}/", "download_save": "{site} .", "pipeline": "{site}",
    "pages_callbacks": "{site}", "pages_futures": "{site}", "pages_generators": "{site}",
    "pages_tasks": "{site}", "echo": "{address}", "chat": "{address}", "slow_site": "{address}",
    "proxy": "{address} {site}", "json_api": "{address} http://{site}",
}
NEED_NO_PEER = ["callbacks", "futures", "ticket_race"]
FAULTS = [("allocation", "epoll"), ("operation", "epoll"), ("cancel", "epoll"), ("cancel", "uring")]
CASES = [(name, kind, backend) for name in ARGUMENTS for kind, backend in FAULTS
         if name != "log_filter" or kind == "allocation"]
CASES += [(name, kind, "sim") for name in NEED_NO_PEER for kind in USUAL_PLACE]


def visit(process, port):
    """A fault may cost the answer, but the connection has to end."""
    with socket.socket() as client:
        client.settimeout(PATIENCE)
        wait_until(lambda: process.poll() is not None
                   or client.connect_ex(("127.0.0.1", port)) == 0)
        if process.poll() is None:
            with contextlib.suppress(ConnectionError):
                client.sendall(REQUEST)
                client.recv(1)
    process.terminate()


def run(name, fault, backend, site, folder):
    """Returns how many places there were, or None if the fault came."""
    path = os.path.join(SWEPT, "swept_" + name)
    if not os.path.exists(path):
        path = os.path.join(os.environ["GYRE_EXAMPLES"], name)
    port = free_port()
    arguments = ARGUMENTS[name].format(site=site, address=f"127.0.0.1:{port}").split()
    with contextlib.closing(Program(path, folder)) as program, open(folder / "input") as lines:
        process = program.start(*arguments, stdin=lines,
                                env={"GYRE_BACKEND": backend, "GYRE_FAULT": fault})
        if "{address}" in ARGUMENTS[name]:
            visit(process, port)
        err = process.communicate(timeout=PATIENCE)[1].decode()
    # A supervisor that has given up is no longer listening for the signal.
    assert process.returncode in (0, 1, -signal.SIGTERM if name == "json_api" else 0), (fault, err)
    assert not re.search(r"Sanitizer|runtime error|^gyre: (?!GYRE_FAULT)", err, re.M), (fault, err)
    return max(map(int, re.findall(r"there were (\d+) places", err)), default=None)


@pytest.mark.parametrize("name, kind, backend", CASES, indirect=["backend"])
def test_no_fault_harms(name, kind, backend, server, site, tmp_path):
    page = response(b'<a href="/a">a</a>', 200, b"Content-Type: text/html")
    server.default = then_close(page) if name.startswith("pages_") else page
    (tmp_path / "input").write_text("a\nb\na\n")
    places = [USUAL_PLACE[kind]]
    if MOST_PLACES:
        count = run(name, f"{kind}:{2 ** 60}", backend, site, tmp_path)
        places = range(1, count + 1, 1 + count // MOST_PLACES)
        print(f"{name} {kind} {backend}: {len(places)} of {count} places")
    for nth in places:
        run(name, f"{kind}:{nth}", backend, site, tmp_path)
