"""How far a crawl goes."""
import threading

import pytest

from files import saved
from scripted import once_set, redirect
from sites import document, image, links


@pytest.fixture
def docs(site, other_site):
    site.default = other_site.default = document("")
    site.page("/static/s.css", "a { background: url(/img/a.svg) }", "text/css")
    return site.page("/docs/", links("in", "sub/deep", "/docsother", "../up", other_site.url("/x"))
                     + f'<link rel=stylesheet href=/static/s.css><img src={other_site.url("/i")}>')


INSIDE = ["/docs/", "/docs/in", "/docs/sub/deep", "/static/s.css", "/img/a.svg"]


def test_by_default_the_folder_and_what_it_needs(crawl, site, other_site, docs):
    run = crawl(docs)
    assert site.once(*INSIDE) and not other_site.requests
    assert site.skips(run) == {"/docsother": "parent", "/up": "parent",
                               other_site.url("/x"): "host", other_site.url("/i"): "host"}
    assert not any(line["ok"] or line["error"] for line in run.report if line["skipped"])


def test_parents(crawl, site, docs):
    crawl(docs, "--parents")
    assert site.once(*INSIDE, "/docsother", "/up")


@pytest.mark.parametrize("hosts, reached", [
    ("127.0.0.2", True), ("a.test, 127.0.0.2:{port}", True), ("127.0.0.2:1", False)])
def test_hosts(crawl, site, other_site, docs, hosts, reached):
    crawl(docs, "--hosts", hosts.format(port=other_site.port))
    assert site.once(*INSIDE) and other_site.once(*(["/x", "/i"] if reached else []))


def test_include_and_exclude(crawl, site, docs):
    run = crawl(docs, "--include", "/in$", "--include", "nothing", "--exclude", r"\.svg$")
    assert site.once("/docs/", "/docs/in", "/static/s.css")
    assert site.skips(run)["/docs/sub/deep"] == site.skips(run)["/img/a.svg"] == "excluded"


def test_a_url_that_one_link_leaves_out_and_another_needs(crawl, site):
    site.url("/big.svg", image()), site.page("/d/a", "<img src=/big.svg>")
    run = crawl(site.page("/d/", links("/big.svg", "a")))
    assert site.once("/d/", "/d/a", "/big.svg")
    assert [line["ok"] for line in run.report] == [True] * 3


def test_a_seed_without_its_slash(crawl, site, docs):
    crawl(site.url("/docs", redirect("/docs/", 301)))
    assert site.once("/docs", *INSIDE)


def test_a_seed_that_redirects_to_its_www_name(crawl, site):
    www = f"www.site.test:{site.port}"
    site.page("/en/", links("a", f"//{www}/b")), site.pages("/en/a", "/b")
    site.url("/", redirect(f"http://{www}/en/"))
    run = crawl(f"http://site.test:{site.port}/")
    assert site.once("/", "/en/", "/en/a", "/b") and f"{www} joins the scope" in run.err


def test_a_seed_that_redirects_to_another_site_fails(crawl, site, other_site):
    run = crawl(site.url("/", redirect(other_site.page("/"))), status=1)
    assert "--hosts" in run.err and not other_site.requests
    crawl(site.url("/"), "--hosts", "127.0.0.2")
    assert other_site.once("/")


def test_secrets_go_to_the_seeds_origins_only(crawl, here, site, other_site):
    other_site.pages("/b"), site.page("/a", links(other_site.url("/b").replace("//", "//x:y@")))
    site.page("/", links("a"))
    for seed, flags in ((site.url("/"), ["-u", "me:secret"]),
                        (site.url("/").replace("//", "//me:secret@"), [])):
        run = crawl(seed, *flags, "-H", "X-Key: 1", "-b", "c=1", "--hosts", "127.0.0.2")
        assert b"secret" not in run.out + b"".join(saved(here / ".gyre").values())
    assert {tuple(map(each.headers.get, ("Authorization", "X-Key", "Cookie")))
            for each in site.requests} == {("Basic bWU6c2VjcmV0", "1", "c=1")}
    assert other_site.hits["/b"] == 2 and not any(
        {"Authorization", "X-Key", "Cookie"} & set(each.headers) for each in other_site.requests)


@pytest.mark.parametrize("depth", range(3))
def test_depth_limits_pages_and_not_their_assets(crawl, site, depth):
    site.default = image()
    for level in range(4):
        site.page(f"/{level}", links(level + 1) + f"<img src={level}.svg>")
    run = crawl(site.url("/0"), f"--depth={depth}")
    assert site.once(*(f"/{level}{end}" for level in range(depth + 1) for end in ("", ".svg")))
    assert site.skips(run) == {f"/{depth + 1}": "depth"} and "1 URL beyond --depth" in run.err


def test_depth_is_the_shortest_way_however_slow(crawl, site):
    slow = threading.Event()
    threading.Timer(0.2, slow.set).start()
    site.url("/slow", once_set(slow, document(links("meet"))))
    site.url("/moved", once_set(slow, redirect("/near")))
    site.page("/fast", links("second", "near")), site.page("/second", links("meet"))
    site.page("/meet", links("end")), site.pages("/end", "/near")
    depths = crawl(site.page("/", links("slow", "fast", "moved")), "--depth=3").field("depth")
    assert [depths[site.url(target)] for target in ("/near", "/meet", "/end")] == [1, 2, 3]
    assert set(site.fetched.values()) == {1}


def test_max_pages(crawl, site):
    site.robots("User-agent: *\nDisallow: /no")
    site.default = document(links("no", *range(50)) + "<img src=i>")
    run = crawl(site.url("/"), "--max-pages=10")
    assert len(site.fetched) == 11 and "/i" in site.fetched
    assert "41 URLs beyond --max-pages" in run.err


@pytest.mark.parametrize("next_link, reason, most", [
    (lambda target: ["more/"], "repeats", 5),
    (lambda target: ["x/", "y/"], "repeats", 63),
    (lambda target: [f"{len(target)}/"], "too_long", 64),
    (lambda target: [target + "?" + "q" * 99], "too_long", 41),
    (lambda target: [f"?month={int(target.partition('=')[2] or 0) + 1}"], "depth", 1001),
], ids=["segment", "two segments", "new segments", "query", "calendar"])
def test_a_trap_ends(crawl, site, next_link, reason, most):
    site.default = lambda request: request.answer(document(links(*next_link(request.target))))
    run = crawl(site.url("/"), "--discard")
    assert set(site.skips(run).values()) == {reason} and "left out" in run.err
    assert most // 2 < len(site.fetched) <= most


def test_endless_nesting_ends(crawl, site):
    site.robots("")
    site.default = lambda request: request.answer(document(
        f"<iframe src={int(request.target[1:] or 0) + 1}></iframe>"))
    assert site.skips(crawl(site.url("/"))) == {"/21": "depth"}


def test_a_slow_host_holds_up_no_other(crawl, site, other_site):
    finished = threading.Event()
    other_site.routes["/robots.txt"], other_site.default = site.default, once_set(finished, image())
    site.url("/last", lambda request: (finished.set(), request.answer(image())))
    site.page("/next", links("last"))
    site.page("/", links(*(other_site.url(f"/{n}") for n in range(5000)), "next"))
    crawl(site.url("/"), "--hosts=127.0.0.2", "--discard")
    assert len(other_site.fetched) == 5000 and set(other_site.fetched.values()) == {1}


def test_a_seed_keeps_its_folder_through_redirects(crawl, site):
    www = f"http://www.site.test:{site.port}"
    site.url("/", lambda request: request.answer(
        redirect("/en" if request.headers["Host"].startswith("www") else www + "/")))
    site.url("/en", redirect("/en/")), site.page("/en/", links("/about")), site.pages("/about")
    assert site.skips(crawl(f"http://site.test:{site.port}/")) == {} and site.hits["/about"] == 1


@pytest.mark.parametrize("names", [["a", "b"], ["3.11", "3.12"]])
def test_seeds_that_lack_their_slashes_cover_each_other(crawl, site, names):
    late = threading.Event()
    site.default = document("")
    first, second = (f"/{name}" for name in names)
    site.url(first, redirect(first + "/")), site.url(second, once_set(late, redirect(second + "/")))
    site.url(first + "/", lambda request: (request.answer(document(links(second + "/x", "/out"))),
                                           threading.Timer(0.05, late.set).start()))
    assert site.skips(crawl(site.url(first), site.url(second))) == {"/out": "parent"}


def test_a_file_seeds_folder_holds_for_other_seeds_pages(crawl, site):
    late = threading.Event()
    site.url("/d/intro", once_set(late, document(links("api/x")))), site.pages("/d/other")
    site.page("/d/api/", links("x")), site.page("/d/api/x", links("../other"))
    threading.Timer(0.1, late.set).start()
    assert site.skips(crawl(site.url("/d/intro"), site.url("/d/api/"))) == {}


@pytest.mark.parametrize("flags", [[], ["--depth=3"]])
@pytest.mark.parametrize("seed", ["/b/intro", "/old/"], ids=["file", "redirect"])
def test_a_folder_that_joins_the_scope_late_is_crawled_whole(crawl, site, seed, flags):
    """With one request at a time, the first seed's links come before the second's answer."""
    site.url("/old/", redirect("/b/intro")), site.pages("/b/intro", "/b/y")
    site.page("/b/x", links("y", "/far"))
    run = crawl(site.page("/a/", links("/out", "/b/x")), site.url(seed), "--per-host=1", *flags)
    assert site.once("/a/", seed, "/b/intro", "/b/x", "/b/y")
    assert site.skips(run) == {"/out": "parent", "/far": "parent"}
    assert len(run.report) == len(site.fetched) + 2


def test_a_host_that_joins_the_scope_late_is_crawled_whole(crawl, site):
    bare, www = (f"http://{name}site.test:{site.port}" for name in ("", "www."))
    site.url("/old/", redirect(www + "/new/")), site.pages("/new/", "/new/x", "/i")
    site.page("/a/", links(www + "/new/x", www + "/up") + f"<img src={www}/i>")
    run = crawl(bare + "/a/", bare + "/old/", "--per-host=1")
    assert site.once("/a/", "/old/", "/new/", "/new/x", "/i") and list(site.skips(run)) == [
        www + "/up"]


@pytest.mark.parametrize("rule, flags", [
    ("", ["--exclude=x$"]), ("", ["--depth=0"]), ("", ["--max-pages=2"]),
    ("<meta name=robots content=nofollow>", [])])
def test_what_joins_the_scope_late_obeys_the_other_rules(crawl, site, rule, flags):
    site.pages("/b/intro", "/b/x")
    crawl(site.page("/a/", rule + links("/b/x")), site.url("/b/intro"), "--per-host=1", *flags)
    assert site.once("/a/", "/b/intro")


def test_many_pages_may_join_the_scope_late(crawl, site):
    """More than a frontier reviews, or schedules, at a time."""
    site.default = document("")
    crawl(site.page("/a/", links(*(f"/b/{n}" for n in range(2200)))), site.url("/b/intro"),
          "--per-host=1", "--discard")
    assert len(site.fetched) == 2202 and set(site.fetched.values()) == {1}


@pytest.mark.parametrize("last", ["/b", "/b/intro.html"])
def test_most_seeds_are_in_scope_before_their_turn(crawl, site, last):
    site.url("/b", redirect("/b/")), site.pages("/b/", "/b/intro.html", "/b/x")
    run = crawl(site.page("/a/", links("/out", "/b/x")), site.url(last), "--per-host=1")
    assert site.skips(run) == {"/out": "parent"}


@pytest.mark.parametrize("seed, link", [("/caf%C3%A9/", "/caf%c3%a9/a"), ("/~u/", "/%7Eu/a")])
def test_a_folder_may_be_spelled_either_way(crawl, site, seed, link):
    site.pages(link)
    crawl(site.page(seed, links(link)))
    assert site.once(seed, link)


def test_one_page_for_every_path_ends(crawl, site):
    site.default = document(links(*(f"{name}/index.html" for name in (
        "docs", "blog", "shop", "about", "help", "news"))))
    assert set(site.skips(crawl(site.url("/"), "--discard")).values()) == {"repeats"}
    assert len(site.fetched) == 1 + 6 + 36 + 216


def test_a_deep_tree_is_no_trap(crawl, site):
    names = ["src", "main", "src", "a", "a", "a", "7", "7", "7", "7", "7"]
    for depth in range(len(names) + 1):
        site.page("/" + "".join(name + "/" for name in names[:depth]),
                  links(*(name + "/" for name in names[depth:depth + 1]), "/", "../"))
    assert site.skips(crawl(site.url("/"))) == {} and len(site.fetched) == len(names) + 1
