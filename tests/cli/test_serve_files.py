"""What gyre serve answers: types, folders, conditions and ranges."""
import email
import html.parser
import os
import random
import urllib.parse

import pytest

from files import put
from serving import LARGE, SMALL, serving

THEN, THEN_TEXT = 1_000_000_000, "Sun, 09 Sep 2001 01:46:40 GMT"
EARLIER_TEXT = "Sun, 09 Sep 2001 01:46:39 GMT"


@pytest.fixture
def site(gyre, backend):
    with serving(gyre, backend) as running:
        yield running


@pytest.fixture(params=[SMALL, LARGE])
def data(request, here):
    """The contents of /file, which was last modified at THEN."""
    contents = random.Random(1).randbytes(request.param)
    os.utime(put(here / "file", contents), (THEN, THEN))
    return contents


class Listing(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links = set(), []
        self.feed(page.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]


def test_files_of_every_size_arrive_whole(site, here):
    for size in (0, 1, 16_384, 16_385, 32_769, 2 << 20, (4 << 20) + 1):
        contents = random.Random(size).randbytes(size)
        put(here / str(size), contents)
        head, whole = site.get(f"/{size}", "HEAD"), site.get(f"/{size}?query")
        assert (whole.status, whole.body) == (200, contents)
        del head.headers["Date"], whole.headers["Date"]
        assert head.headers["Content-Length"] == str(size)
        assert head.headers.keys() == whole.headers.keys()


def test_the_type_follows_the_extension(site, here):
    for name, media_type in {
            "a.html": "text/html; charset=utf-8", "a.min.JS": "text/javascript; charset=utf-8",
            "a.wasm": "application/wasm", "a.svg": "image/svg+xml",
            "a.tar.gz": "application/gzip", "a.webmanifest": "application/manifest+json",
            "a.webmanifests": "application/octet-stream", "html": "application/octet-stream",
            "a.": "application/octet-stream", "d.html/a": "application/octet-stream"}.items():
        put(here / name, b"x")
        assert site.get("/" + name).headers["Content-Type"] == media_type, name


def test_only_get_and_head_are_allowed(site, here):
    put(here / "a", b"kept")
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        answer = site.get("/a", method)
        assert (answer.status, answer.headers["Allow"]) == (405, "GET, HEAD")
    assert [site.get(target).status for target in ("/a", "/b", "/a/", "/a/b", "/" + "n" * 5000)
            ] == [200, 404, 404, 404, 404]


def test_a_folder_gets_a_slash_and_then_its_index(site, here):
    put(here / "a b/index.html", b"inner")
    put(here / "index.html", b"outer")
    (here / "\\site.test").mkdir()
    assert (site.get("/").body, site.get("/a%20b/").body) == (b"outer", b"inner")
    for target, location in {"/a%20b?x=1": "/a%20b/?x=1", "///a%20b": "/a%20b/",
                             "/%5Csite.test": "/%5Csite.test/"}.items():
        answer = site.get(target)
        assert (answer.status, answer.headers["Location"]) == (301, location)


def test_a_listing_keeps_names_as_text_and_its_links_work(site, here):
    folder = here / "<i>"
    names = [b"<script>x", b'"><b a="', b"a&amp;b", b"javascript:x", b"100%41", b"a?b#c", b"a\\b",
             b"new\nline", b"\xff\x1b", "café".encode(), b" space "]
    for name in names:
        put(folder / os.fsdecode(name), name)
    put(folder / "zz/index.html", b"folder")
    listing = Listing(site.get("/%3Ci%3E/").body)
    assert not listing.tags & {"script", "b", "i"}
    assert listing.links[0] == "../"
    assert [site.get(urllib.parse.urljoin("/%3Ci%3E/", link)).body
            for link in listing.links[1:]] == [b"folder", *sorted(names)]


def test_listings_can_be_off_and_caching_on(gyre, backend, here):
    put(here / "public/a", b"a")
    with serving(gyre, backend, "public", "--no-listings", "--max-age", "90") as site:
        assert site.get("/").status == 404
        assert site.get("/a").headers["Cache-Control"] == "max-age=90"


def test_conditions(site, data):
    headers = site.get("/file").headers
    tag = headers["ETag"]
    assert (headers["Last-Modified"], headers["Cache-Control"]) == (THEN_TEXT, "no-cache")
    for status, conditions in [
            (304, {"If_None_Match": tag}),
            (304, {"If_None_Match": f'"a,b", W/{tag}'}),
            (304, {"If_None_Match": "*"}),
            (200, {"If_None_Match": '"other"', "If_Modified_Since": THEN_TEXT}),
            (304, {"If_Modified_Since": THEN_TEXT}),
            (200, {"If_Modified_Since": EARLIER_TEXT}),
            (200, {"If_Modified_Since": "yesterday"}),
            (200, {"If_Match": tag, "If_Unmodified_Since": EARLIER_TEXT}),
            (412, {"If_Match": "W/" + tag}),
            (412, {"If_Unmodified_Since": EARLIER_TEXT}),
            (200, {"If_Unmodified_Since": THEN_TEXT}),
            (304, {"Range": "bytes=1-", "If_None_Match": tag}),
            (206, {"Range": "bytes=1-", "If_Range": tag}),
            (206, {"Range": "bytes=1-", "If_Range": THEN_TEXT}),
            (200, {"Range": "bytes=1-", "If_Range": "W/" + tag}),
            (200, {"Range": "bytes=1-", "If_Range": EARLIER_TEXT})]:
        answer = site.get("/file", **conditions)
        assert answer.status == status, conditions
        if status != 412:
            assert answer.headers["ETag"] == tag
            assert answer.body == {200: data, 206: data[1:], 304: b""}[status]


def parts_of(answer):
    if "Content-Range" in answer.headers:
        return [(answer.headers["Content-Range"], answer.body)]
    head = f"Content-Type: {answer.headers['Content-Type']}\r\n\r\n".encode()
    return [(part["Content-Range"], part.get_payload(decode=True))
            for part in email.message_from_bytes(head + answer.body).get_payload()]


def test_random_ranges_are_slices_of_the_file(site, data):
    size, choose = len(data), random.Random(2)

    def some_range():
        start, count = choose.randrange(size + size // 10), choose.randrange(1, size // 4)
        return choose.choice([(f"{start}-{start + count - 1}", range(size)[start:start + count]),
                              (f"{size - count}-", range(size)[-count:]),
                              (f"-{count}", range(size)[-count:])])

    for _ in range(60):
        texts, spans = zip(*(some_range() for _ in range(choose.randint(1, 3))))
        answer = site.get("/file", Range="bytes=" + ", ".join(texts))
        wanted = [(f"bytes {span[0]}-{span[-1]}/{size}", data[span.start:span.stop])
                  for span in spans if span]
        if wanted:
            assert (answer.status, parts_of(answer)) == (206, wanted)
        else:
            assert (answer.status, answer.headers["Content-Range"]) == (416, f"bytes */{size}")


def test_odd_ranges(site, data):
    many = ",".join(f"{n}-{n}" for n in range(65))
    for status, text in [(416, "bytes=-0"), (416, f"bytes={len(data)}-"),
                         (416, f"bytes={2 ** 64}-"), (206, f"bytes=0-{2 ** 64}"),
                         (206, f"bytes=-{2 ** 64}"), (200, "bytes=5-4"), (200, "bytes="),
                         (200, "bytes=a-b"), (200, "lines=0-1"), (200, "bytes=0-,0-"),
                         (200, "bytes=" + many)]:
        answer = site.get("/file", Range=text)
        assert answer.status == status, text
        assert status == 416 or answer.body == data


def test_pipelined_files_come_in_order(site, here):
    contents = [bytes([ord("a") + n]) * size for n, size in enumerate([SMALL, LARGE, SMALL] * 2)]
    for n, body in enumerate(contents):
        put(here / str(n), body)
    requests = b"".join(b"GET /%d HTTP/1.1\r\nHost: a\r\n\r\n" % n for n in range(len(contents)))
    replies = site.exchange(requests[:-2] + b"Connection: close\r\n\r\n")
    assert [reply.split(b"\r\n\r\n")[1] for reply in replies.split(b"HTTP/1.1 ")[1:]] == contents
