"""A second run asks only whether each file has changed."""
import os
import shutil

import pytest

from files import as_list, put, saved
from scripted import in_turn, redirect, response
from versioned import DATE, DATE_IN_SECONDS, Versioned, noise

SIZES = pytest.mark.parametrize("size", [0, 1000, 300_000])


@SIZES
@pytest.mark.parametrize("validators", [{}, {"date": None}, {"etag": None}, {"etag": 'W/"1"'}])
def test_unchanged_then_changed(fetch, here, server, size, validators):
    file = Versioned(noise(size), **validators)
    path = fetch(server.url("/a", file)).only["path"]
    before = (here / path).stat()
    run = fetch(server.url("/a"))
    assert [run.only[key] for key in ("ok", "status", "bytes", "path")] == [True, 304, size, path]
    assert run.err.startswith("1 fetched (1 unchanged), 0 failed")
    assert (here / path).stat().st_ctime_ns == before.st_ctime_ns
    file.change(noise(size, 1))
    assert fetch(server.url("/a")).only["status"] == 200
    assert saved(here) == {path: noise(size, 1)}
    assert fetch(server.url("/a")).only["status"] == 304


@SIZES
def test_a_file_has_the_servers_date(fetch, here, server, size):
    file = Versioned(noise(size))
    path = here / fetch(server.url("/a", file)).only["path"]
    assert path.stat().st_mtime == DATE_IN_SECONDS
    file.change(file.body)
    fetch(server.url("/a"))
    assert path.stat().st_mtime == DATE_IN_SECONDS + 24 * 3600
    assert fetch(server.url("/a")).only["status"] == 304


@pytest.mark.parametrize("date", ["soon", "Fri, 31 Dec 9999 23:59:59 GMT", "1 Jan 1700 00:00:00"])
def test_an_odd_date_does_no_harm(fetch, here, server, date):
    file = Versioned(noise(300_000), date=date)
    assert [fetch(server.url("/a", file)).only["status"] for _ in range(2)] == [200, 304]


def test_a_large_file_that_changes_under_the_same_date(fetch, here, server):
    file = Versioned(noise(300_000))
    path = fetch(server.url("/a", file)).only["path"]
    file.change(noise(300_000, 1), date=DATE)
    assert [fetch(server.url("/a")).only["status"] for _ in range(2)] == [200, 304]
    assert saved(here) == {path: file.body}


@pytest.mark.parametrize("size", [1000, 300_000])
@pytest.mark.parametrize("flags", [[], ["--skip-existing"]])
@pytest.mark.parametrize("spoil", [
    lambda path: path.unlink(),
    lambda path: os.truncate(path, 10),
    lambda path: path.write_bytes(bytes(path.stat().st_size)),
], ids=["deleted", "cut", "edited"])
def test_a_file_that_is_no_longer_whole_is_fetched_again(fetch, here, server, size, flags, spoil):
    url = server.url("/a", Versioned(noise(size)))
    spoil(here / fetch(url).only["path"])
    line = fetch(url, *flags).only
    assert line["status"] == 200 and (here / line["path"]).read_bytes() == noise(size)


def test_skip_existing_asks_only_for_what_is_missing(fetch, here, server):
    old, new = server.url("/old"), server.url("/new")
    fetch(old)
    run = fetch("--skip-existing", "-v", old, new)
    assert server.hits == {"/old": 1, "/new": 1} and f"kept {old}" in run.err
    assert run.field("attempts") == {old: 0, new: 1} and run.field("bytes") == {old: 4, new: 4}
    assert run.field("path")[old] == f"{server.folder}/old"


def test_a_date_in_the_second_of_the_response_is_not_relied_on(fetch, here, server):
    file = Versioned(b"one", etag=None, headers=[f"Date: {DATE}".encode()])
    path = fetch(server.url("/a", file)).only["path"]
    file.body = b"two"
    fetch(server.url("/a"))
    assert saved(here) == {path: b"two"}


@pytest.mark.parametrize("header", [
    b'ETag: "other"', b"Last-Modified: Mon, 02 Mar 2020 00:00:00 GMT"])
def test_a_304_about_another_version_is_not_believed(fetch, here, server, header):
    url = server.url("/a", in_turn(Versioned(b"one"), response(b"", 304, header), response(b"two")))
    fetch(url)
    path = fetch("--retries=0", url).only["path"]
    assert saved(here) == {path: b"two"}


def test_a_304_that_was_not_asked_for_is_a_failure(fetch, server):
    assert fetch(server.url("/a", response(b"", 304)), status=1).only["error"] == "http"


def test_a_redirect_that_now_leads_elsewhere(fetch, here, server):
    server.url("/v1", Versioned(b"one")), server.url("/v2", Versioned(b"two"))
    url = server.url("/latest", redirect("/v1"))
    assert [fetch(url).only["status"] for _ in range(2)] == [200, 304]
    path = fetch(server.url("/latest", redirect("/v2"))).only["path"]
    assert saved(here) == {path: b"two"}


def test_the_users_own_condition_stands_alone(fetch, server):
    fetch(server.url("/a", Versioned(b"one")))
    fetch("-H", 'If-None-Match: "mine"', server.url("/a"))
    asked = server.requests[1].headers
    assert asked["If-None-Match"] == '"mine"' and "If-Modified-Since" not in asked


def test_one_name_for_another_url(fetch, here, server):
    fetch("-o", "file", server.url("/a", Versioned(b"one")))
    fetch("-o", "file", "--skip-existing", server.url("/b", Versioned(b"two")))
    assert saved(here) == {"file": b"two"}


@pytest.mark.parametrize("flags", [[], ["--flat"], ["--fsync"]])
def test_a_copied_folder_of_clashing_names_against_nginx(fetch, here, nginx, flags):
    for name in ("again/index.html", "again/sub/index.html", "again/large"):
        put(nginx.site / name, noise(200_000 if "large" in name else 100))
    urls = as_list(nginx.origin + "/again/" + target for target in (
        "", "index.html", "sub/", "large", *(f"large?{number}" for number in range(20))))
    first = fetch("-i", "-", "-d", "one", *flags, input=urls)
    shutil.copytree(here / "one", here / "two", copy_function=shutil.copy)
    second = fetch("-i", "-", "-d", "two", *flags, input=urls)
    assert set(second.field("status").values()) == {304}
    assert second.field("path") == {
        url: "two" + path.removeprefix("one") for url, path in first.field("path").items()}


def test_another_variant_is_fetched_anew(fetch, here, server):
    file = Versioned(b"hello", etag=None)
    path = fetch("-H", "Accept-Language: en", server.url("/a", file)).only["path"]
    file.body = b"bonjour"
    statuses = [fetch("-H", "Accept-Language: fr", "-H", f"X-Token: {run}",
                      server.url("/a")).only["status"] for run in range(2)]
    assert statuses == [200, 304] and saved(here) == {path: b"bonjour"}


@pytest.mark.parametrize("status", [202, 204, 205])
def test_an_answer_without_the_body_does_not_empty_a_file(fetch, here, server, status):
    path = fetch(server.url("/a", response(b"good"))).only["path"]
    assert fetch(server.url("/a", response(b"", status)), status=1).only["error"] == "http"
    assert saved(here) == {path: b"good"}


def test_a_server_that_rejects_conditions(fetch, here, server):
    file = Versioned(b"one")
    url = server.url("/a", lambda request: request.answer(
        response(b"", 400) if "If-None-Match" in request.headers else file))
    assert [fetch(url).only["status"] for _ in range(2)] == [200, 200]
