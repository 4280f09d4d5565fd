"""--check"""
import threading

from scripted import head, once_set, redirect, response, then_stall
from sites import document, links


def findings(run, site):
    return {line["url"].removeprefix(site.origin): (line["error"], [
        (each["page"].removeprefix(site.origin), each["line"]) for each in line["referrers"]])
        for line in run.report if line["error"]}


def test_a_sound_site(crawl, here, site):
    site.page("/a", '<p id=one><a name=two></a><p id="caf\u00e9 3">', "text/html; charset=utf-8")
    site.page("/f.pdf", "", "application/pdf")
    run = crawl.run("--check", site.page("/", "<p id=own><svg><use href=#icon /></svg>" + links(
        "a#one", "a#two", "a#caf\u00e9 3", "a#", "a#top", "a#:~:text=x", "a#one:~:text=x",
        "a#!/app", "f.pdf#page=2", "#own", "//elsewhere.invalid/")))
    assert run.out == b"" and not list(here.iterdir()) and site.once("/", "/a", "/f.pdf")


def test_a_broken_link_into_a_folder_that_joins_the_scope_late(crawl, site):
    seeds = site.page("/a/", links("/b/gone")), site.page("/b/intro")
    run = crawl("--check", *seeds, "--per-host=1", status=1)
    assert findings(run, site) == {"/b/gone": ("http", [("/a/", 1)])}


def test_every_referring_page_and_line(crawl, site):
    late = threading.Event()
    site.url("/gone", lambda request: (request.send(response(b"", 404)), late.set()))
    site.url("/late", once_set(late, document("\n\n" + links("gone", "a#none"))))
    site.page("/a", "<p id=one>\n" + links("gone#x", "#None") + "<link rel=stylesheet href=s>")
    site.page("/s", "\n\na { background: url(gone) }", "text/css")
    site.page("/", links("gone", "a#one", "a#none", "late", "http://a b/") + "<img src=gone>" * 2)
    run = crawl("--check", site.url("/"), status=1)
    assert findings(run, site) == {
        "/gone": ("http", [("/", 1), ("/", 6), ("/a", 2), ("/late", 3), ("/s", 3)]),
        "/a#none": ("fragment", [("/", 3), ("/late", 4)]),
        "/a#None": ("fragment", [("/a", 3)]),
        "http://a b/": ("bad_url", [("/", 5)])}
    assert len(run.report) == len(run.field("url")) and "4 fetched, 4 failed" in run.err


def test_as_text(crawl, site):
    site.url("/old", redirect("/gone")), site.url("/moved", redirect("/a")), site.pages("/a")
    run = crawl.run("--check", "-q", site.page("/", links("gone", "old", "moved#x", "//\x1b[/")),
                    status=1)
    assert run.err == "" and run.out.decode().replace(site.origin, "") == (
        "//\\x1b[/: The URL's host is missing or invalid\n"
        "    / line 4\n"
        "/a#x: The page has no element with this id\n"
        "    / line 3, through /moved\n"
        "/gone: HTTP 404\n"
        "    / line 1\n"
        "    / line 2, through /old\n")


def test_a_broken_seed(crawl, site):
    assert findings(crawl("--check", site.url("/"), status=1), site) == {"/": ("http", [])}


def test_outside_links_are_tried_and_not_followed(crawl, site, other_site, refusing_url):
    other_site.page("/x", "<p id=one><img src=no>" + links("no"))
    other_site.url("/moved", redirect("/x")), site.page("/up", links("no"))
    site.page("/d/", links(*map(other_site.url, ("/x#one", "/moved#two", "/gone")), "/up",
                           refusing_url))
    crawl("--check", site.url("/d/"))
    assert not other_site.requests
    run = crawl("--check", "--external", "--allow-private", "--retries=0", site.url("/d/"),
                status=1)
    assert findings(run, site) == {other_site.url("/x#two"): ("fragment", [("/d/", 2)]),
                                   other_site.url("/gone"): ("http", [("/d/", 3)]),
                                   refusing_url: ("connect", [("/d/", 5)])}
    assert other_site.once("/x", "/moved", "/gone") and "/no" not in site.hits


def test_a_server_that_refuses_head_and_a_body_that_is_not_waited_for(crawl, site):
    endless = then_stall(head(10 ** 12, 200, b"Content-Type: video/mp4"))
    site.url("/film", lambda request: request.answer(
        response(b"", 405) if request.method == "HEAD" else endless))
    assert crawl("--check", site.page("/", links("film"))).field("ok")[site.url("/film")]


def test_a_frame_that_is_also_an_outside_link(crawl, site):
    site.page("/frame", "<img src=gone>"), site.page("/d/a", "<iframe src=/frame></iframe>")
    run = crawl("--check", "--external", site.page("/d/", links("/frame", "a")), status=1)
    assert findings(run, site) == {"/gone": ("http", [("/frame", 1)])}
