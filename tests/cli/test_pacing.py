"""Retry-After, --delay, --limit-rate, --max-size and the speed floor."""
import email.utils
import signal
import subprocess
import time

import pytest

from command import finish, wait_until
from files import as_list, put, saved
from scripted import head, in_turn, redirect, response, then_stall


def busy(after, status=429, *headers):
    return response(b"", status, b"Retry-After: " + after.encode(), *headers)


def in_two_seconds(request):
    request.send(busy(email.utils.formatdate(time.time() + 2, usegmt=True)))


def gaps(server):
    times = [request.time for request in server.requests]
    return [later - earlier for earlier, later in zip(times, times[1:])]


def drip(start, piece, count):
    def reply(request):
        request.send(start)
        for _ in range(count):
            time.sleep(0.02)
            request.send(piece)
    return reply


def test_retry_after_pauses_the_whole_host(fetch, new_server):
    replies = [busy("1"), in_two_seconds,
               busy("Sun, 06 Nov 1994 08:49:38 GMT", 503, b"Date: Sun, 06 Nov 1994 08:49:37 GMT")]
    servers = [new_server() for _ in replies]
    for server, reply in zip(servers, replies):
        server.default = in_turn(reply, response(b"ok"))
    fetch("--per-host=1", *(server.url(target) for server in servers for target in ("/a", "/b")))
    assert all(gaps(server)[0] >= 1 for server in servers)


def test_other_hosts_go_on_and_a_pause_can_be_interrupted(fetch, here, server, new_server):
    other = new_server()
    server.default = busy("9" * 30)
    process = fetch.start("-j1", server.url("/a"), server.url("/b"),
                          *(other.url(f"/{n}") for n in range(20)))
    wait_until(lambda: len(other.requests) == 20)
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    assert server.hits == {"/a": 1}


def test_retry_after_has_a_ceiling(fetch, server):
    fetch(server.url("/a", in_turn(busy("86400"), response(b"ok"))), "--max-retry-after=400ms")
    assert gaps(server)[0] >= 0.4


@pytest.mark.parametrize("after", ["soon", "-5", "", "Sun, 06 Nov 1994 08:49:37 GMT"])
def test_a_useless_retry_after_is_passed_over(fetch, server, after):
    assert fetch(server.url("/a", in_turn(busy(after), response(b"ok")))).only["attempts"] == 2


@pytest.mark.parametrize("limit", ["--retries=0", "--max-time=100"])
def test_a_run_does_not_wait_for_a_pause_that_serves_nothing(fetch, server, limit):
    assert fetch(server.url("/a", busy("300")), limit, status=1).only["attempts"] == 1


def test_a_host_that_only_redirected_is_not_paused(fetch, server, new_server):
    moved = server.url("/a", redirect(new_server().url("/busy", busy("300"))))
    run = fetch("-j1", "--retries=0", moved, server.url("/b"), status=1)
    assert [line["status"] for line in run.report] == [429, 200]


def test_delay_spaces_requests_and_retries(fetch, server):
    server.routes["/0"] = in_turn(response(b"", 500), response(b"ok"))
    fetch("--delay=300ms", *(server.url(f"/{n}") for n in range(3)))
    assert len(gaps(server)) == 3 and min(gaps(server)) >= 0.3


def test_delay_is_remembered_while_a_host_has_nothing_queued(fetch, here, server):
    process = fetch.start("--delay=500ms", "-i-", stdin=subprocess.PIPE)
    process.stdin.write(as_list([server.url("/a")]))
    process.stdin.flush()
    wait_until((here / server.folder / "a").exists)
    finish(process, input=as_list([server.url("/b")]))
    assert gaps(server)[0] >= 0.5


def test_delay_holds_up_no_other_host_nor_the_end(fetch, new_server):
    fetch("--delay=1h", "-j1", *(new_server().url("/a") for _ in range(3)))


def test_limit_rate_is_shared_and_stops_the_clocks(fetch, here, new_server):
    body = bytes(range(256)) * 200
    urls = [new_server().url("/a", response(body)) for _ in range(4)]
    began = time.monotonic()
    fetch(*urls, "--limit-rate=100K", "--max-time=1", "--speed-floor=1M", "--speed-time=1",
          "--retries=0")
    assert time.monotonic() - began >= 1.9
    assert list(saved(here).values()) == [body] * 4


def test_limit_rate_over_http2(fetch, here, secure_nginx, trust):
    body = bytes(range(256)) * 8192
    put(secure_nginx.site / "paced", body)
    began = time.monotonic()
    fetch(trust, "--limit-rate=16M", *(secure_nginx.url(f"/paced?{n}") for n in range(8)))
    assert time.monotonic() - began >= 0.9
    assert list(saved(here).values()) == [body] * 8


def test_max_size(fetch, here, server):
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n"
    cases = [(response(bytes(1024)), None), (chunked % (1024, bytes(1024)), None),
             (then_stall(head(1025)), "too_large"), (chunked % (1025, bytes(1025)), "too_large")]
    expected = {server.url(f"/{n}", reply): error for n, (reply, error) in enumerate(cases)}
    run = fetch(*expected, "--max-size=1k", status=1)
    assert run.field("error") == expected and run.field("attempts") == dict.fromkeys(expected, 1)
    assert list(saved(here).values()) == [bytes(1024)] * 2


def test_the_speed_floor_ends_a_drip_at_any_stage(fetch, here, server):
    starts = [b"HTTP/1.1 200 OK\r\nX: ", head(5000), head(100_000) + bytes(50_000)]
    urls = [server.url(f"/{n}", drip(start, b".", 5000)) for n, start in enumerate(starts)]
    for line in fetch(*urls, "--speed-time=300ms", "--retries=1", status=1).report:
        assert (line["error"], line["attempts"]) == ("timeout", 2) and "slowly" in line["message"]
        assert line["ms"] >= 600
    assert saved(here) == {}


@pytest.mark.parametrize("flags", [["--speed-floor=2", "--speed-time=1"],
                                   ["--speed-floor=0", "--speed-time=100ms"]])
def test_the_speed_floor_can_be_lowered(fetch, server, flags):
    assert fetch(server.url("/a", drip(head(60), b".", 60)), *flags).only["attempts"] == 1
