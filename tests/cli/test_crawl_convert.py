"""--convert-links"""
import re

import pytest

from browser import Browser
from files import saved
from scripted import redirect, response
from sites import document, image, links


def converted(crawl, here, site, **options):
    """The text of each file, by its target."""
    run = crawl(site.url("/d/"), "--convert-links", **options)
    return {line["url"].removeprefix(site.origin): (here / line["path"]).read_bytes().decode()
            for line in run.report if line["path"]}


def hrefs(text):
    return re.findall('href="(.*?)"', text)


def test_links_lead_to_the_copy_or_to_the_web(crawl, here, site):
    site.pages("/d/a.html", "/d/sub/", "/d/p?id=1&x=2", "/d/a%20b:c.html")
    site.url("/d/old", redirect("sub/"))
    pairs = {
        "a.html": "a.html", site.url("/d/a.html#x"): "a.html#x", "/d/sub/": "sub/index.html",
        "old#y": "sub/index.html#y", "p?id=1&amp;x=2": "p%3Fid%3D1%26x%3D2.html",
        "./a b:c.html": "a%20b%3Ac.html", "#own": "#own", "mailto:a@b": "mailto:a@b",
        "gone": site.url("/d/gone"), "/up?a=1&amp;b=2&amp;lt": site.url("/up?a=1&b=2&amp;lt"),
        "//far.invalid/(x)": "http://far.invalid/%28x%29",
        "HTTP://Far.invalid": "HTTP://Far.invalid",
    }
    site.page("/d/", links(*pairs))
    site.page("/d/sub/", '<base href="/d/">' + links("a.html", "#x"))
    texts = converted(crawl, here, site, status=1)
    assert hrefs(texts["/d/"]) == list(pairs.values())
    assert hrefs(texts["/d/sub/"]) == ["index.html", "../a.html", "../index.html#x"]


def test_a_page_without_a_type_or_an_ending_is_converted(crawl, here, site):
    site.page("/d/", links("/d/bare", "/d/text", "/d/bare?v=1.5"))
    site.page("/d/bare", links("/d/"), None), site.page("/d/bare?v=1.5", links("/d/"), None)
    site.page("/d/text", links("/d/"), "text/plain")
    for _ in range(2):
        texts = converted(crawl, here, site)
        assert hrefs(texts["/d/bare"]) == hrefs(texts["/d/bare?v=1.5"]) == ["index.html"]
        assert hrefs(texts["/d/text"]) == ["/d/"]


def test_a_later_run_updates_the_copy(crawl, here, site):
    site.page("/d/", links("/d/a", "/d/b")), site.page("/d/a", links("/d/"))
    first = converted(crawl, here, site, status=1)
    assert hrefs(first["/d/"]) == ["a.html", site.url("/d/b")]
    times = {path: path.stat().st_ctime_ns for path in (here / site.folder / "d").iterdir()}
    assert converted(crawl, here, site, status=1) == first
    assert all(path.stat().st_ctime_ns == time for path, time in times.items())

    site.page("/d/a", links("/d/b")), site.pages("/d/b")
    statuses = crawl(site.url("/d/"), "--convert-links").field("status")
    assert statuses == {site.url("/d/"): 304, site.url("/d/a"): 200, site.url("/d/b"): 200}
    assert saved(here / site.folder / "d") == {
        "index.html": links("a.html", "b.html").encode(), "a.html": links("b.html").encode(),
        "b.html": b""}


def test_without_the_option_the_copy_is_as_fetched_again(crawl, here, site):
    site.page("/d/", links("/d/a.html")), site.pages("/d/a.html")
    converted(crawl, here, site)
    crawl(site.url("/d/"))
    assert saved(here / site.folder / "d")["index.html"] == links("/d/a.html").encode()
    assert saved(here / ".gyre/originals") == {}


@pytest.mark.parametrize("spoiled", ["copy", "original"])
def test_what_is_lost_is_made_again(crawl, here, site, spoiled):
    site.page("/d/", links("/d/"))
    first = converted(crawl, here, site)
    if spoiled == "copy":
        (here / site.folder / "d/index.html").unlink()
    else:
        next((here / ".gyre/originals").iterdir()).write_text(links("/e/"))
    assert converted(crawl, here, site) == first == {"/d/": links("index.html")}


def test_an_edited_copy_stays(crawl, here, site):
    site.page("/d/", links("/d/"))
    converted(crawl, here, site)
    (here / site.folder / "d/index.html").write_text("mine")
    converted(crawl, here, site)
    files = saved(here / site.folder / "d")
    assert files.pop("index.html") == b"mine"
    assert [hrefs(text.decode()) for text in files.values()] == [list(files)]


def test_a_page_in_utf16(crawl, here, site):
    site.page("/d/", ("\u00e9" + links("/d/")).encode("utf-16"))
    assert converted(crawl, here, site) == {"/d/": "\ufeff\u00e9" + links("index.html")}


def test_a_browser_opens_what_has_no_fitting_names(crawl, here, site, tmp_path):
    site.url("/i?n=1", image()), site.url("/i?n=2", image())
    site.page("/style?v=1", '@import "/more";', "text/css")
    site.page("/more", "body { color: rgb(1, 2, 3); background: url(/i?n=2) }", "text/css")
    site.page("/d/frame.php", "<p>framed")
    path = crawl(site.page("/d/", '<!doctype html><link rel=stylesheet href="/style?v=1">'
                                  '<img srcset="/i?n=1 1x"><iframe src=frame.php></iframe>'),
                 "--convert-links").field("path")[site.url("/d/")]
    with Browser(tmp_path / "profile") as browser:
        page = browser.open((here / path).as_uri())
        assert page.failed == [] and len(page.loaded) == 6
        assert browser.evaluate("[getComputedStyle(document.body).color, "
                                "document.images[0].naturalWidth]") == ["rgb(1, 2, 3)", 7]


def test_a_page_that_fails_in_an_update_is_still_linked_to(crawl, here, site):
    site.page("/d/", links("/d/a")), site.pages("/d/a")
    converted(crawl, here, site)
    site.url("/d/a", response(b"", 403))
    assert converted(crawl, here, site, status=1) == {"/d/": links("a.html")}


def test_a_page_behind_a_cookie_keeps_its_own_name(crawl, here, site):
    site.url("/auth/set", redirect("/d/", 302, b"Set-Cookie: in=1; Path=/"))
    site.url("/d/", lambda request: request.answer(
        document(links("a")) if "Cookie" in request.headers else redirect("/auth/set")))
    site.page("/d/a", links("./"))
    converted(crawl, here, site)
    assert saved(here / site.folder) == {"d/index.html": links("a.html").encode(),
                                         "d/a.html": links("index.html").encode()}
