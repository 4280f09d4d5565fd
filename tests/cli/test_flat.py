"""--flat and --fsync."""
from files import put, saved


def test_flat_saves_by_base_name_and_hides_nothing(fetch, here, server):
    targets = {"/a/b/c.txt?x=1": "c.txt", "/d/": "index.html", "/x/.profile": "%2Eprofile",
               "/y/.gyre": "%2Egyre"}
    fetch("--flat", "--fsync", *map(server.url, targets))
    assert saved(here) == {name: target.encode() for target, name in targets.items()}


def test_flat_keeps_every_url_of_one_base_name_under_the_same_names(fetch, here, server):
    put(here / "f.txt", b"mine")
    urls = [server.url(f"/{n}/f.txt") for n in range(5)] + [server.url("/." + "x" * 300 + ".txt")]
    first = fetch("--flat", *urls).field("path")
    files = saved(here)
    assert len(files) == 7 and files["f.txt"] == b"mine"
    assert all(name.endswith(".txt") and name[0] != "." and "/" not in name for name in files)
    assert fetch("--flat", "--fsync", *reversed(urls)).field("path") == first
    assert saved(here) == files


def test_flat_and_nested_runs_share_a_folder_without_mixing_names(fetch, here, server):
    urls = [server.url(target) for target in ("/i/", "/i/index.html")]
    names = [fetch(*layout, *urls).field("path") for layout in ([], ["--flat"]) * 2]
    assert names[:2] == names[2:] and len(saved(here)) == 4


def test_options_that_would_do_nothing_are_refused(fetch, server):
    assert "--flat" in fetch.run("--flat", "-o", "x", server.url("/a"), status=2).err
    assert "--fsync" in fetch.run("--fsync", "--tar", "x", server.url("/a"), status=2).err
