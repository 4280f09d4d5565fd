"""TLS and HTTP/2, against nginx and against a server that never sends close_notify."""
import random

import pytest

from files import as_list, put, saved
from scripted import head, response, then_close

VERSIONS = pytest.mark.parametrize("version", [[], ["--http1.1"]], ids=["h2", "h1"])


def body_of(fetch, *args):
    return fetch.run("-o", "-", *args).out


def test_http2_unless_told_otherwise(fetch, secure_nginx, trust):
    assert body_of(fetch, trust, secure_nginx.url("/protocol")) == b"HTTP/2.0"
    assert body_of(fetch, trust, secure_nginx.url("/protocol"), "--http1.1") == b"HTTP/1.1"


def test_a_name_is_sent_and_verified(fetch, secure_nginx, trust):
    assert body_of(fetch, trust, secure_nginx.url("/name", host="a.site.test")) == b"a.site.test"


def test_resolve_fixes_an_address_for_one_port(fetch, secure_nginx, trust):
    fixed, other = (secure_nginx.url("/name", kind, "fixed.test") for kind in ("good", "brief"))
    rule = f"--resolve=fixed.test:{secure_nginx.ports['good']}:127.0.0.1"
    assert fetch(trust, rule, fixed, other, status=1).field("error") == {fixed: None, other: "dns"}


@pytest.mark.parametrize("host", ["127.0.0.1", "a.site.test"])
@pytest.mark.parametrize("kind, cause", [
    ("expired", "expired"), ("self-signed", "self-signed"), ("wrong-name", "another host name")])
def test_a_bad_certificate_is_refused_once(fetch, here, secure_nginx, trust, kind, cause, host):
    url = secure_nginx.url("/tiny/a", kind, host)
    line = fetch(trust, url, status=1).only
    assert (line["error"], line["attempts"]) == ("tls", 1) and cause in line["message"]
    assert saved(here) == {}
    assert body_of(fetch, "--insecure", url) == b"tiny"


def test_an_unknown_authority_is_refused(fetch, secure_nginx):
    line = fetch(secure_nginx.url("/tiny/a"), status=1).only
    assert (line["error"], line["attempts"]) == ("tls", 1) and "trusted" in line["message"]


def test_https_to_a_plain_port(fetch, nginx):
    line = fetch("--insecure", nginx.origin.replace("http", "https"), status=1).only
    assert (line["error"], line["attempts"]) == ("tls", 1)


@VERSIONS
def test_a_client_certificate(fetch, here, secure_nginx, certificates, trust, version):
    call, own = [trust, *version, secure_nginx.url("/client", "picky")], certificates.path("client")
    assert fetch(*call, status=1).only["status"] == 400
    assert body_of(fetch, *call, "--cert", own, "--key", certificates.key) == b"CN=client"
    both = put(here / "both.pem", own.read_bytes() + certificates.key.read_bytes())
    assert body_of(fetch, *call, "--cert", both) == b"CN=client"


def test_http2_shares_one_connection(fetch, here, secure_nginx, trust):
    fetch(trust, "--per-host=50", *(secure_nginx.url(f"/connection/{n}") for n in range(200)))
    assert len(saved(here)) == 200 and len(set(saved(here).values())) == 1


@pytest.mark.parametrize("per_host", [8, 200])
def test_goaway_costs_no_retry(fetch, secure_nginx, trust, per_host):
    urls = [secure_nginx.url(f"/tiny/{n}", "brief") for n in range(600)]
    run = fetch(trust, "-i-", "--discard", f"--per-host={per_host}", input=as_list(urls))
    assert run.field("attempts") == dict.fromkeys(urls, 1)
    assert run.field("bytes") == dict.fromkeys(urls, 4)


@VERSIONS
def test_a_large_file_among_small_ones(fetch, here, secure_nginx, trust, version):
    body = random.Random(1).randbytes(1_000_003) * 40
    put(secure_nginx.site / "large", body)
    large, small = secure_nginx.url("/large"), [secure_nginx.url(f"/tiny/{n}") for n in range(50)]
    path = here / fetch(trust, *version, "--retries=0", large, *small).field("path")[large]
    whole = path.read_bytes() == body
    path.unlink()
    assert whole


@VERSIONS
def test_gzip_is_undone(fetch, secure_nginx, trust, version):
    text = b"".join(b"line %d\n" % n for n in range(100_000))
    put(secure_nginx.site / "gzip/text", text)
    call = [trust, *version, secure_nginx.url("/gzip/text")]
    assert body_of(fetch, *call) == text
    assert body_of(fetch, *call, "-H", "Accept-Encoding: gzip").startswith(b"\x1f\x8b")


def test_no_close_notify_is_fine_only_after_a_framed_body(fetch, here, secure_server, trust):
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n"
    cases = [(response(b"hello"), None), (chunked + b"0\r\n\r\n", None),
             (head(9) + b"hello", "truncated"), (chunked, "truncated"),
             (b"HTTP/1.1 200 OK\r\n\r\nhello", "truncated")]
    expected = {secure_server.url(f"/{n}", then_close(data)): error
                for n, (data, error) in enumerate(cases)}
    assert fetch(trust, *expected, "--retries=0", status=1).field("error") == expected
    assert list(saved(here).values()) == [b"hello"] * 2
