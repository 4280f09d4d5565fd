"""Running a crawl again: after its end, after a kill, and on a state that cannot be used."""
import contextlib
import json
import random
import shutil
import signal
import sqlite3
import tempfile
import threading
import time

import pytest

from command import PATIENCE, finish, wait_until
from files import saved
from scripted import once_set, redirect, response, then_stall
from sites import document, links
from test_terminal import terminal  # noqa: F401


def state_file(folder):
    (path,) = folder.glob(".gyre/crawl-*.sqlite")
    return path


@pytest.mark.parametrize("flags", [[], ["--skip-existing"]])
def test_a_second_run_visits_every_page_behind_an_unchanged_one(crawl, site, flags):
    site.page("/a", "<link rel=stylesheet href=s>"), site.page("/s", "a{b:url(i)}", "text/css")
    site.pages("/i")
    first = crawl(site.page("/", links("a")))
    second = crawl(site.url("/"), *flags)
    assert set(second.field("status").values()) == {0 if flags else 304}
    assert second.field("path") == first.field("path") and len(first.report) == 4


def test_a_very_long_content_type_is_remembered(crawl, site):
    site.pages("/a")
    seed = site.page("/", links("a"), "text/html; note=" + "x" * 300)
    assert [len(crawl(seed).report) for _ in range(2)] == [2, 2]


def test_a_file_that_a_fetch_was_redirected_to_is_not_taken_for_the_page(crawl, fetch, site):
    site.page("/d/", links("a")), site.pages("/d/a")
    fetch(site.url("/d", redirect("/d/")))
    crawl("--skip-existing", site.url("/d"))
    assert site.hits["/d/a"] == 1


def test_a_second_run_updates(crawl, here, site):
    site.page("/a", links("b")), site.page("/b", "old"), site.page("/c", "new")
    crawl(site.page("/", links("a", "flaky")), status=1)
    site.page("/b", links("c")), site.pages("/flaky")
    paths = crawl(site.url("/")).field("path")
    assert len(paths) == 5 and (here / paths[site.url("/b")]).read_text() == links("c")


def grow_site(site, size):
    chance = random.Random(size)
    for n in range(size):
        children = [child for child in (2 * n + 1, 2 * n + 2) if child < size]
        text = links(*(f"/{each % 7}/{each}" for each in children + chance.sample(range(size), 2)))
        site.page(f"/{n % 7}/{n}", text + " " * (300_000 if n % 40 == 9 else 5000))
    return site.page("/", links("0/0"))


@pytest.mark.parametrize("flags", [[], ["--depth=7", "--convert-links"]],
                         ids=["plain", "converted"])
def test_killed_at_twenty_moments(crawl, here, site, flags):
    """The first run that gets to its end is judged, as a further one would mend anything."""
    seed, chance = grow_site(site, 300), random.Random(len(flags))
    alone = crawl(seed, "-d", "alone", *flags)
    call = [seed, "--per-host=2", "-d", "killed", "--report", "report", "--overwrite", *flags]
    kills = 0
    while kills < 20:
        shutil.rmtree(here / "killed", ignore_errors=True)
        for limit in [chance.randrange(1, 200) for _ in range(10)] + [None]:
            wanted = len(site.requests) + (limit or 0)
            process = crawl.start(*call, "--limit-rate=10M" if limit else "-q")
            if limit:
                wait_until(lambda: len(site.requests) >= wanted or process.poll() is not None)
                time.sleep(chance.random() / 100)
                process.kill()
            process.communicate(timeout=PATIENCE)
            if process.returncode != -signal.SIGKILL:
                break
            kills += 1
        assert process.returncode == 0 and saved(here / "killed") == saved(here / "alone")
        report = map(json.loads, (here / "report").read_text().splitlines())
        assert sorted(line["url"] for line in report) == sorted(alone.field("url"))


def has_noted(folder, path):
    """A running crawl has its state locked, so this looks at a copy."""
    logs = list(folder.glob(".gyre/crawl-*-wal"))
    with tempfile.TemporaryDirectory() as scratch:
        for log in logs:
            shutil.copy(str(log).removesuffix("-wal"), f"{scratch}/state")
            shutil.copy(log, f"{scratch}/state-wal")
        with contextlib.closing(sqlite3.connect(f"{scratch}/state")) as copy:
            with contextlib.suppress(sqlite3.DatabaseError):
                return copy.execute("SELECT 1 FROM fetched WHERE path = ?", [path]).fetchall()


@pytest.fixture
def stopped(crawl, here, site):
    """Stops a crawl while /slow is under way and all else is done. Returns the seed."""
    def stop(number, *flags):
        gate = threading.Event()
        site.url("/slow", once_set(gate, document(links("behind"))))
        site.pages("/a", "/behind")
        seed = site.page("/", links("a", "slow", "//elsewhere.invalid/"))
        process = crawl.start(seed, "-d", "out", *flags)
        wait_until(lambda: has_noted(here / "out", f"{site.folder}/a"))
        assert "Another run" in crawl(seed, "-d", "out", *flags, status=2).err
        process.send_signal(number)
        finish(process, 130 if number == signal.SIGINT else -number)
        gate.set()
        site.requests.clear()
        return seed
    return stop


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_only_the_rest_is_fetched_and_all_is_reported(crawl, here, site, stopped, number):
    seed = stopped(number)
    (here / "out").rename(here / "moved")
    run = crawl(seed, "-d", "moved")
    assert site.once("/slow", "/behind") and len(run.report) == 5
    assert {line["path"] for line in run.report if line["ok"]} == set(
        "moved/" + path for path in saved(here / "moved"))


def test_files_that_were_deleted_meanwhile_come_back(crawl, here, site, stopped):
    seed = stopped(signal.SIGINT)
    shutil.rmtree(here / "out" / site.folder)
    crawl(seed, "-d", "out")
    assert len(saved(here / "out")) == 4


def test_max_pages_holds_across_runs(crawl, site, stopped):
    run = crawl(stopped(signal.SIGINT, "--max-pages=3"), "-d", "out", "--max-pages=3")
    assert site.once("/slow") and site.skips(run)["/behind"] == "max_pages"


def test_another_layout_is_another_crawl(crawl, site, stopped):
    crawl(stopped(signal.SIGINT), "-d", "out", "--flat")
    assert site.once("/", "/a", "/slow", "/behind")


def test_another_scope_is_another_crawl(crawl, site, stopped):
    seed = stopped(signal.SIGINT)
    crawl(seed, "-d", "out", "--exclude=slow")
    assert site.once("/", "/a")


def execute(sql):
    def change(path):
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(sql)
    return change


@pytest.mark.parametrize("change, cause", [
    (lambda path: path.write_bytes(b"garbage" * 1000), "damaged"),
    (lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 8192), "damaged"),
    (execute("UPDATE found SET skip = 99"), "damaged"),
    (execute("DROP TABLE fetched"), "damaged"),
    (execute("PRAGMA user_version = 2"), "newer version"),
], ids=["garbage", "pages", "values", "table", "newer"])
def test_an_unusable_state_is_refused_and_left_alone(crawl, here, site, stopped, change, cause):
    seed = stopped(signal.SIGINT)
    path = state_file(here / "out")
    change(path)
    before = path.read_bytes()
    message = crawl(seed, "-d", "out", status=2).err
    assert cause in message and path.name in message
    assert path.read_bytes() == before and not site.requests


def test_the_live_line(crawl, site, terminal):  # noqa: F811
    seen = threading.Event()
    site.url("/slow", once_set(seen, response(b"")))
    site.url("/bad", response(b"", 404))
    process = terminal.start(crawl, site.page("/", links("slow", "bad")), columns=200)
    terminal.read(rf"1 fetched, 1 queued, 1 failed, \d+/s, .*; "
                  rf"slowest: 127.0.0.1:{site.port} \d+ ms")
    seen.set()
    assert "2 fetched, 1 failed;" in terminal.read()
    finish(process, 1)


def test_a_seed_that_answers_only_in_the_next_run_still_brings_its_folder(crawl, site):
    seeds = site.page("/a/", links("/b/x")), site.url("/b/intro", then_stall())
    process = crawl.start(*seeds, "--per-host=1")
    wait_until(lambda: "/b/intro" in site.hits)
    process.send_signal(signal.SIGINT), finish(process, 130)
    site.pages("/b/intro", "/b/x")
    assert site.skips(crawl(*seeds)) == {} and site.hits["/a/"] == site.hits["/b/x"] == 1
