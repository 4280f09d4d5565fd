"""Location, and what follows a request to another origin."""
import pytest

from files import saved
from scripted import redirect, response

PRIVATE = ["-u", "me:secret", "-H", "X-Token: secret", "-b", "given=secret"]
PRIVATE_HEADERS = {"Authorization", "X-Token", "Cookie"}


@pytest.mark.parametrize("location, target", [
    ("/café", "/caf%C3%A9"), (b"/caf\xe9", "/caf%E9"), ("/a b", "/a%20b"), ("../x?y", "/x?y"),
    ("?q", "/in/start?q"), ("/a%2Fb", "/a%2Fb"),
])
def test_a_file_is_named_after_the_url_as_given(fetch, here, server, location, target):
    line = fetch(server.url("/in/start", redirect(location))).only
    assert (line["final_url"], line["status"], line["attempts"]) == (server.url(target), 200, 1)
    assert saved(here) == {f"{server.folder}/in/start": target.encode()}


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_to_another_host(fetch, server, new_server, status):
    other = f"//other.site.test:{new_server().port}/x"
    assert fetch(server.url("/a", redirect(other, status))).only["final_url"] == "http:" + other


def test_a_failure_says_where_it_ended(fetch, server):
    gone = server.url("/gone", response(b"", 404))
    line = fetch(server.url("/a", redirect(gone)), status=1).only
    assert (line["final_url"], line["status"], line["error"]) == (gone, 404, "http")


def test_twenty_hops_and_no_more(fetch, server):
    urls = [server.url(f"/{n}", redirect(f"/{n + 1}")) for n in range(21)]
    assert fetch(*urls[:2], status=1).field("error") == {urls[0]: "redirect", urls[1]: None}


@pytest.mark.parametrize("location, hits", [("/a", 21), ("mailto:me", 1), ("http://[", 1)])
def test_a_hopeless_redirect_is_not_retried(fetch, here, server, location, hits):
    line = fetch(server.url("/a", redirect(location)), status=1).only
    assert (line["error"], line["attempts"], server.hits) == ("redirect", 1, {"/a": hits})
    assert saved(here) == {}


def test_private_values_stay_with_their_origin(fetch, server, new_server):
    other = new_server()
    server.routes["/b"] = redirect(other.url("/c"))
    fetch(*PRIVATE, "-A", "mine", server.url("/a", redirect("/b")))
    assert [PRIVATE_HEADERS <= set(each.headers) for each in server.requests] == [True, True]
    (elsewhere,) = other.requests
    assert not PRIVATE_HEADERS & set(elsewhere.headers)
    assert elsewhere.headers["User-Agent"] == "mine"


def test_from_https_to_http_only_plain_cookies_follow(fetch, server, secure_server, trust):
    moved = redirect(server.url("/b"), 302, b"Set-Cookie: a=1; Secure", b"Set-Cookie: b=2")
    fetch(trust, *PRIVATE, secure_server.url("/a", moved))
    assert PRIVATE_HEADERS <= set(secure_server.requests[0].headers)
    headers = server.requests[0].headers
    assert PRIVATE_HEADERS & set(headers) == {"Cookie"} and headers["Cookie"] == "b=2"


def test_a_urls_password_stays_behind(fetch, server, new_server):
    other = new_server()
    fetch(server.url("/a", redirect(other.url("/b"))).replace("//", "//me:secret@"))
    assert "Authorization" in server.requests[0].headers
    assert "Authorization" not in other.requests[0].headers


def test_a_password_in_a_location_is_hidden(fetch, here, server):
    run = fetch("-v", server.url("/a", redirect(server.url("/b").replace("//", "//me:secret@"))))
    assert run.only["final_url"] == server.url("/b").replace("//", "//me:***@")
    assert b"secret" not in run.out + run.err.encode() + b"".join(saved(here / ".gyre").values())
