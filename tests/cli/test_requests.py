"""-H, -A, -u and -b."""
import pytest

from files import put, saved
from scripted import redirect, response


def test_headers_are_added_replaced_and_removed(fetch, server):
    fetch(server.url("/a"), "-H", "X-One: 1", "-H", "Host: other.test", "-H", "Accept:", "-A", "me")
    headers = server.requests[0].headers
    assert (headers["X-One"], headers["Host"], headers["User-Agent"]) == ("1", "other.test", "me")
    assert "Accept" not in headers


def test_a_header_can_be_sent_empty(fetch, server):
    fetch(server.url("/a"), "-H", "X-Empty;")
    assert server.requests[0].headers["X-Empty"] == ""


def test_an_empty_user_agent_is_not_sent(fetch, server):
    fetch(server.url("/a"), "-A", "")
    assert "User-Agent" not in server.requests[0].headers


@pytest.mark.parametrize("call", [
    ["-H", "X: secret\r\nY: 2"], ["-H", "X: secret\n"], ["-H", "X: secret\r"], ["-H", "X secret"],
    ["-A", "secret\nY: 2"], ["-b", "a=secret\r\nY: 2"], ["--proxy", "me:secret@127.0.0.1:bad"],
    ["--usr=me:secret"],
])
def test_an_unusable_value_is_refused_and_not_shown(fetch, here, server, call):
    run = fetch(server.url("/a"), *call, status=2)
    assert "secret" not in run.err and not server.requests and not list(here.iterdir())


def test_basic_authentication(fetch, here, server):
    run = fetch("-v", "-u", "me:secret", server.url("/a"), server.url("/b", response(b"", 401)),
                status=1)
    assert {each.headers["Authorization"] for each in server.requests} == {"Basic bWU6c2VjcmV0"}
    assert b"secret" not in run.out + run.err.encode() + b"".join(saved(here / ".gyre").values())


def test_cookies_from_strings_and_a_file(fetch, here, server):
    put(here / "jar", b"# Netscape HTTP Cookie File\n"
                      b".site.test\tTRUE\t/\tFALSE\t9999999999.25\tours\t3\n"
                      b"other.test\tFALSE\t/\tFALSE\t0\ttheirs\t4\n"
                      b".site.test\tTRUE\t/\tFALSE\t1\texpired\t5\n")
    fetch(f"http://a.site.test:{server.port}/", "-b", "a=1", "-b", "jar", "-b", "b=2")
    assert server.requests[0].headers["Cookie"] == "a=1; b=2; ours=3"


def test_a_servers_cookies_are_kept_for_the_run(fetch, server):
    login = server.url("/login", redirect("/home", 302, b"Set-Cookie: id=7"))
    fetch("-j1", login, server.url("/next"))
    fetch(server.url("/later"))
    assert {each.target: each.headers.get("Cookie") for each in server.requests} == {
        "/login": None, "/home": "id=7", "/next": "id=7", "/later": None}
