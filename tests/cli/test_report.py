"""--report"""
import json

import pytest

from files import as_list, put, saved
from scripted import in_turn, redirect, response


def test_every_field_of_a_success(fetch, server):
    given = f"HTTP://127.0.0.1:{server.port}/x/../a b"
    server.default = in_turn(response(b"", 503), response(b"hello"))
    line = fetch(given).only
    assert type(line.pop("ms")) is int and line.pop("ok") is True
    assert line == {"url": given, "final_url": server.url("/a%20b"), "status": 200, "bytes": 5,
                    "path": f"{server.folder}/a b", "attempts": 2, "error": None, "message": None}


def test_every_field_of_a_failure(fetch, server):
    url = server.url("/a", response(b"missing", 404))
    line = fetch(url, status=1).only
    assert type(line.pop("ms")) is int and line.pop("ok") is False
    assert line == {"url": url, "final_url": url, "status": 404, "bytes": 0, "path": None,
                    "attempts": 1, "error": "http", "message": "HTTP 404"}


def test_each_kind_of_failure_has_its_word(fetch, server, secure_server, refusing_url):
    expected = {
        "nonsense": ("bad_url", 0),
        f"http://missing.test:{server.port}/": ("dns", 0),
        refusing_url: ("connect", 0),
        secure_server.url("/"): ("tls", 0),
        server.url("/loop", redirect("/loop")): ("redirect", 0),
        server.url("/part", response(b"part", 206)): ("http", 206),
        server.url("/fine"): (None, 200),
    }
    run = fetch(*expected, "--retries=0", status=1)
    assert {line["url"]: (line["error"], line["status"]) for line in run.report} == expected
    assert run.err.splitlines()[-1].startswith("1 fetched, 6 failed;")


def test_one_line_for_each_url(fetch, here, nginx):
    urls = [f"{nginx.origin}/{'tiny' if n % 7 else 'none'}/{n}" for n in range(3000)]
    fetch.run("-i", "-", "--discard", "--report", "report", input=as_list(urls), status=1)
    lines = map(json.loads, (here / "report").read_text().splitlines())
    assert sorted((line["url"], line["ok"]) for line in lines) == sorted(
        (url, "tiny" in url) for url in urls)


def test_odd_bytes_stay_valid_json(fetch, here, server):
    odd = server.url('/"\\\x1b\x7f\u2028\U0001f600?%ff%0a')
    run = fetch(odd, b"\xff\xc0 \n\x01", status=1)
    assert run.out.isascii()
    assert run.field("ok") == {odd: True, "\\xff\\xc0 \\x0a\\x01": False}
    assert list(saved(here)) == [run.field("path")[odd]]


@pytest.mark.parametrize("form, status", [
    ("http://me:secret@{}/a", 0),
    ("http://me:secret@{}/missing", 1),
    ("http://me:secret@secret@{}/a", 0),
    ("http:me:secret@{}/a", 0),
    ("http://me:secret@{}:bad/", 1),
    ("me:secret@{}/a", 1),
    ("http://me:secret/secret@{}/a", 1),
    ("http://me:secret#secret@{}/a", 1),
])
def test_a_password_is_shown_and_stored_nowhere(fetch, here, server, form, status):
    server.routes["/missing"] = response(b"", 404)
    run = fetch("-v", form.format(f"127.0.0.1:{server.port}"), status=status)
    assert "***@127.0.0.1" in run.only["url"] and "***@127.0.0.1" in run.err
    assert b"secret" not in run.out + run.err.encode() + b"".join(saved(here / ".gyre").values())


def test_an_at_sign_in_a_path_is_no_password(fetch, server):
    url = server.url("/a:b@c")
    assert fetch(url).only["url"] == url


def test_a_report_replaces_only_a_report(fetch, here, server):
    for target in ("/a", "/b"):
        fetch.run("--discard", "--report", "file", server.url(target))
        assert json.loads((here / "file").read_text())["url"] == server.url(target)
    for mine in (b"mine", b'{"url":"http://localhost/","label":"precious"}\n'):
        put(here / "file", mine)
        run = fetch.run("--discard", "--report", "file", server.url("/c"), status=2)
        assert "--overwrite" in run.err and saved(here) == {"file": mine}


def test_a_report_never_replaces_the_list(fetch, here, server):
    listed = as_list([server.url("/a")])
    put(here / "list", listed)
    fetch.run("-i", "list", "--report", "./list", "--overwrite", status=2)
    assert saved(here) == {"list": listed}


def test_a_report_that_cannot_be_written_fails_the_run(fetch, server):
    run = fetch.run("--report", "/dev/full", server.url("/a"), status=1)
    assert "cannot write the report: No space left on device" in run.err


@pytest.mark.parametrize("line", ["http://me:secret # x@host/", f"http://me:{'secret' * 12000}@h"],
                         ids=["comment", "too long"])
def test_a_password_in_a_line_that_was_cut(fetch, line):
    run = fetch("-i", "-", input=line.encode(), status=1)
    assert b"secret" not in run.out + run.err.encode()


@pytest.mark.parametrize("option", ["--input", "-j", "--cacert", "--resolve"])
def test_a_password_where_no_url_belongs(fetch, server, option):
    run = fetch(server.url("/a"), option, "http://me:secret@host/", status=2)
    assert "http://me:***@host/" in run.err
