"""Content-Encoding."""
import gzip
import subprocess
import zlib

import pytest

from daemons import find_program
from files import put, saved
from scripted import in_turn, redirect, response, then_close

TEXT = b"".join(b"line %d\n" % n for n in range(30_000))


def through(program):
    return lambda data: subprocess.run([find_program(program, program), "-c", "-1"], input=data,
                                       capture_output=True, check=True).stdout


CODINGS = {
    "gzip": (b"gzip", gzip.compress),
    "deflate": (b"deflate", zlib.compress),
    "bare deflate": (b"deflate", lambda data: zlib.compress(data)[2:-4]),
    "brotli": (b"br", through("brotli")),
    "zstd": (b"zstd", through("zstd")),
    "two": (b"deflate, GZIP", lambda data: gzip.compress(zlib.compress(data))),
}


def coded(body, name=b"gzip"):
    return response(body, 200, b"Content-Encoding: " + name)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_body_is_decoded_and_a_cut_one_retried(fetch, here, server, coding):
    name, encode = CODINGS[coding]
    whole, cut = coded(encode(TEXT), name), coded(encode(TEXT)[:-3], name)
    mended, hopeless = server.url("/mended", in_turn(cut, whole)), server.url("/cut", cut)
    run = fetch(mended, hopeless, "--retries=1", status=1)
    assert run.field("error") == {mended: None, hopeless: "truncated"}
    assert run.field("attempts") == {mended: 2, hopeless: 2}
    assert saved(here) == {f"{server.folder}/mended": TEXT}


def test_an_unknown_coding_is_kept_as_sent(fetch, server):
    assert fetch.run("-o-", server.url("/a", coded(TEXT, b"none"))).out == TEXT


def test_a_compressed_file_is_kept_as_sent(fetch, server):
    packed = gzip.compress(TEXT)
    assert fetch.run("-o-", server.url("/x.tar.gz", coded(packed))).out == packed


def test_a_wrong_checksum_is_a_failure(fetch, here, server):
    packed = bytearray(gzip.compress(TEXT))
    packed[-6] ^= 1
    line = fetch(server.url("/a", coded(bytes(packed))), status=1).only
    assert (line["error"], line["attempts"]) == ("protocol", 1) and saved(here) == {}


def test_a_bomb_is_stopped_by_default(fetch, server):
    bomb = gzip.compress(bytes(10_000_000)) * 200
    line = fetch("--discard", server.url("/a", coded(bomb)), status=1).only
    assert (line["error"], line["attempts"]) == ("too_large", 1) and line["bytes"] < 110_000_000


@pytest.mark.parametrize("flags, error", [
    ([], None),
    (["--decode-size=1M"], "too_large"),
    (["--decode-size=1M", "--decode-ratio=5000"], None),
    (["--max-size=1M"], "too_large"),
])
def test_the_limits_can_be_changed(fetch, here, server, flags, error):
    url = server.url("/a", coded(gzip.compress(bytes(5_000_000))))
    assert fetch(url, *flags, status=int(bool(error))).only["error"] == error
    assert len(saved(here)) == (not error)


def test_a_compressed_file_is_not_compressed_again(fetch, secure_nginx, server, trust):
    packed = gzip.compress(TEXT)
    for name in ("x.tar.gz", "blob"):
        put(secure_nginx.site / "gzip" / name, packed)
    moved = server.url("/x.tgz", redirect(secure_nginx.url("/gzip/blob")))
    for url in (secure_nginx.url("/gzip/x.tar.gz"), moved):
        assert fetch.run(trust, "-o-", url).out == packed


def test_a_stream_cut_before_its_first_byte(fetch, here, server):
    cut = then_close(b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n")
    assert fetch("--retries=0", server.url("/a", cut), status=1).only["error"] == "truncated"
    assert fetch(server.url("/empty", coded(b""))).only["bytes"] == 0
