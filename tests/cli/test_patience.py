"""--timeout, --max-time and --retries."""
import time

import pytest

from files import saved
from scripted import head, in_turn, response, then_stall


def drip(count):
    def reply(request):
        request.send(head(count))
        for _ in range(count):
            time.sleep(0.02)
            request.send(b".")
    return reply


def test_timeout_ends_silence_at_any_stage_and_is_retried(fetch, here, server):
    urls = [server.url(f"/{n}", then_stall(sent))
            for n, sent in enumerate((b"", b"HTTP/1.1 200", head(5) + b"hel"))]
    run = fetch(*urls, "--timeout=100ms", "--retries=1", status=1)
    assert run.field("error") == dict.fromkeys(urls, "timeout")
    assert run.field("attempts") == dict.fromkeys(urls, 2)
    assert saved(here) == {}


def test_timeout_spares_a_slow_body_that_keeps_coming(fetch, here, server):
    path = fetch(server.url("/a", drip(50)), "--timeout=0.8", "--retries=0").only["path"]
    assert saved(here) == {path: b"." * 50}


def test_max_time_ends_a_body_and_its_clock_starts_with_the_request(fetch, here, server):
    endless, queued = server.url("/endless", drip(5000)), server.url("/queued")
    run = fetch(endless, queued, "-j1", "--max-time=0.8", status=1)
    assert run.field("error") == {endless: "timeout", queued: None}
    assert "time limit" in run.field("message")[endless]
    assert server.hits == {"/endless": 1, "/queued": 1}
    assert saved(here) == {f"{server.folder}/queued": b"/queued"}


def test_max_time_covers_retries(fetch, server):
    url = server.url("/a", response(b"", 503))
    assert fetch(url, "--max-time=300ms", "--retries=1000", status=1).only["attempts"] < 4


@pytest.mark.parametrize("flags, tries", [(["--retries=0"], 1), (["--retries=1"], 2), ([], 4)])
def test_retries_count_after_the_first_try(fetch, server, refusing_url, flags, tries):
    urls = [server.url("/a", response(b"", 503)), refusing_url]
    assert fetch(*urls, *flags, status=1).field("attempts") == dict.fromkeys(urls, tries)
    assert server.hits == {"/a": tries}


def test_only_statuses_that_may_pass_are_retried(fetch, server):
    passing, lasting = (408, 429, 500, 502, 503, 504), (302, 400, 401, 403, 404, 410, 501)
    urls = {status: server.url(f"/{status}", in_turn(response(b"", status), response(b"ok")))
            for status in passing + lasting}
    assert fetch(*urls.values(), status=1).field("status") == {
        url: 200 if status in passing else status for status, url in urls.items()}
