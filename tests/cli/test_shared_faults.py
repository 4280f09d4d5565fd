"""A job whose workers or server fail, and a server that cannot be used."""
# flake8: noqa: F811
import contextlib
import os
import signal
import subprocess
import threading

import pytest

from command import finish, wait_until
from files import as_list, saved
from jobs import FlakyRelay, has_redis, job, own_redis, redis  # noqa: F401
from scripted import in_turn, once_set, response, then_stall
from sites import document, links
from test_full_disk import ON_SMALL_DISK


def grow_tree(site, size):
    for n in range(size):
        site.page(f"/{n}", links(*(child for child in range(3 * n + 1, 3 * n + 4) if child < size)))
    return site.url("/0")


def test_four_workers_outlast_a_kill_and_a_restart(job, own_redis, here, site):
    """After 100 pages the site holds its answers, so the leases at the fault are known."""
    redis, go, held = own_redis(), threading.Event(), {}
    seed, pages = grow_tree(site, 400), site.routes
    site.routes = {"/robots.txt": site.default}

    def answer(request):
        if len(site.requests) > 100 and not go.is_set():
            held[request.target] = request.headers["User-Agent"]
            request.answer(once_set(go, pages[request.target]))
        else:
            request.answer(pages[request.target])
    site.default = answer
    workers = [job.crawl.start(seed, "-d", name, "-A", name, "-j3", "--per-host=12",
                               "--lease", "1500ms" if name == "a" else "60s") for name in "abcd"]
    wait_until(lambda: len(held) == 12 and job.facts["leased"] == "12")
    workers[0].kill(), workers[0].wait(), redis.close()
    go.set()
    redis.start()
    for each in workers[1:]:
        assert "Redis is back" in finish(each).err
    kept = {path for name in "abcd" for path in saved(here / name)}
    assert kept == {site.folder + target for target in pages}
    again = {target: count for target, count in site.fetched.items() if count > 1}
    assert again == {target: 2 for target, name in held.items() if name == "a"} and len(again) == 3


def test_lost_calls_and_answers_lose_and_repeat_nothing(job, redis, site):
    seed = grow_tree(site, 120)
    site.page("/119", links(*(f"//{n}.invalid/" for n in range(600))))
    with contextlib.closing(FlakyRelay(redis, seed=1, rate=0.2)) as relay:
        job.url = relay.url
        run = job.crawl(seed, "--depth=9")
    job.url = redis.url
    assert relay.lost_calls and relay.lost_answers and site.once(*site.routes)
    assert len(run.report) == len(run.field("ok")) == 720
    assert (job.facts["fetched"], job.facts["skipped"]) == ("120", "600")


@pytest.mark.parametrize("command", ["fetch", "crawl"])
def test_a_lost_farewell_is_repeated_before_the_summary(job, redis, site, command):
    with contextlib.closing(FlakyRelay(redis, seed=1, rate=0, farewells=2)) as relay:
        job.url = relay.url
        lost, back, summary = getattr(job, command)(site.page("/", "")).err.splitlines()
    job.url = redis.url
    assert "lost Redis" in lost and "Redis is back" in back and summary.startswith("1 fetched")
    assert (relay.farewells, job.facts["workers"], job.facts["state"]) == (0, "0", "finished")


def test_links_that_the_server_forgets_are_found_again(job, own_redis, site):
    """It loses a page's links, as in a power cut, and is then told that the page is finished."""
    redis, start, end = own_redis(), threading.Event(), threading.Event()
    site.pages("/child")
    body = (links("child") + "".join(links(f"//{n}.invalid/") for n in range(9000))).encode()

    def in_two_parts(request):
        request.answer(once_set(start, response(body + b" ", 200, b"Content-Type: text/html")[:-1]))
        request.answer(once_set(end, b" "))
    site.url("/page", in_two_parts)
    worker = job.crawl.start(site.page("/", links("page")), "-j1")
    wait_until(lambda: "/page" in site.hits and job.facts["fetched"] == "1")
    earlier = redis.journal.read_bytes()
    start.set()
    wait_until(lambda: job.facts["queued"] == "1")
    redis.close()
    redis.journal.write_bytes(earlier)
    end.set(), redis.start(), finish(worker)
    assert site.fetched == {"/": 1, "/page": 2, "/child": 1} and job.facts["skipped"] == "9000"


def test_a_worker_whose_list_the_server_forgets_says_so(job, own_redis, server):
    redis = own_redis()
    worker = job.fetch.start("-i", "-", stdin=subprocess.PIPE)
    job.await_workers(1)
    earlier = redis.journal.read_bytes()
    worker.stdin.write(as_list([server.url("/a")])), worker.stdin.flush()
    wait_until(lambda: job.facts["fetched"] == "1")
    redis.close(), redis.journal.write_bytes(earlier), redis.start()
    err = finish(worker, 1).err
    assert "run the command again" in err and "cannot read" not in err


def test_a_list_that_breaks_off_does_not_finish_the_job(job, server):
    listed = as_list([server.url("/a")]) + b"#\n" * 50_000 + b"\0\0\xff\n"
    assert "not UTF-8" in job.fetch("-i", "-", input=listed, status=2).err
    assert job.facts["state"] == "stopped"
    job.fetch(server.url("/b"))
    assert job.facts["fetched"] == "2"


def test_a_lease_is_renewed_while_its_worker_lives(job, server):
    """A worker that came later, with as long a lease, dies and expires meanwhile."""
    go = threading.Event()
    first = job.fetch.start(server.url("/slow", once_set(go, response(b"x"))), "--lease=1s")
    wait_until(lambda: server.requests)
    others = [job.fetch.start("--lease=1s") for _ in range(2)]
    job.await_workers(3)
    others[0].kill()
    job.await_workers(2)
    go.set(), finish(first), finish(others[1])
    assert server.hits == {"/slow": 1}


def test_a_worker_that_wakes_after_its_lease_does_no_harm(job, server):
    go = threading.Event()
    url = server.url("/a", in_turn(once_set(go, response(b"x")), response(b"x")))
    sleeper = job.fetch.start(url, "--lease=200ms", "--per-host=1", "--discard")
    wait_until(lambda: server.requests)
    os.kill(sleeper.pid, signal.SIGSTOP)
    job.fetch("--per-host=1", "--discard")
    go.set(), os.kill(sleeper.pid, signal.SIGCONT), finish(sleeper)
    facts = job.facts
    assert (facts["state"], facts["fetched"], server.hits) == ("finished", "1", {"/a": 2})


def test_ctrl_c_hands_the_urls_back_at_once(job, site):
    site.url("/a", in_turn(then_stall(), document("")))
    worker = job.crawl.start(site.page("/", links("a")), "--lease=1h")
    wait_until(lambda: "/a" in site.hits and job.facts["fetched"] == "1")
    worker.send_signal(signal.SIGINT)
    assert "1 fetched, 0 failed, 1 or more left;" in finish(worker, 130).err
    assert [job.facts[name] for name in ("state", "queued", "failed")] == ["stopped", "1", "0"]
    assert job.crawl(site.url("/")).only["url"] == site.url("/a")


def test_what_a_full_disk_cannot_take_goes_to_the_others(job, here, server):
    (here / "small").mkdir()
    if subprocess.run([*ON_SMALL_DISK, "true"], cwd=here, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs in a namespace")
    (here / "copy").rmdir()
    server.default = response(bytes(100_000))
    job.fetch(*(server.url(f"/{n}") for n in range(30)), "-d", "small", under=ON_SMALL_DISK,
              status=1)
    assert job.facts["failed"] == "0"
    job.fetch("-d", "large")
    kept = [*saved(here / "copy"), *saved(here / "large")]
    assert sorted(kept) == sorted(f"{server.folder}/{n}" for n in range(30))


@pytest.mark.parametrize("fault, cause", [
    ("dies", "did not come back"), ("hangs", "did not come back"), ("forgets", "no such job"),
    ("is full", "OOM")])
def test_a_server_that_fails_for_good_ends_the_worker(job, own_redis, fault, cause):
    redis = own_redis()
    worker = job.fetch.start("--reconnect", "300ms" if "back" in cause else "60s")
    job.await_workers(1)
    {"dies": redis.close, "hangs": lambda: redis.process.send_signal(signal.SIGSTOP),
     "forgets": lambda: redis.ask("flushall"),
     "is full": lambda: redis.ask("config", "set", "maxmemory", "1")}[fault]()
    assert cause in finish(worker, 1).err


def test_the_servers_password_works_and_is_never_shown(job, own_redis, server):
    redis = own_redis("--requirepass", "hush@1", "--user", "me", "on", ">hush2", "~gyre:*", "+@all")
    for userinfo, variable, status in [
            (":hush%401@", "", 0), ("hush%401@", "", 0), ("", "hush@1", 0), ("me:hush2@", "", 0),
            ("me@", "hush2", 0), ("", "", 2), (":hush3@", "hush@1", 2), ("", "hush3", 2)]:
        job.url = f"redis://{userinfo}localhost:{redis.port}/3"
        run = job.fetch(server.url("/"), "-v", env={"GYRE_REDIS_PASSWORD": variable}, status=status)
        assert "hush" not in run.err and ("missing or wrong" in run.err) == bool(status)


def test_a_wrong_server_or_name_is_refused(job, gyre, server, refusing_url):
    for url, name, cause in [
            ("rediss://:hush@localhost", "x", "without TLS"), ("localhost:1", "x", "redis://"),
            ("redis://:hush/1@localhost/x", "x", "redis://"), (job.url, "a*", "name"),
            (refusing_url.replace("http://", "redis://:hush@"), "x", "Connection refused"),
            (job.url.removesuffix("0") + "99", "x", "DB index")]:
        err = gyre.run("fetch", "--discard", "--frontier", url, "--job", name, status=2).err
        assert cause in err and "hush" not in err
    assert "go together" in gyre.run("fetch", "--job=x", server.url("/"), status=2).err
