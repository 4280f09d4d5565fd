"""gyre serve gives out no file that is outside its folder, hidden or stale."""
import contextlib
import copy
import http.client
import os
import re
import shutil
import threading

import pytest

from files import put
from serving import HUGE, LARGE, SMALL, put_huge, serving, settle

SECRET = b"not for clients"


@pytest.fixture
def root(here):
    """The folder that is served. Its neighbours hold secrets."""
    put(here / "secret", SECRET)
    put(here / "public-not/file", SECRET)
    put(here / "public/sub/file", b"open")
    return here / "public"


@pytest.fixture
def site(gyre, backend, root):
    with serving(gyre, backend, root) as running:
        yield running


def cached(site, path, target):
    """Asks until the server holds the file and has checked it."""
    settle(path)
    site.get(target)
    return site.get(target)


def test_no_spelling_leads_out(site, here):
    for target in ["/../secret", "/sub/../../secret", "/%2e%2e/secret", "/.%2E/secret",
                   "/..%2fsecret", "/sub%2f..%2f..%2fsecret", "/%252e%252e/secret", "/..\\secret",
                   "/..%5csecret", "/%c0%ae%c0%ae/secret", "/../public-not/file", "/..", "/../",
                   f"/{here}/secret", "/sub/file%00", "/sub%2Ffile", "../secret",
                   f"{site.url}../secret"]:
        reply = site.exchange(f"GET {target} HTTP/1.0\r\n\r\n".encode())
        assert re.match(rb"HTTP/1.1 40[04] ", reply), target


def test_links_are_followed_only_to_public_files_inside(site, here, root):
    put(root / ".hidden", SECRET)
    good = {"near": "sub/file", "absolute": root / "sub/file", "round": "../public/sub/file"}
    bad = {"out": "../secret", "far": here / "secret", "alike": "../public-not/file",
           "up": "..", "dot": ".hidden", "chain": "out", "loop": "loop", "broken": "nowhere"}
    for name, target in {**good, **bad, "folder": "sub"}.items():
        (root / name).symlink_to(target)
    (root / "sub/index.html").symlink_to("../../secret")
    for name in [*good, "folder/file"]:
        assert site.get("/" + name).body == b"open", name
    for name in [*bad, "up/", "up/secret", "sub/index.html"]:
        assert site.get("/" + name).status == 404, name
    assert re.findall(r'href="(.*?)"', site.get("/").body.decode()) == [
        "folder/", "sub/", *sorted(good)]
    assert re.findall(rb'href="(.*?)"', site.get("/sub/").body) == [b"../", b"file"]


def test_dotfiles_and_special_files_seem_absent(site, root):
    hidden = [".env", ".git/config", "sub/.env", "sub/.well-known/a", ".well-known/.a",
              ".well-known-not"]
    for name in hidden:
        put(root / name, SECRET)
    put(root / ".well-known/security.txt", b"open")
    os.mkfifo(root / "fifo")
    for name in [*hidden, "%2eenv", ".git", ".git/", "fifo"]:
        assert site.get("/" + name).status == 404, name
    assert site.get("/.well-known/security.txt").body == b"open"
    assert re.findall(rb'href="(.*?)"', site.get("/").body) == [b".well-known/", b"sub/"]


def test_its_own_key_seems_absent(gyre, backend, root, certificates):
    own = copy.copy(certificates)
    own.key = put(root / "sub/key", certificates.key.read_bytes())
    (root / "alias").symlink_to("sub")
    with serving(gyre, backend, root, certificates=own) as site:
        assert {site.get(t).status for t in ("/sub/key", "//sub//key", "/alias/key")} == {404}
        assert re.findall(rb'href="(.*?)"', site.get("/sub/").body) == [b"../", b"file"]


def test_a_folder_that_is_moved_out_and_linked_to_is_outside(site, here, root):
    assert cached(site, root / "sub/file", "/sub/file").status == 200
    (root / "sub").rename(here / "moved")
    (root / "sub").symlink_to("../moved")
    assert site.get("/sub/file").status == 404


def test_a_folder_that_keeps_turning_into_a_link_never_leads_out(site, here, root):
    (root / "link").symlink_to("../public-not")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("sub", "link"):
                (root / name).rename(root / "either")
                (root / "either").rename(root / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        bodies = {site.get("/either/file").body for _ in range(500)}
    finally:
        done.set()
        swapper.join()
    assert bodies <= {b"open", b"404 Not Found\n"}


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_the_next_request_sees_any_change(site, root, size):
    path = root / "sub/file"

    def overwrite(contents):
        with path.open("r+b") as file:
            file.write(contents)

    def overwrite_keeping_the_date(contents):
        before = path.stat()
        overwrite(contents)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def replace(contents):
        put(root / "new", contents).rename(path)

    def replace_the_folder(contents):
        (root / "sub").rename(root / "old")
        put(path, contents)

    def replace_the_root(contents):
        root.rename(root.with_name("old"))
        put(path, contents)

    put(path, bytes(size))
    for n, change in enumerate([overwrite, overwrite_keeping_the_date, replace, replace_the_folder,
                                replace_the_root]):
        tag, contents = cached(site, path, "/sub/file").headers["ETag"], bytes([n + 1]) * size
        change(contents)
        assert site.get("/sub/file", If_None_Match=tag).body == contents, change.__name__
        assert site.get("/sub/file", Range="bytes=1-", If_Range=tag).status == 200
    cached(site, path, "/sub/file")
    shutil.rmtree(root)
    assert site.get("/sub/file").status == 404


@pytest.mark.parametrize("size, rounds", [(SMALL, 200), (LARGE, 8)])
def test_no_validator_hides_a_write_in_the_same_instant(site, root, size, rounds):
    put(root / "file", bytes(size))
    for n in range(1, rounds):
        headers, contents = site.get("/file").headers, bytes([n]) * size
        with (root / "file").open("r+b") as file:
            file.write(contents)
        assert site.get("/file", If_None_Match=headers["ETag"]).body == contents
        assert site.get("/file", If_Modified_Since=headers["Last-Modified"]).body == contents


def test_a_change_is_seen_while_others_keep_asking_for_the_file(site, gyre, root):
    path = put(root / "file", b"0")
    others = gyre.start("load", site.url + "file", "-c", "20", "--pipeline", "8", "-d", "120")
    for n in range(1, 8):
        cached(site, path, "/file")
        put(root / "new", b"%d" % n).rename(path)
        assert site.get("/file").body == b"%d" % n
    assert others.poll() is None
    others.kill()


def test_a_root_that_is_a_link_may_be_switched(gyre, backend, here):
    old = put(here / "1/file", b"one")
    put(here / "2/file", b"two")
    (here / "current").symlink_to("1")
    (here / "next").symlink_to("2")
    with serving(gyre, backend, "current") as site:
        assert cached(site, old, "/file").body == b"one"
        (here / "next").rename(here / "current")
        assert site.get("/file").body == b"two"


def test_a_file_that_shrinks_while_it_is_sent_is_seen_to_be_cut(site, root):
    put_huge(root / "huge")
    with site.begun("/huge") as response:
        os.truncate(root / "huge", HUGE // 2)
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            response.read()
    assert site.get("/sub/file").body == b"open"


@pytest.mark.parametrize("size", [(2 << 20) + 1, 5 << 20])
def test_a_file_that_is_rewritten_while_it_is_sent_never_arrives_as_a_mix(site, root, size):
    path, old = root / "file", b"o" * size

    def download_during(change):
        put(path, old)
        with site.begun("/file") as response:
            change()
            return response.read()

    def write(mode, data):
        with path.open(mode) as file:
            file.write(data)

    for data in (b"n", b"n" * (size + 1)):
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            download_during(lambda: write("r+b", data))
    assert download_during(lambda: write("ab", b"more")) == old
    assert download_during(lambda: put(root / "new", b"n").rename(path)) == old


def test_clients_that_leave_part_way_harm_nobody(site, root):
    put_huge(root / "huge")
    with contextlib.ExitStack() as clients:
        for _ in range(5):
            assert clients.enter_context(site.begun("/huge")).status == 200
        assert site.get("/sub/file").body == b"open"
    assert site.get("/sub/file").body == b"open"
