"""The name that each URL is saved under."""
import re

import pytest

from files import HASH, put, saved
from scripted import response

# Two targets, the name of the first to arrive, and a pattern for the second's.
MEETINGS = [
    ("/a", "/a/b", "a", f"a{HASH}/b"),
    ("/a/b", "/a", "a/b", f"a{HASH}"),
    ("/i/", "/i/index.html", "i/index.html", f"i/index{HASH}.html"),
    ("/i/index.html", "/i/", "i/index.html", f"i/index{HASH}.html"),
    ("/q?p=1", "/q?p=2", "q?p=1", r"q\?p=2"),
    ("/q?p=2", "/q?p=1", "q?p=2", r"q\?p=1"),
    ("/e%2Ff", "/e/f", "e%2Ff", "e/f"),
    ("/e/f", "/e%2Ff", "e/f", "e%2Ff"),
    ("/x.tar.gz", "/%78.tar.gz", "x.tar.gz", f"x{HASH}.tar.gz"),
    ("/d//f", "/d/f", "d/f", f"d/f{HASH}"),
]


def assert_all_kept(here, server, paths):
    assert saved(here) == {path: url.removeprefix(server.origin).encode()
                           for url, path in paths.items()}
    assert len(set(paths.values())) == len(paths)


@pytest.mark.parametrize("first, second, first_name, second_name", MEETINGS)
def test_both_are_kept_and_keep_their_names(fetch, here, server, first, second, first_name,
                                            second_name):
    first, second = server.url(first), server.url(second)
    paths = {url: fetch(url).only["path"] for url in (first, second)}
    assert paths[first] == f"{server.folder}/{first_name}"
    assert re.fullmatch(f"{server.folder}/{second_name}", paths[second])
    assert fetch("-j1", second, first).field("path") == paths
    assert_all_kept(here, server, paths)


@pytest.mark.parametrize("step", [1, -1])
def test_names_that_meet_within_one_run(fetch, here, server, step):
    targets = dict.fromkeys(target for meeting in MEETINGS for target in meeting[:2])
    urls = [server.url(f"/{copy}{target}") for copy in range(10) for target in targets][::step]
    paths = fetch(*urls).field("path")
    assert fetch(*reversed(urls)).field("path") == paths
    assert_all_kept(here, server, paths)


def test_a_name_stays_with_its_url_when_the_files_are_deleted(fetch, here, server):
    urls = [server.url("/i/"), server.url("/i/index.html")]
    paths = {url: fetch(url).only["path"] for url in urls}
    for path in paths.values():
        (here / path).unlink()
    assert {url: fetch(url).only["path"] for url in reversed(urls)} == paths


@pytest.mark.parametrize("target, pattern", [
    ("/" + "n" * 300 + "{}.html", f"n+{HASH}.html"),
    ("/" + "\u00e9" * 150 + "{}.html", f"\u00e9+{HASH}.html"),
    ("/" + "\u8a9e" * 100 + "{}.tar.gz", f"\u8a9e+{HASH}.tar.gz"),
    ("/page.php?" + "q" * 300 + "{}", rf"page\?q+{HASH}.php"),
    ("/" + "d" * 300 + "{}/file", f"d+{HASH}/file"),
    ("/deep" * 1000 + "/{}/file", f"(deep/)+file({HASH})?"),
], ids=["ascii", "two-byte", "three-byte", "query", "folder", "deep"])
def test_long_names_are_cut_and_stay_apart(fetch, here, server, target, pattern):
    urls = [server.url(target.format(number)) for number in (1, 2)]
    paths = fetch(*urls).field("path")
    for url, path in paths.items():
        assert re.fullmatch(f"{server.folder}/{pattern}", path)
        assert (here / path).read_bytes()[-5:] == url.encode()[-5:]
    assert len(set(paths.values())) == 2
    assert fetch(*urls).field("path") == paths


def test_dots_and_zeros_stay_inside_the_folder(fetch, here, server):
    names = {
        "/../../one": "one",
        "/%2e%2e/%2E./two": "two",
        "/..%2f..%2fthree": "..%2F..%2Fthree",
        "/..\\..\\four": "four",
        "/five%00.txt": "five%00.txt",
        "/..%00/six": "..%00/six",
        "/?/../../../seven": "index.html?%2F..%2F..%2F..%2Fseven",
    }
    fetch("-d", "in/out", *map(server.url, names))
    found = {path for path in saved(here) if not path.startswith("in/out/.gyre/")}
    assert found == {f"in/out/{server.folder}/{name}" for name in names.values()}


@pytest.mark.parametrize("flags", [[], ["--overwrite"]], ids=["plain", "overwrite"])
@pytest.mark.parametrize("link, leads_to", [
    ("", ""), ("dir", ""), ("dir/file", "file"), ("dir/file", "missing")])
def test_a_link_in_the_folder_is_not_followed(fetch, here, server, tmp_path, link, leads_to, flags):
    outside = put(tmp_path / "outside/file", b"mine").parent
    link = here / server.folder / link
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(outside / leads_to)
    path = fetch(server.url("/dir/file"), *flags).only["path"]
    assert saved(here) == {path: b"/dir/file"}
    assert list(outside.iterdir()) == [outside / "file"] and saved(outside) == {"file": b"mine"}


def test_no_url_names_the_record(fetch, here, server):
    targets = ["/.gyre", "/.gyre/record.sqlite", "/../.gyre/staging/x", "/%2egyre/y", "/.GYRE/z"]
    server.default = response(b"body")
    paths = fetch(*map(server.url, targets)).field("path")
    assert saved(here) == dict.fromkeys(paths.values(), b"body") and len(saved(here)) == 5
    assert not [path for path in paths.values() if ".gyre" in path.lower().split("/")]
    assert fetch(*map(server.url, targets)).field("path") == paths
