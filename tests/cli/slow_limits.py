"""The command's largest limits, from both sides and under caps. `./run torture` runs these."""
import os

import pytest

from serving import serving
from sites import document, links

CAPPED = ("prlimit", f"--data={1 << 30}", "--cpu=60")


@pytest.mark.parametrize("target, most, reason", [
    (lambda n, origin: "/" + "a" * (n - len(origin) - 1), 4096, "too_long"),
    (lambda n, origin: "".join(f"/s{i}" for i in range(n)), 64, "too_long"),
    (lambda n, origin: "/same" * n, 4, "repeats"),
    (lambda n, origin: "/7" * n, 8, "repeats"),
], ids=["bytes", "segments", "repeats", "repeats of a number"])
def test_what_a_crawl_takes_for_a_trap(crawl, site, target, most, reason):
    within, beyond = target(most, site.origin), target(most + 1, site.origin)
    site.page(within)
    run = crawl(site.page("/", links(within, beyond)), "--discard", under=CAPPED)
    assert site.once("/", within) and site.skips(run) == {beyond: reason}


def test_a_crawl_goes_1000_links_deep(crawl, site):
    site.robots("")
    site.default = lambda request: request.answer(document(links(int(request.target[1:]) + 1)))
    run = crawl(site.url("/0"), "--discard", under=CAPPED)
    assert len(site.fetched) == 1001 and site.skips(run) == {"/1001": "depth"}


@pytest.mark.parametrize("over", [0, 1])
def test_a_page_of_128_mib_is_converted(crawl, here, site, over):
    site.page("/next.html")
    url = site.page("/big.html", links("/next.html").ljust((128 << 20) + over))
    crawl(url, "--convert-links", status=over, under=CAPPED)
    (path,) = here.rglob("big.html")
    with path.open() as page:
        assert page.readline() == links("/next.html" if over else "next.html")
    path.unlink()


def test_a_listing_has_100000_entries(gyre, backend, here):
    for number in range(100_000):
        os.mknod(here / f"f{number}")
    with serving(gyre, backend, ".", under=CAPPED) as site:
        assert site.get("/").body.count(b'href="f') == 100_000
        os.mknod(here / "further")
        assert site.get("/").body.count(b'href="f') == 100_000
