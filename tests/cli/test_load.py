"""gyre load against servers."""
import contextlib
import json
import re
import signal
import socketserver
import threading
import time

import pytest

from command import PATIENCE, finish, wait_until
from daemons import Nginx
from scripted import in_turn, response, then_close, then_stall
from test_terminal import terminal  # noqa: F401


@pytest.fixture
def load(gyre, backend):
    """Runs with --json, and gives the object."""
    return lambda *args, **options: gyre.run(
        "load", "--backend", backend, "--json", *args, **options).only


class LoggingNginx(Nginx):
    """It ends each connection after 100 requests, whatever is pipelined behind them."""

    def servers(self):
        return "log_format brief '$status $bytes_sent';" + super().servers().replace(
            "root", "access_log access.log brief; keepalive_requests 100; root")

    def logged(self):
        return [line.split() for line in (self.prefix / "access.log").read_text().splitlines()]


@pytest.mark.parametrize("flags", [
    "-n 3k -c 50", "-d 100ms -c 20", "-d 100ms --pipeline 16", "-d 100ms --rate 5k --pipeline 2"])
def test_the_count_equals_nginxs_access_log(load, tmp_path, flags):
    nginx = LoggingNginx(tmp_path)
    with nginx.running():
        report = load(nginx.origin + "/tiny/", *flags.split())
        # nginx logs a request before it turns to another, so this one's line is the last.
        load(nginx.origin + "/none/", "-n1", "-c1", status=1)
        wait_until(lambda: "404" in dict(nginx.logged()))
    logged = nginx.logged()[:-1]
    assert report["requests"] == len(logged) > 0
    assert (report["statuses"], report["errors"]) == ({"200": len(logged)}, 0)
    assert report["bytes"] == sum(int(size) for _, size in logged)


def test_at_a_fixed_rate_p99_shows_a_stall_of_one_second(load, server):
    def stall(request):
        time.sleep(1)
        request.send(response(b""))

    # Only one request meets the stall. The Nth after it is due N ms later, so waits 1000 - N.
    url = server.url("/", in_turn(*[response(b"")] * 10, stall, response(b"")))
    report = load(url, "--rate", "1000", "-n", "1000", "-c1")
    assert (report["requests"], report["errors"]) == (1000, 0)
    latency = report["latency_ms"]
    assert latency["max"] >= 1000 and latency["p99"] >= 990 and latency["p50"] >= 500


def test_the_json_has_what_scripts_rely_on(load, nginx):
    report = load(nginx.origin + "/tiny/", "-n", "200")
    assert (report["requests"], report["errors"], report["connections"]) == (200, 0, 10)
    assert report["rps"] == pytest.approx(200 / report["seconds"])
    latency = [report["latency_ms"][key] for key in ("min", "p50", "p90", "p99", "p999", "max")]
    assert latency == sorted(latency) and 0 < latency[0] and latency[-1] <= report["seconds"] * 1e3


@pytest.mark.parametrize("flags", ["", "--pipeline 50", "--rate 20k"])
def test_https(load, secure_nginx, trust, flags):
    url = secure_nginx.url("/tiny/", "brief")
    report = load(url, trust, "-n", "100", "-c2", *flags.split())
    assert (report["statuses"], report["errors"]) == ({"200": 100}, 0)
    assert report["connects"] >= 5


def test_certificates_are_verified_unless_told_otherwise(load, secure_nginx, trust):
    url = secure_nginx.url("/tiny/", "wrong-name")
    report = load(url, trust, status=1)
    assert report["errors_by_kind"] == {"tls": 1} and report["latency_ms"]["p99"] is None
    assert load(url, "-k", "-n1", "-c1")["requests"] == 1
    rule = f"other.test:{secure_nginx.ports['wrong-name']}:127.0.0.1"
    named = url.replace("127.0.0.1", "other.test")
    assert load(named, trust, "--resolve", rule, "-n1", "-c1")["requests"] == 1


@contextlib.contextmanager
def recording_server(answer):
    """Gives its address, and all that it receives. `answer` gets that and the latest piece."""
    received = bytearray()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            while piece := self.request.recv(65536):
                received.extend(piece)
                self.request.sendall(answer(received, piece))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.timeout = PATIENCE
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield "%s:%d" % server.server_address, received


def test_tcp_echo(load):
    with recording_server(lambda _, piece: piece) as (address, received):
        report = load(f"tcp://{address}", "-n", "50", "-c1", "--pipeline", "4", "--body", "ping")
    assert (report["requests"], report["errors"], report["statuses"]) == (50, 0, {})
    assert received == b"ping" * 50


def test_method_headers_and_a_body_from_standard_input(load):
    body = bytes(range(256)) * 1000 + b"end"

    def answer(received, _):
        return response(b"") if received.endswith(body) else b""

    with recording_server(answer) as (address, received):
        load(f"http://me:secret@{address}/x", "-n1", "-c1", "-X", "PUT", "-H", "X-A: b",
             "--body-file", "-", input=body)
    first, *headers = bytes(received).removesuffix(b"\r\n\r\n" + body).decode().split("\r\n")
    assert first == "PUT /x HTTP/1.1"
    assert {"X-A: b", f"Content-Length: {len(body)}", f"Host: {address}",
            "Authorization: Basic bWU6c2VjcmV0"} <= set(headers)


def test_errors_are_counted_by_kind(load, server):
    url = server.url("/", in_turn(response(b""), then_close(b""), response(b"", 503),
                                  b"nonsense\r\n\r\n", response(b"")))
    report = load(url, "-n5", "-c1", status=1)
    assert report["errors_by_kind"] == {"closed": 1, "http": 1, "protocol": 1}
    assert (report["errors"], report["statuses"]) == (3, {"200": 2, "503": 1})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_results_so_far(gyre, backend, server, number):
    url = server.url("/", in_turn(response(b""), response(b""), then_stall()))
    process = gyre.start("load", "--backend", backend, "--json", "-c1", "-d1h", "--timeout=0", url)
    wait_until(lambda: len(server.requests) == 3)
    process.send_signal(number)
    report = json.loads(finish(process, 128 + number).out)
    assert (report["requests"], report["errors_by_kind"]) == (2, {"interrupted": 1})


def test_a_terminal_shows_a_live_line_then_percentiles_and_a_histogram(
        gyre, backend, server, terminal):  # noqa: F811
    seen = threading.Event()

    def last(request):
        seen.wait(PATIENCE)
        request.send(response(b"", 404))

    url = server.url("/", in_turn(*[response(b"")] * 9, last))
    process = terminal.start(gyre, "load", "--backend", backend, "-n10", "-c1", "--timeout=0", url)
    terminal.read(r"\r[\d.]+ s: 9/10 requests, \d+/s, p99 [\d.]+ [um]?s, 0 errors, 1 open\x1b")
    seen.set()
    summary = terminal.read().rpartition("\x1b[K")[2]
    finish(process, 1)
    assert summary.startswith("10 requests in ")
    assert "Status 200: 9\r\nStatus 404: 1\r\nErrors: 1\r\n  http: 1 " in summary
    assert re.search(r"p50 .*, p90 .*, p99 .*, p99\.9 .*, max ", summary)
    assert sum(map(int, re.findall(r"<= +\d+ [um]?s +(\d+) +[\d.]+% #+", summary))) == 10


def test_quiet_prints_only_failures(gyre, nginx):
    outcome = gyre.run("load", "-q", "-n5", nginx.origin + "/tiny/")
    assert (outcome.out, outcome.err) == (b"", "")
    assert b"http: 5" in gyre.run("load", "-q", "-n5", nginx.origin + "/none/", status=1).out
