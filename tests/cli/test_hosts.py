"""Host names and addresses."""
import pytest

from files import saved


@pytest.mark.parametrize("given, sent", [
    ("www.site.test", "www.site.test"),
    ("WWW.Site.Test", "www.site.test"),
    ("b\u00fccher.site.test", "xn--bcher-kva.site.test"),
    ("localhost", "localhost"),
])
def test_a_name_is_resolved_sent_and_saved_under(fetch, here, server, given, sent):
    fetch(f"http://{given}:{server.port}/a")
    assert [request.headers["Host"] for request in server.requests] == [f"{sent}:{server.port}"]
    assert saved(here) == {f"{sent}_{server.port}/a": b"/a"}


def test_a_name_that_does_not_exist_is_not_retried(fetch, server):
    line = fetch(f"http://missing.test:{server.port}/", status=1).only
    assert (line["error"], line["message"], line["attempts"]) == ("dns", "Host name not found", 1)


def test_an_ipv6_address(fetch, here, new_server):
    try:
        server = new_server("::1")
    except OSError as error:
        pytest.skip(f"no IPv6 on loopback: {error}")
    path = fetch(server.url("/a")).only["path"]
    assert server.requests[0].headers["Host"] == f"[::1]:{server.port}"
    assert saved(here) == {path: b"/a"}
