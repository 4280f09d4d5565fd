"""Which files Gyre may replace, and the record that tells it."""
import itertools
import concurrent.futures
import contextlib
import os
import re
import sqlite3

import pytest

from command import finish
from files import HASH, as_list, put, saved
from scripted import head, in_turn, response, then_close

RECORD = ".gyre/record.sqlite"


def test_a_foreign_file_stays_and_the_url_keeps_another_name(fetch, here, server):
    mine = f"{server.folder}/a.txt"
    put(here / mine, b"mine")
    url = server.url("/a.txt", in_turn(response(b"one"), response(b"two")))
    path = fetch(url).only["path"]
    assert re.fullmatch(f"{server.folder}/a{HASH}.txt", path)
    assert saved(here) == {mine: b"mine", path: b"one"}
    (here / mine).unlink()
    fetch(url)
    assert saved(here) == {path: b"two"}


@pytest.mark.parametrize("edit", [b"ONE", b"one, and my notes", b""])
def test_an_edited_file_stays(fetch, here, server, edit):
    url = server.url("/a", in_turn(response(b"one"), response(b"two")))
    first = fetch(url).only["path"]
    before = (here / first).stat()
    (here / first).write_bytes(edit)
    os.utime(here / first, ns=(before.st_atime_ns, before.st_mtime_ns))
    second = fetch(url).only["path"]
    assert second != first and saved(here) == {first: edit, second: b"two"}


def test_a_file_that_appears_during_the_download_stays(fetch, here, server):
    def reply(request):
        request.send(head(1_000_001) + bytes(1_000_000))
        put(here / server.folder / "a", b"mine")
        request.send(b"\0")
    path = fetch(server.url("/a", reply)).only["path"]
    assert saved(here) == {f"{server.folder}/a": b"mine", path: bytes(1_000_001)}


def test_gyres_own_file_is_updated(fetch, here, server):
    for body in (b"one", b"two", bytes(1_000_000), b"", b"one"):
        fetch(server.url("/a", response(body)))
        assert saved(here) == {f"{server.folder}/a": body}


def test_overwrite_replaces_a_foreign_file_which_is_then_gyres(fetch, here, server):
    put(here / server.folder / "a", b"mine")
    for flags, body in ((["--overwrite"], b"one"), ([], b"two")):
        fetch(server.url("/a", response(body)), *flags)
        assert saved(here) == {f"{server.folder}/a": body}


def test_overwrite_spares_another_urls_file(fetch, here, server):
    fetch(server.url("/"))
    path = fetch(server.url("/index.html"), "--overwrite").only["path"]
    assert saved(here) == {f"{server.folder}/index.html": b"/", path: b"/index.html"}


@pytest.mark.parametrize("reply", [
    response(b"missing", 404), response(b"broken", 500), then_close(head(9) + b"cut")],
    ids=["404", "500", "cut"])
def test_a_failure_saves_nothing_and_the_older_file_stays(fetch, here, server, reply):
    fetch(server.url("/old"))
    run = fetch(server.url("/old", reply), server.url("/new", reply), "--retries=0", status=1)
    assert [(line["ok"], line["path"]) for line in run.report] == [(False, None)] * 2
    assert saved(here) == {f"{server.folder}/old": b"/old"}


def test_duplicates_in_a_list_share_one_file(fetch, here, server):
    urls = [server.url("/a"), server.url("/a#part"), server.url("/x/../a")] * 20
    run = fetch("-i", "-", input=as_list(urls))
    assert [line["path"] for line in run.report] == [f"{server.folder}/a"] * 60
    assert saved(here) == {f"{server.folder}/a": b"/a"}


def alter(statement):
    def change(record):
        with contextlib.closing(sqlite3.connect(record)) as database:
            database.execute(statement)
    return change


def keep_first_page(record):
    data = record.read_bytes()
    record.write_bytes(data[:4096].ljust(len(data), b"\xa5"))


@pytest.mark.parametrize("change, cause", [
    (lambda record: record.write_bytes(b"not a database\n" * 100), "is damaged"),
    (lambda record: os.truncate(record, 5000), "is damaged"),
    (keep_first_page, "is damaged"),
    (alter("PRAGMA application_id = 1"), "is damaged"),
    (alter("DROP TABLE files"), "is damaged"),
    (alter("PRAGMA user_version = 1000"), "newer version"),
], ids=["text", "cut", "pages", "other program's", "no table", "newer"])
def test_an_unusable_record_is_refused_and_left_alone(fetch, here, server, change, cause):
    fetch(server.url("/a"))
    change(here / RECORD)
    before = (here / RECORD).read_bytes()
    assert cause in fetch(server.url("/a", response(b"new")), status=2).err
    assert (here / RECORD).read_bytes() == before
    assert saved(here) == {f"{server.folder}/a": b"/a"} and server.hits == {"/a": 1}


def test_two_runs_at_once_agree_on_every_name(fetch, here, server, tmp_path):
    ends = ("", "/", "/index.html", "/b")
    urls = [server.url(f"/{number}{end}") for number in range(150) for end in ends]
    runs = [fetch.start("-i", put(tmp_path / f"list{step}", as_list(order)), "--report", "-")
            for step, order in enumerate((urls, [urls[i ^ 3] for i in range(len(urls))]))]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        first, second = (run.field("path") for run in pool.map(finish, runs))
    assert first == second
    assert saved(here) == {first[url]: url.removeprefix(server.origin).encode() for url in urls}


def test_runs_at_once_never_disown_a_file_that_keeps_changing(fetch, here, server, tmp_path):
    versions = itertools.count()
    server.default = lambda request: request.send(response(b"%d" % next(versions)))
    listed = put(tmp_path / "list", as_list([server.url(f"/{n}") for n in range(30)] * 40))
    for process in [fetch.start("-q", "-i", listed) for _ in range(3)]:
        finish(process)
    assert set(saved(here)) == {f"{server.folder}/{n}" for n in range(30)}
