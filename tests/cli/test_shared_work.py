"""Several workers on one job."""
# flake8: noqa: F811
import collections
import itertools
import json
import pathlib
import random
import subprocess
import threading
import time

import pytest

from command import Program, finish, wait_until
from files import as_list, saved
from jobs import has_redis, job, redis  # noqa: F401
from scripted import in_turn, once_set, redirect, response
from sites import document, links


def together(job, worker, server, *args, count=3, statuses=None):
    """Runs workers, all of which have joined before the server answers. Gives their reports."""
    joined = threading.Event()
    server.routes = {target: once_set(joined, reply) for target, reply in server.routes.items()}
    server.default = once_set(joined, server.default)
    workers = [worker.start(*args, "--report", f"{job.name}-{n}.jsonl") for n in range(count)]
    job.await_workers(count)
    joined.set()
    for each in workers:
        finish(each)
    return [[json.loads(line) for line in path.read_text().splitlines()]
            for path in worker.folder.glob(f"{job.name}-*.jsonl")]


def gaps(requests):
    return [b.time - a.time for a, b in itertools.pairwise(requests)]


@pytest.mark.parametrize("seed", range(2))
def test_workers_report_what_one_process_on_sqlite_does(job, gyre, here, site, seed):
    chance = random.Random(seed)
    for n in range(150):
        site.page(f"/d/{n}", links(*chance.sample(range(150), 4), f"/up{n % 9}", "//a.invalid/")
                  + f"<img src=/up{chance.randrange(300)}>")
    site.default = document("", "text/plain")
    call = site.url("/d/0"), "--depth=3", "-j2"
    reports = together(job, job.crawl, site, *call, "-d", "shared")
    assert set(site.fetched.values()) == {1}
    alone = gyre.run("crawl", *call, "-d", "alone", "--report", "-").report

    def essence(lines):
        return sorted((line["url"], line["skipped"] or "", line["ok"] and "/d/" in line["url"]
                       and line["depth"]) for line in lines)
    assert essence(sum(reports, [])) == essence(alone) and len(alone) > 100
    assert saved(here / "shared") == saved(here / "alone")
    facts = job.facts
    assert (facts["state"], facts["workers"], facts["queued"]) == ("finished", "0", "0")
    assert [int(facts[name]) for name in ("fetched", "skipped", "bytes")] == [
        sum(line["ok"] for line in alone), sum(not line["ok"] for line in alone),
        sum(line["bytes"] for line in alone)]


@pytest.mark.parametrize("ending", ["", "/index.html"], ids=["redirects", "files"])
def test_the_scope_that_seeds_bring_is_for_all(job, site, ending):
    """Each worker gets one seed, and only the other's folder links to some pages of its own."""
    for own, other in ("ab", "ba"):
        site.url(f"/{own}", redirect(f"/{own}/"))
        for index in ("", "index.html"):
            site.page(f"/{own}/{index}", links(f"/{other}/0", "/out"))
        for n in range(4):
            site.page(f"/{own}/{n}", links(f"/{other}/{min(n + 1, 3)}"))
    first, late = threading.Event(), threading.Event()
    for target, event in ((f"/a{ending}", first), (f"/b{ending}", late)):
        site.routes[target] = once_set(event, site.routes[target])
    call = site.url(f"/a{ending}"), site.url(f"/b{ending}"), "-j1", "--report=-"
    workers = [job.crawl.start(*call) for _ in range(2)]
    wait_until(lambda: len(site.fetched) == 2)
    first.set(), threading.Timer(0.05, late.set).start()
    assert [site.skips(finish(each)) for each in workers] in (
        [{"/out": "parent"}, {}], [{}, {"/out": "parent"}])
    assert len(site.fetched) == (10 if ending else 12) and set(site.fetched.values()) == {1}


def test_a_late_worker_knows_every_place_that_a_seed_has_led_to(job, site):
    www = f"http://www.site.test:{site.port}"
    site.url("/old/", redirect(www + "/new/")), site.url("/new/", redirect("/v2/"))
    site.url("/v2/", in_turn(response(b"", 404), document(links("/new/a", "/old/b"))))
    site.pages("/new/a")
    seed = f"http://site.test:{site.port}/old/"
    job.crawl(seed, status=1)
    assert site.skips(job.crawl(seed)) == {www + "/old/b": "parent"} and site.hits["/new/a"] == 1


def test_max_pages_is_for_all(job, site):
    site.default = document(links(*range(50)))
    lines = sum(together(job, job.crawl, site, site.url("/"), "--max-pages=20", "-j2"), [])
    assert len(site.fetched) == sum(site.fetched.values()) == 20
    assert collections.Counter(line["skipped"] for line in lines) == {None: 20, "max_pages": 31}


def test_per_host_is_for_all_and_its_slots_are_shared_out(job, here, server):
    """The server is slow until every worker has had a part of it."""
    agents, active, peak, lock = set(), [], [0], threading.Lock()

    def answer(request):
        with lock:
            active.append(request)
            peak[0] = max(peak[0], len(active))
            agents.add(request.headers["User-Agent"])
        time.sleep(0.1 if len(agents) < 3 else 0.001)
        active.remove(request)
        request.send(response(b"x"))
    server.default = answer
    (here / "list").write_bytes(as_list(server.url(f"/{n}") for n in range(600)))
    first = job.fetch.start("-i", "list", "--discard", "--per-host=6", "-A", "0")
    wait_until(lambda: len(server.requests) >= 6)
    late = [job.fetch.start("--discard", "--per-host=6", "-A", name) for name in "12"]
    for each in (first, *late):
        finish(each)
    assert peak == [6] and agents == set("012") and len(server.requests) == len(server.hits) == 600


@pytest.mark.parametrize("rule, flags", [("Crawl-delay: 0.03", []), ("", ["--delay=30ms"])])
def test_delays_are_for_all(job, site, rule, flags):
    site.robots(f"User-agent: *\n{rule}\n")
    site.default = document("")
    together(job, job.crawl, site, *(site.url(f"/{n}") for n in range(8)), "-j2", *flags)
    pages = [request for request in site.requests if request.target != "/robots.txt"]
    assert len(pages) == 8 and min(gaps(pages)) >= 0.03


def test_retry_after_and_attempts_are_for_all(job, server):
    server.url("/0", in_turn(response(b"", 429, b"Retry-After: 1"), response(b"x")))
    urls = [server.url(f"/{n}") for n in range(5)]
    lines = sum(together(job, job.fetch, server, *urls, "--per-host=1"), [])
    assert server.requests[0].target == "/0" and gaps(server.requests)[0] >= 1
    attempts = {line["url"]: line["attempts"] for line in lines}
    assert [attempts[url] for url in urls] == [2, 1, 1, 1, 1]


def test_a_worker_without_a_list_waits_for_all_of_one(job, here, server):
    drainer = job.fetch.start("-d", "out")
    job.await_workers(1)
    assert job.facts["state"] == "waiting for URLs"
    filler = job.fetch.start("-i", "-", "-d", "out", stdin=subprocess.PIPE)
    filler.stdin.write(as_list([server.url("/a")])), filler.stdin.flush()
    wait_until(lambda: job.facts["fetched"] == "1")
    assert job.facts["state"] == "waiting for URLs" and drainer.poll() is None
    named = json.dumps({"url": server.url("/a"), "out": "named"})
    finish(filler, input=as_list([server.url("/a"), server.url("/b"), named])), finish(drainer)
    assert saved(here / "out") == {f"{server.folder}/a": b"/a", f"{server.folder}/b": b"/b",
                                   "named": b"/a"}
    assert server.hits == {"/a": 2, "/b": 1}


def test_a_finished_job_tries_only_what_failed_until_it_is_removed(job, redis, site):
    seed = site.page("/", links("late", "//a.invalid/"))
    assert len(job.crawl(seed, status=1).report) == 3 and job.facts["failed"] == "1"
    site.page("/late", links("more")), site.page("/more")
    assert set(job.crawl(seed).field("ok")) == {site.url("/late"), site.url("/more")}
    run = job.crawl(seed)
    assert not run.report and "has finished" in run.err and job.facts["failed"] == "0"
    assert site.fetched == {"/": 1, "/late": 2, "/more": 1}
    assert all(key.startswith("gyre:1:{") for key in redis.ask("keys", "*").split())
    job.status("--remove")
    assert not redis.ask("keys", f"*{{{job.name}}}*") and "no such job" in job.status(status=2).err
    assert len(job.crawl(seed).report) == 4


def test_a_worker_that_differs_is_refused(job, here, site):
    go = threading.Event()
    seed = site.url("/", once_set(go, document("")))
    first = job.crawl.start(seed)
    wait_until(lambda: site.fetched)
    for flag in ("--depth=1", "--parents", "--exclude=x", "--allow-private", site.url("/other")):
        assert "scope options" in job.crawl(seed, flag, status=2).err
    assert "another command" in job.fetch(seed, "--tar=a.tar", status=2).err
    assert not (here / "a.tar").exists()
    for flag in ("--per-host=2", "--delay=1"):
        assert "--per-host and --delay" in job.crawl(seed, flag, status=2).err
    assert "still has workers" in job.status("--remove", status=2).err
    assert f":{first.pid}: 1 leased, 0 fetched" in job.status().out.decode()
    go.set(), finish(first)
    job.crawl(seed, "--per-host=2")


def test_passwords_of_urls_stay_with_their_worker(job, redis, server):
    def with_password(password, target):
        return server.url(target).replace("//", f"//me:{password}@")
    listed = [with_password("hush1", "/a"), with_password("hush2", "/b"), "http://me:hush3/x@h:y/"]
    run = job.fetch("-i", "-", input=as_list(listed), status=1)
    assert [line["error"] for line in run.report if not line["ok"]] == ["bad_url"]
    job.name += "-crawl"
    job.crawl(with_password("hush1", "/c"), "--ignore-robots")
    assert {each.target: each.headers["Authorization"] for each in server.requests} == {
        "/a": "Basic bWU6aHVzaDE=", "/b": "Basic bWU6aHVzaDI=", "/c": "Basic bWU6aHVzaDE="}
    written = redis.journal.read_bytes()
    assert b"me:***@" in written and b"hush" not in written


def test_a_worker_that_lacks_a_password_says_so(job, server):
    server.url("/a", in_turn(response(b"", 404), response(b"x")))
    job.fetch(server.url("/a").replace("//", "//me:hush@"), status=1)
    assert "give it with -u" in job.fetch(status=1).err
    assert job.fetch("-u", "me:hush").only["ok"] and server.hits == {"/a": 2}


@pytest.mark.parametrize("command, call, cause", [
    ("crawl", ["--check"], "whole crawl"), ("crawl", ["--convert-links"], "whole crawl"),
    ("fetch", ["-o", "x"], "no --frontier"), ("fetch", ["--lease=0"], "--lease takes a time above"),
    ("crawl", ["--reconnect=0s"], "--reconnect takes a time above")])
def test_what_cannot_be_shared_is_refused(job, here, site, command, call, cause):
    assert cause in getattr(job, command)(site.url("/"), *call, status=2).err
    assert not site.requests and not list(here.iterdir())


def test_the_example_counts_through_the_adapter(program, redis, here, backend, refusing_url):
    counter = Program(pathlib.Path(program).parent / "docs/examples/redis/counter", here)
    redis.ask("set", "counter", "40")
    assert counter.run(str(redis.port), env={"GYRE_BACKEND": backend}).out == b"41\n42\n43\n"
    redis.ask("del", "counter")
    closed_port = refusing_url.strip("/").rpartition(":")[2]
    assert "Connection" in counter.run(closed_port, env={"GYRE_BACKEND": backend}, status=1).err
