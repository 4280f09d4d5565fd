"""robots.txt, the robots meta tag, and sitemaps."""
import gzip
import itertools

import pytest

from files import saved
from scripted import in_turn, redirect, response
from sites import document, links

RULES = "User-agent: *\nDisallow: /\n\nUser-agent: Gyre\nDisallow: /no\nAllow: /not-so\n"


@pytest.fixture
def seed(site):
    site.pages("/yes", "/no", "/not-so")
    return site.page("/", links("yes", "no", "not-so"))


@pytest.mark.parametrize("text", [RULES.encode(), b"\xef\xbb\xbf" + RULES.encode() + b"\xff\0\xfe",
                                  RULES.replace("\n", "\r").encode()], ids=["plain", "odd", "CR"])
def test_it_is_obeyed(crawl, site, seed, text):
    site.robots(text)
    assert site.skips(crawl(seed)) == {"/no": "robots"} and site.once("/", "/yes", "/not-so")


def test_it_can_be_ignored(crawl, site, seed):
    site.robots(RULES)
    crawl(seed, "--ignore-robots")
    assert len(site.fetched) == 4 and "/robots.txt" not in site.hits


def test_a_forbidden_seed_is_a_failure(crawl, site, seed):
    site.robots(RULES)
    line = crawl(seed, "-A", "OtherBot/1.0", status=1).only
    assert line["skipped"] == "robots" and "robots.txt" in line["message"] and site.once()


def test_another_hosts_rules_hold_from_its_first_url(crawl, site, other_site):
    other_site.robots(RULES), other_site.pages("/yes")
    site.url("/moved", redirect(other_site.url("/no/2")))
    run = crawl(site.page("/", links(other_site.url("/no"), other_site.url("/yes"), "moved")),
                "--hosts=127.0.0.2")
    assert other_site.skips(run) == {"/no": "robots", "/no/2": "robots"}
    assert other_site.once("/yes") and other_site.hits["/robots.txt"] == 1


def test_it_may_be_elsewhere(crawl, site, seed):
    site.url("/robots.txt", redirect(site.page("/rules", RULES, "text/plain")))
    assert site.skips(crawl(seed)) == {"/no": "robots"}


@pytest.mark.parametrize("answer", [response(b"Disallow: /", 404), response(b"", 403),
                                    redirect("/robots.txt")], ids=["404", "403", "loop"])
def test_without_one_all_is_allowed(crawl, site, seed, answer):
    site.url("/robots.txt", answer)
    crawl(seed)
    assert len(site.fetched) == 4


@pytest.mark.parametrize("status", [408, 503])
def test_nothing_is_allowed_until_it_answers(crawl, site, seed, status):
    closing = response(b"", status, b"Connection: close")
    site.url("/robots.txt", in_turn(*[closing] * 3, document(RULES, "text/plain")))
    line = crawl(seed, "--retries=1", status=1).only
    assert (line["error"], line["skipped"], line["attempts"]) == ("robots", "robots", 2)
    assert site.once()
    assert site.skips(crawl(seed)) == {"/no": "robots"}


def test_a_dead_host_is_not_blamed_on_robots(crawl, refusing_url):
    assert crawl(refusing_url, "--retries=0", status=1).only["error"] == "connect"


@pytest.mark.parametrize("rule, flags", [("Crawl-delay: 0.05", []), ("", ["--delay=50ms"])])
def test_requests_are_spaced(crawl, site, seed, rule, flags):
    site.robots(f"User-agent: *\n{rule}\n")
    crawl(seed, site.url("/yes"), site.url("/no"), *flags)
    times = [request.time for request in site.requests]
    assert len(times) == 5 and min(b - a for a, b in itertools.pairwise(times)) >= 0.05


def test_nofollow_leaves_out_pages_and_not_assets(crawl, site):
    site.pages("/a", "/i")
    site.page("/", links("a") + '<img src=i><meta name=ROBOTS content="index, nofollow">')
    assert site.skips(crawl(site.url("/"))) == {"/a": "nofollow"} and site.once("/", "/i")
    assert site.skips(crawl(site.url("/"), "--ignore-robots")) == {}


def sitemap(site, *targets, kind=("urlset", "url")):
    entries = "".join(f"<{kind[1]}><loc>{site.url(target)}</loc></{kind[1]}>" for target in targets)
    return (f'<?xml version="1.0"?><{kind[0]} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
            f"{entries}</{kind[0]}>").encode()


def test_sitemaps_and_indexes(crawl, here, site):
    site.robots(f"Sitemap: {site.url('/index.xml')}\n")
    site.page("/index.xml", sitemap(site, "/1.xml.gz", "/2.xml", "/index.xml",
                                    kind=("sitemapindex", "sitemap")), "text/xml")
    site.page("/1.xml.gz", gzip.compress(sitemap(site, "/d/a", "/outside")), "application/gzip")
    site.page("/2.xml", sitemap(site, "/d/b?x=1&amp;y=2"), "text/xml")
    site.pages("/d/", "/d/a", "/d/b?x=1&y=2")
    crawl(site.url("/d/"), "--discard")
    assert site.once("/d/")
    assert site.skips(crawl(site.url("/d/"), "--sitemaps")) == {"/outside": "parent"}
    assert {path.removeprefix(site.folder) for path in saved(here)} == {
        "/d/index.html", "/d/a", "/d/b?x=1&y=2"}


def test_the_usual_place_is_tried(crawl, site):
    site.pages("/", "/a")
    assert site.skips(crawl(site.url("/"), "--sitemaps")) == {"/sitemap.xml#sitemap": "no_sitemap"}
    site.page("/sitemap.xml", "<!doctype html><p>Not here")
    assert site.skips(crawl(site.url("/"), "--sitemaps")) == {"/sitemap.xml#sitemap": "no_sitemap"}
    site.page("/sitemap.xml", sitemap(site, "/a"), "text/xml")
    crawl(site.url("/"), "--sitemaps", "--ignore-robots")
    assert site.hits["/a"] == 1


def test_a_broken_sitemap_fails_and_its_start_counts(crawl, site):
    site.robots("Sitemap: /s.xml\n"), site.pages("/", "/a")
    site.page("/s.xml", sitemap(site, "/a")[:-3], "text/xml")
    run = crawl(site.url("/"), "--sitemaps", status=1)
    assert run.field("error")[site.url("/s.xml#sitemap")] == "sitemap" and site.hits["/a"] == 1


def test_a_guessed_sitemap_that_breaks_off_is_a_failure(crawl, site):
    site.pages("/", "/a")
    site.page("/sitemap.xml", sitemap(site, "/a", "/b?x=1&y"), "text/xml")
    assert "well-formed" in crawl(site.url("/"), "--sitemaps", status=1).err


def test_a_sitemap_that_is_also_a_link_or_a_seed(crawl, here, site):
    site.robots("Sitemap: /index.xml\n"), site.pages("/a", "/b")
    site.page("/index.xml", sitemap(site, "/1.xml", kind=("sitemapindex", "sitemap")), "text/xml")
    site.page("/1.xml", sitemap(site, "/a"), "text/xml")
    crawl(site.page("/", links("1.xml")), site.page("/2.xml", sitemap(site, "/b"), "text/xml"),
          "--sitemaps")
    assert set(saved(here / site.folder)) == {"index.html", "1.xml", "2.xml", "a", "b"}


def test_robots_is_retried_for_its_sitemaps_alone(crawl, site):
    site.url("/robots.txt", in_turn(response(b"", 503), document("Sitemap: /s", "text/plain")))
    site.page("/s", sitemap(site, "/a"), "text/xml"), site.pages("/", "/a")
    crawl(site.url("/"), "--sitemaps", "--ignore-robots")
    assert site.hits["/a"] == 1
