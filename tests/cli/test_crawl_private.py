"""Private addresses are for the hosts that the user named. tests/crawl has the ranges."""
import pytest

from island import PUBLIC, Island
from scripted import redirect
from sites import links

OUTSIDE = ["--check", "--external"]


@pytest.mark.parametrize("way", ["link", "redirect", "name"])
def test_no_way_leads_to_another_private_host(crawl, site, other_site, way):
    target = other_site.page("/x")
    first = {"link": target, "redirect": site.url("/moved", redirect(target)),
             "name": f"http://inner.test:{other_site.port}/x"}[way]
    flags = [*OUTSIDE, "--resolve", f"inner.test:{other_site.port}:127.0.0.2"]
    run = crawl(site.page("/", links(first)), *flags)
    assert list(site.skips(run).values()) == ["private"] and not other_site.connections
    assert "--allow-private" in run.err
    crawl(site.url("/"), *flags, "--allow-private")
    assert other_site.once("/x")


def test_nor_do_robots_and_sitemaps(crawl, site, other_site):
    site.url("/robots.txt", redirect(other_site.url("/robots.txt")))
    crawl(site.page("/"))
    site.robots(f"Sitemap: {other_site.url('/map')}")
    assert other_site.skips(crawl(site.url("/"), "--sitemaps")) == {"/map#sitemap": "private"}
    assert not other_site.connections


def test_a_wildcard_names_no_host(crawl, site):
    site.pages("/x")
    site.page("/", links(*(f"//{name}.site.test:{site.port}/x" for name in "ab")))
    run = crawl(site.url("/"), "--hosts=*.site.test,a.site.test")
    assert site.skips(run) == {f"http://b.site.test:{site.port}/x": "private"}
    assert site.hits["/x"] == 1


def test_a_proxy_may_be_private_and_is_not_sent_to_private_addresses(crawl, site):
    site.page("http://far.test/", links("http://127.0.0.2/", "http://localhost./", "http://[::1]/"))
    run = crawl("http://far.test/", "--proxy", site.origin, *OUTSIDE)
    assert list(site.skips(run).values()) == ["private"] * 3
    assert set(site.hits) == {"http://far.test/", "http://far.test/robots.txt"}


def test_a_public_site_cannot_pass_for_a_private_one(crawl, tmp_path):
    with Island(tmp_path / "island").running() as island:
        (island.site / "index.html").write_text(links("//www.public.test/", "//127.0.0.1/"))
        run = crawl("http://public.test/", *OUTSIDE, "--resolve", "www.public.test:80:127.0.0.1",
                    "--resolve", f"public.test:80:127.0.0.1,{PUBLIC}", under=island.enter)
        assert run.field("skipped") == {"http://public.test/": None, "http://127.0.0.1/": "private",
                                        "http://www.public.test/": "private"}
        assert island.addresses_asked == {PUBLIC}
