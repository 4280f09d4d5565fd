"""Lists in JSON Lines, with `out` and `sha256`."""
import hashlib
import json
import subprocess

import pytest

from command import finish, wait_until
from files import put, saved
from scripted import in_turn, response
from test_archives import extract
from versioned import Versioned


def lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries).encode()


def sha256(body):
    return hashlib.sha256(body).hexdigest()


def test_names_and_checksums_among_plain_lines(fetch, here, server):
    listed = b"\xef\xbb\xbf" + lines(
        {"url": server.url("/a"), "out": "./x//caf\u00e9 1.txt", "sha256": sha256(b"/a").upper()},
        {"url": server.url("/a"), "out": ".hidden", "id": 10 ** 30},
        {"url": server.url("/b"), "out": None, "sha256": None},
    ).replace(b"\n", b"\r\n") + server.url("/c").encode()
    fetch("-d", "out", "-i", "-", input=listed)
    assert saved(here / "out") == {"x/caf\u00e9 1.txt": b"/a", ".hidden": b"/a",
                                   f"{server.folder}/b": b"/b", f"{server.folder}/c": b"/c"}


@pytest.mark.parametrize("where", [[], ["--discard"], ["--tar", "a.tar"]])
def test_a_wrong_checksum_is_a_failure_and_saves_nothing(fetch, here, server, where):
    listed = lines({"url": server.url("/a"), "sha256": sha256(b"other")})
    line = fetch("-i", "-", *where, input=listed, status=1).only
    assert (line["error"], line["attempts"], line["path"]) == ("checksum", 1, None)
    assert (extract(here / "a.tar") if "--tar" in where else saved(here)) == {}


@pytest.mark.parametrize("flags", [[], ["--skip-existing"]])
def test_a_file_that_is_held_must_pass_too(fetch, here, server, flags):
    file = Versioned(b"one")
    url = server.url("/a", file)
    path = fetch(url).only["path"]
    run = fetch("-i", "-", *flags, input=lines({"url": url, "sha256": sha256(b"one")}))
    assert "1 unchanged" in run.err
    wants_two = lines({"url": url, "sha256": sha256(b"two")})
    fetch("-i", "-", *flags, input=wants_two, status=1)
    assert saved(here) == {path: b"one"}
    file.body = b"two"
    fetch("-i", "-", *flags, input=wants_two)
    assert saved(here) == {path: b"two"}


def test_a_bad_line_fails_alone_with_its_cause(fetch, here, server):
    url = server.url("/bad")
    outs = ["../x", "a/../../x", str(here / "x"), ".gyre/record.sqlite", "./.GYRE/x", "a/", ".", "",
            "a\nb", "x" * 256, "a/" * 1100 + "b", 7]
    bad = [(lines({"url": url, "out": out}), '"out"') for out in outs]
    bad += [(lines({"url": url, "sha256": value}), '"sha256"')
            for value in ("abc", "g" * 64, "", 1)]
    bad += [(text + b"\n", "JSON object") for text in (
        b"{", b"{}", b'{"url": 5}', b'{"url": "a", "url": "b"}', b'{"url": "\\u0000"}')]
    listed = b"".join(line for line, _ in bad) + server.url("/good").encode()
    run = fetch("-d", "out", "-i", "-", input=listed, status=1)
    messages = dict(line["message"].split(": ", 1) for line in run.report if not line["ok"])
    assert len(messages) == len(bad)
    for number, (_, cause) in enumerate(bad, 1):
        assert cause in messages[f"line {number}"]
    assert server.hits == {"/good": 1} and saved(here / "out").keys() == {f"{server.folder}/good"}


def test_a_name_never_leads_through_a_link_or_over_a_foreign_file(fetch, here, server, tmp_path):
    outside = put(tmp_path / "outside/x", b"mine").parent
    (here / "link").symlink_to(outside)
    put(here / "mine", b"mine")
    listed = lines(*({"url": server.url("/a"), "out": out} for out in ("link/x", "mine", "mine/x")))
    run = fetch("-i", "-", input=listed, status=1)
    assert [line["error"] for line in run.report] == ["disk"] * 3 and not server.requests
    assert saved(here) == {"mine": b"mine"}
    fetch("--overwrite", "-i", "-", input=listed, status=1)
    assert saved(here) == {"mine": b"/a"} and saved(outside) == {"x": b"mine"}


def test_two_urls_cannot_have_one_name_in_a_run(fetch, here, server):
    a, b = ({"url": server.url(f"/{name}", Versioned(name.encode())), "out": "x"} for name in "ab")
    for _ in range(2):
        run = fetch("-i", "-", input=lines(a, b, a), status=1)
        assert run.field("ok") == {a["url"]: True, b["url"]: False}
        assert "belongs to another URL" in run.err and saved(here) == {"x": b"a"}
    fetch("-i", "-", input=lines(b))
    assert saved(here) == {"x": b"b"}


def test_a_name_cannot_take_another_urls_own_file(fetch, here, server):
    path = fetch(server.url("/a")).only["path"]
    fetch("--overwrite", "-i", "-", input=lines({"url": server.url("/b"), "out": path}), status=1)
    assert saved(here) == {path: b"/a"}


def test_names_in_a_tar(fetch, here, server):
    listed = lines(*({"url": server.url(target), "out": out}
                     for target, out in (("/a", "d/x"), ("/b", "d/x"), ("/c", "d"), ("/e", "y"))))
    run = fetch("--tar", "a.tar", "-j1", "-i", "-", input=listed, status=1)
    assert [line["ok"] for line in run.report] == [True, False, False, True]
    assert extract(here / "a.tar") == {"d/x": b"/a", "y": b"/e"}


def test_the_failed_lines_of_a_report_can_be_fed_back(fetch, here, server):
    flaky = server.url("/flaky", in_turn(response(b"", 404), response(b"bad"), response(b"good")))
    listed = lines({"url": flaky, "out": "named", "sha256": sha256(b"good")},
                   {"url": server.url("/fine"), "out": "fine"})
    for status in (1, 1, 0):
        fetch.run("-i", "-", "-d", "out", "--report", "report", input=listed, status=status)
        listed = b"".join(line for line in (here / "report").read_bytes().splitlines(True)
                          if b'"ok":false' in line)
    assert saved(here / "out") == {"named": b"good", "fine": b"/fine"}
    assert server.hits == {"/flaky": 3, "/fine": 1}


def test_a_faulty_line_that_is_fed_back_fails_again(fetch, server):
    url = server.url("/a")
    listed = lines({"url": url, "out": 7}, {"url": url, "out": ""}, {"url": url, "sha256": 1},
                   {"url": url, "sha256": " "}, {"url": url + "a" * 70_000})
    again = fetch("-i", "-", input=fetch("-i", "-", input=listed, status=1).out, status=1)
    assert [line["error"] for line in again.report] == ["bad_url"] * 5 and not server.requests


def test_a_hidden_password_is_never_sent(fetch, server):
    url = server.url("/a", in_turn(response(b"", 404), response(b"good")))
    report = fetch(url.replace("//", "//me:secret@"), status=1).out
    assert "-u" in fetch("-i", "-", input=report, status=1).only["message"]
    fetch("-i", "-", "-u", "me:secret", input=report)
    assert [each.headers["Authorization"] for each in server.requests] == ["Basic bWU6c2VjcmV0"] * 2


def test_a_report_can_be_piped_into_the_run_that_replaces_it(fetch, here, server):
    urls = [server.url(f"/{n}", in_turn(response(b"", 404), response(b"good"))) for n in range(2)]
    fetch.run("-d", "out", "--report", "out/report", *urls, status=1)
    earlier = (here / "out/report").read_bytes()
    process = fetch.start("-d", "out", "--report", "out/report", "-i", "-", server.url("/first"),
                          stdin=subprocess.PIPE)
    wait_until(lambda: server.hits["/first"])
    assert (here / "out/report").read_bytes() == earlier
    finish(process, input=earlier)
    assert (here / "out/report").read_text().count('"ok":true') == 3
    assert not list(here.glob("out/report.*"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_that_a_list_chose_goes_to_one_url(fetch, here, server, order):
    a, b = (server.url(f"/{name}/x", Versioned(name.encode())) for name in "ab")
    fetch("--flat", "-i", "-", input=lines({"url": a, "out": "x"}))
    listed = lines(*[{"url": a}, {"url": b, "out": "x"}][::order])
    process = fetch.start("--flat", "--report", "-", "-i", "-", stdin=subprocess.PIPE)
    report = map(json.loads, process.communicate(listed)[0].splitlines())
    fetched = {line["url"]: (here / line["path"]).read_bytes() for line in report if line["ok"]}
    assert fetched in ({a: b"a"}, {a: b"a", b: b"b"})
