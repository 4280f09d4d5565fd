"""What a crawl takes for a link, and what it says of each URL."""
import gzip

import pytest

from files import saved
from scripted import head, in_turn, redirect, response, then_close
from sites import document, image, links
from test_archives import extract
from versioned import Versioned


def test_every_url_once_with_its_trail(crawl, here, site):
    site.page("/a", links("/", "b#one", "b#two", "mailto:me@site.test", "javascript:go()", "#top"))
    site.page("/b", links("a", "./b"))
    run = crawl(site.page("/", links("a")))
    assert site.once("/", "/a", "/b") and site.hits["/robots.txt"] == 1
    assert [(line["url"], line["depth"], line["referrer"], line["skipped"], line["ok"])
            for line in run.report] == [
        (site.url("/"), 0, None, None, True),
        (site.url("/a"), 1, site.url("/"), None, True),
        (site.url("/b"), 2, site.url("/a"), None, True)]
    assert set(saved(here)) == set(run.field("path").values())


def test_urls_are_those_that_a_browser_would_request(crawl, site):
    site.default = document("")
    site.page("/d/", '<a href="a?x=1&amp;y=2"><a href="b&#45;c"><a href=" d\n/e "><a href="f\\g">'
                     '<A HREF=h><a href="i j"><a href="caf\u00e9"><base href="sub/">',
              "text/html; charset=utf-8")
    crawl(site.url("/d/"))
    assert site.once("/d/", *("/d/sub/" + name for name in (
        "a?x=1&y=2", "b-c", "d/e", "f/g", "h", "i%20j", "caf%C3%A9")))


@pytest.mark.parametrize("encoding, text, target", [
    ("latin-1", "\u00e9?\u00e9", "/%C3%A9?%E9"),
    ("shift_jis", "\u8868?\u8868", "/%E8%A1%A8?%95\\"),
])
@pytest.mark.parametrize("declared_in", ["header", "page"])
def test_other_encodings(crawl, site, encoding, text, target, declared_in):
    label = encoding.replace("-", "")
    meta, kind = (f"<meta charset={label}>", "text/html") if declared_in == "page" else (
        "", f'text/html; Charset="{label}"')
    site.default = document("")
    crawl(site.page("/", (meta + links(text)).encode(encoding), kind))
    assert site.once("/", target)


def test_assets_of_every_kind_and_text_that_is_no_link(crawl, site):
    site.default = image()
    site.page("/s.css", '@import "t.css"; a { background: url( "u.svg" ) } /* url(no) */',
              "text/css")
    site.page("/t.css", "@font-face { src: url(v.woff) }", "text/css")
    crawl(site.page("/", """
        <meta http-equiv=refresh content="5; url=next"><link rel=stylesheet href=s.css>
        <img src=a srcset="b 2x, c 3x"><video poster=d></video><p style="background:url(e)">
        <style>p { background: url(f) }</style><iframe src=g></iframe><form action=no></form>
        <script src=h>"<a href=no>"</script><textarea><a href=no></textarea>
        <!-- <a href=no> -->"""))
    assert site.once("/", "/next", "/s.css", "/t.css", "/u.svg", "/v.woff",
                     *(f"/{name}" for name in "abcdefgh"))


@pytest.mark.parametrize("target, kind, is_read", [
    ("/x", "TEXT/HTML;charset=utf-8", True), ("/x", "application/xhtml+xml", True),
    ("/x", None, True), ("/x.html", "application/octet-stream", True),
    ("/x.html", "text/plain", False), ("/x.bin", None, False)])
def test_which_bodies_are_read(crawl, site, target, kind, is_read):
    site.pages("/found")
    crawl(site.page(target, links("/found"), kind))
    assert ("/found" in site.hits) == is_read


def test_a_compressed_page(crawl, site):
    site.pages("/a")
    crawl(site.url("/", response(gzip.compress(links("a").encode()), 200,
                                 b"Content-Type: text/html", b"Content-Encoding: gzip")))
    assert site.once("/", "/a")


def test_a_page_that_is_cut_and_resumed_is_read_whole(crawl, site):
    site.pages("/first", "/last")
    text = (links("first") + " " * 300_000 + links("last")).encode()
    page = Versioned(text, cuts=[200_000], headers=[b"Content-Type: text/html"])
    crawl(site.url("/", page))
    assert page.answers == [(200, 0), (206, 200_000)]
    assert site.fetched == {"/": 2, "/first": 1, "/last": 1}


def test_a_cut_link_is_no_link(crawl, site):
    site.pages("/whole")
    cut = then_close(head(99, 200, b"Content-Type: text/css") + b"a { background: url(who")
    crawl(site.url("/", in_turn(cut, document("a { background: url(whole) }", "text/css"))))
    assert site.fetched == {"/": 2, "/whole": 1}


def test_a_page_of_very_many_links(crawl, site):
    site.pages("/end")
    run = crawl(site.page("/", links(*(f"//{n}.invalid/" for n in range(20_000)), "end")))
    assert site.once("/", "/end") and len(run.report) == 20_002


def test_failures_and_faulty_links(crawl, site):
    run = crawl(site.page("/", links("missing", "http://[bad/\x1b")), "nonsense", status=1)
    assert {line["url"]: (line["error"], line["skipped"]) for line in run.report} == {
        site.url("/"): (None, None), site.url("/missing"): ("http", None),
        "http://[bad/\x1b": (None, "bad_url"), "nonsense": ("bad_url", None)}
    assert run.err.splitlines()[-1].startswith("1 fetched, 2 failed, 1 skipped (bad_url 1);")


def test_a_redirect_is_a_link(crawl, here, site):
    site.page("/dir/", links("a", "/dir"))
    site.pages("/dir/a")
    for target in ("/dir", "/old"):
        site.url(target, redirect("/dir/#part", 301))
    run = crawl(site.page("/", links("dir", "old", "dir/")))
    assert site.once("/", "/dir", "/old", "/dir/", "/dir/a")
    (old,) = (line for line in run.report if line["url"] == site.url("/old"))
    assert [old[key] for key in ("ok", "status", "final_url", "path")] == [
        True, 301, site.url("/dir/"), None]
    assert len(saved(here)) == 3


@pytest.mark.parametrize("steps", [{"/a": "/a"}, {"/a": "/b", "/b": "/c", "/c": "/a"},
                                   {"/a": "/0", **{f"/{n}": f"/{n + 1}" for n in range(50)}}],
                         ids=["itself", "circle", "endless"])
def test_redirects_without_end_fail(crawl, site, steps):
    for target, location in steps.items():
        site.url(target, redirect(location))
    run = crawl(site.page("/", links("a")), status=1)
    assert [line["error"] for line in run.report if line["error"]] == ["redirect"]


@pytest.mark.parametrize("by_way_of", ["/a", "/set"])
def test_a_circle_that_a_cookie_ends(crawl, site, by_way_of):
    site.pages("/inside")
    site.url("/set", redirect("/a", 302, b"Set-Cookie: in=1"))
    first = redirect(by_way_of, 302, *([b"Set-Cookie: in=1"] if by_way_of == "/a" else []))
    site.url("/a", lambda request: request.answer(
        document(links("inside")) if "Cookie" in request.headers else first))
    crawl(site.page("/", links("a")))
    assert site.hits["/inside"] == 1


def test_seeds_from_a_list_into_an_archive(crawl, here, site):
    site.page("/a/", links("x")), site.page("/b/", links("/a/y")), site.pages("/a/x", "/a/y")
    listed = f"\ufeff{site.url('/a/')}\r\n# note\n{site.url('/b/')}".encode()
    crawl("-i", "-", "--tar", "a.tar", input=listed)
    assert len(extract(here / "a.tar")) == 4 and not (here / ".gyre").exists()


@pytest.mark.parametrize("call, cause", [
    (["--include", "("], "--include"), (["--exclude", r"\d"], "[0-9]"),
    (["--hosts", "http://a/"], "NAME:PORT"), (["--external"], "--check"),
    (["--check", "-d", "x"], "saves nothing"), (["--convert-links", "--tar", "x"], "only with -d"),
    (["-o", "x"], "'-o'"), (["--max-pages=0"], "--max-pages"), (["-i", "missing"], "missing")])
def test_a_wrong_call_touches_nothing(crawl, here, site, call, cause):
    assert cause in crawl(site.url("/"), *call, status=2).err
    assert not site.requests and not list(here.iterdir())


def test_the_users_accept_encoding_hides_no_link(crawl, site):
    site.pages("/a")
    crawl("-H", "accept-encoding: gzip", site.url("/", response(
        gzip.compress(links("a").encode()), 200, b"Content-Type: text/html",
        b"Content-Encoding: gzip")))
    assert site.once("/", "/a")


def test_a_folder_and_its_index_get_the_same_names_in_either_order(crawl, here, site):
    site.pages("/d/", "/d/index.html")
    for folder, step in (("one", 1), ("two", -1)):
        crawl("-j1", "-d", folder, *[site.url("/d/"), site.url("/d/index.html")][::step])
    assert saved(here / "one") == saved(here / "two") and len(saved(here / "one")) == 2


def test_a_skipped_line_is_not_fetched_by_feeding_it_back(crawl, fetch, site, other_site):
    report = crawl(site.page("/", links(other_site.url("/x")))).out
    for _ in range(2):
        report = fetch("-i", "-", "-u", "me:secret", input=report, status=1).out
    assert b"A crawl skipped" in report and not other_site.requests


def test_a_list_without_seeds(crawl):
    assert "no seed" in crawl("-i", "-", input=b"# nothing\n", status=2).err
