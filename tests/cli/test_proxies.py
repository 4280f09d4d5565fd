"""--proxy and the proxy variables, against tinyproxy."""
import pytest

from daemons import Tinyproxy
from files import saved
from scripted import response


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    daemon = Tinyproxy(tmp_path_factory.mktemp("tinyproxy"))
    with daemon.running():
        yield daemon


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    daemon = Tinyproxy(tmp_path_factory.mktemp("tinyproxy"), "BasicAuth me secret")
    with daemon.running():
        yield daemon


def tunnels(proxy):
    return proxy.log.read_text().count(": CONNECT 127.0.0.1:")


def test_plain_requests_go_through(fetch, here, server, proxy):
    fetch("--proxy", proxy.address, *(server.url(f"/{n}") for n in range(20)))
    assert saved(here) == {f"{server.folder}/{n}": b"/%d" % n for n in range(20)}
    assert all("tinyproxy" in request.headers["Via"] for request in server.requests)


def test_https_is_tunnelled_and_still_verified(fetch, secure_nginx, trust, proxy):
    call, before = [trust, "--proxy", f"http://{proxy.address}"], tunnels(proxy)
    assert fetch.run(*call, "-o-", secure_nginx.url("/protocol")).out == b"HTTP/2.0"
    assert fetch(*call, secure_nginx.url("/", "wrong-name"), status=1).only["error"] == "tls"
    assert tunnels(proxy) == before + 2


def test_a_password_goes_to_the_proxy_alone(fetch, server, secure_server, trust, guarded):
    run = fetch("-v", trust, f"--proxy=me:secret@{guarded.address}", server.url("/a"),
                secure_server.url("/a"))
    assert b"secret" not in run.out + run.err.encode()
    for request in server.requests + secure_server.requests:
        assert not any("authorization" in name.lower() for name in request.headers)


def test_a_missing_password_is_not_retried(fetch, server, secure_server, trust, guarded):
    urls = [server.url("/a"), secure_server.url("/a")]
    run = fetch(trust, "--proxy", guarded.address, *urls, status=1)
    assert run.field("error") == dict.fromkeys(urls, "proxy")
    assert run.field("attempts") == dict.fromkeys(urls, 1)


def test_a_wrong_password_is_not_shown(fetch, secure_server, guarded):
    run = fetch(f"--proxy=me:hunter2@{guarded.address}", secure_server.url("/a"), status=1)
    assert run.only["error"] == "proxy" and b"hunter2" not in run.out + run.err.encode()


def test_a_tunnel_that_fails_is_retried(fetch, proxy, refusing_url):
    url = refusing_url.replace("http", "https")
    line = fetch("--proxy", proxy.address, url, "--retries=1", status=1).only
    assert (line["error"], line["attempts"]) == ("proxy", 2)


def test_the_proxy_resolves_the_name(fetch, server):
    server.default = response(b"hello")
    fetch("--proxy", server.origin, "http://missing.test/a?b")
    assert server.hits == {"http://missing.test/a?b": 1}


@pytest.mark.parametrize("names, no_proxy, flags, plain, secure", [
    ("http_proxy", "", [], True, False),
    ("https_proxy", "", [], False, True),
    ("HTTP_PROXY HTTPS_PROXY", "", [], False, True),
    ("all_proxy", "other.test", [], True, True),
    ("all_proxy", "other.test, 127.0.0.1", [], False, False),
    ("all_proxy", "127.0.0.0/8", [], False, False),
    ("all_proxy", "*", [], False, False),
    ("all_proxy", "", ["--proxy="], False, False),
])
def test_the_environment(fetch, server, secure_server, trust, proxy, names, no_proxy, flags, plain,
                         secure):
    env = {**dict.fromkeys(names.split(), f"http://{proxy.address}"), "no_proxy": no_proxy}
    before = tunnels(proxy)
    fetch(trust, *flags, server.url("/a"), secure_server.url("/a"), env=env)
    assert ("Via" in server.requests[0].headers, tunnels(proxy) > before) == (plain, secure)


def test_an_unusable_variable_is_not_bypassed(fetch, server, refusing_url):
    env = {"http_proxy": refusing_url.replace("http://", "socks5://me:secret@")}
    run = fetch(server.url("/a"), env=env, status=1)
    assert (run.only["error"], run.only["attempts"]) == ("proxy", 1) and not server.requests
    assert b"secret" not in run.out + run.err.encode()
