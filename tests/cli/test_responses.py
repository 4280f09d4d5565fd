"""What servers send, well formed or not."""
import random
import socket
import struct

import pytest

from files import saved
from scripted import head, in_turn, response, then_close

OK = b"HTTP/1.1 200 OK\r\n"
REST = b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"

READABLE = {
    "chunks": CHUNKED + b"2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n",
    "until close": then_close(b"HTTP/1.0 200 OK\r\n\r\nhello"),
    "LF only": (OK + REST).replace(b"\r", b""),
    "no colon": OK + b"just words\r\n" + REST,
    "odd bytes": OK + b"ETag: \xff\x01\x7f\x1b\r\n" + REST,
    "20 KB header": OK + b"Set-Cookie: " + b"c" * 20_000 + b"\r\n" + REST,
    "250 KB of headers": OK + (b"X: " + b"x" * 995 + b"\r\n") * 250 + REST,
    "103 first": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + REST,
    "the same length twice": OK + b"Content-Length: 5\r\n" + REST,
}
FATAL = {
    "conflicting lengths": OK + b"Content-Length: 4\r\n" + REST,
    "negative length": OK + b"Content-Length: -5\r\n\r\nhello",
    "270 KB of headers": OK + (b"X: " + b"x" * 995 + b"\r\n") * 270 + REST,
    "not HTTP": b"SSH-2.0-OpenSSH\r\n\r\n",
}
CUT = {
    "short of its length": head(10) + b"hello",
    "large and short": head(2_000_000) + bytes(1_000_000),
    "no last chunk": CHUNKED + b"5\r\nhello\r\n",
    "inside a chunk": CHUNKED + b"5\r\nhel",
    "inside the head": OK + b"Content-Le",
}


def reset(request):
    request.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    raise ConnectionResetError  # the server then closes the socket


@pytest.mark.parametrize("form", READABLE)
def test_the_client_reads_on(fetch, here, server, form):
    line = fetch(server.url("/a", READABLE[form])).only
    assert (line["status"], line["bytes"], line["attempts"]) == (200, 5, 1)
    assert saved(here) == {line["path"]: b"hello"}


@pytest.mark.parametrize("form", FATAL)
def test_a_fatal_head_is_not_retried(fetch, here, server, form):
    line = fetch(server.url("/a", FATAL[form]), status=1).only
    assert (line["error"], line["attempts"]) == ("protocol", 1)
    assert saved(here) == {}


def test_a_cut_response_is_retried_and_never_saved(fetch, here, server):
    urls = [server.url(f"/{n}", then_close(data)) for n, data in enumerate(CUT.values())]
    run = fetch(*urls, "--retries=1", status=1)
    assert run.field("error") == dict.fromkeys(urls, "truncated")
    assert run.field("attempts") == dict.fromkeys(urls, 2)
    assert saved(here) == {}


def test_a_retry_holds_nothing_of_the_cut_try(fetch, here, server):
    urls = [server.url(f"/{n}", in_turn(then_close(data), response(b"whole")))
            for n, data in enumerate(CUT.values())]
    assert fetch(*urls).field("bytes") == dict.fromkeys(urls, 5)
    assert list(saved(here).values()) == [b"whole"] * len(CUT)


def test_a_reset_does_not_end_a_body_that_runs_until_close(fetch, here, server):
    def reply(request):
        request.send(OK + b"\r\nhel")
        reset(request)
    assert fetch(server.url("/a", reply), "--retries=0", status=1).only["error"] == "truncated"
    assert saved(here) == {}


@pytest.mark.parametrize("closing", [then_close(b""), reset], ids=["close", "reset"])
def test_a_stale_connection_costs_no_retry(fetch, here, server, closing):
    urls = [server.url("/a"), server.url("/b", in_turn(closing, response(b"/b")))]
    assert fetch(*urls, "-j1", "--retries=0").field("attempts") == dict.fromkeys(urls, 1)
    assert server.hits == {"/a": 1, "/b": 2} and len(server.connections) == 2
    assert sorted(saved(here).values()) == [b"/a", b"/b"]


def test_bodies_of_every_size_in_chunks_of_any_size(fetch, here, server):
    chance, bodies = random.Random(1), {}
    for size in (0, 1, 65_535, 65_536, 262_143, 262_144, 262_145, 5_000_000):
        body = bodies[f"{server.folder}/{size}"] = chance.randbytes(size)
        cuts = sorted({0, size, *(chance.randint(0, size) for _ in range(50))})
        chunks = [b"%x\r\n%b\r\n" % (end - at, body[at:end]) for at, end in zip(cuts, cuts[1:])]
        server.routes[f"/{size}"] = CHUNKED + b"".join(chunks) + b"0\r\n\r\n"
    fetch(*map(server.url, server.routes))
    assert saved(here) == bodies
