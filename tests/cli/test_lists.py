"""Lists of URLs, as people save and type them."""
import gzip
import os
import subprocess

import pytest

from command import finish, wait_until
from files import as_list, put, saved

UNTIDY = {
    "bom": "\ufeff{a}\n{b}\n",
    "crlf": "{a}\r\n{b}\r\n",
    "cr": "{a}\r{b}\r",
    "blank lines": "\n{a}\n\n \t\n{b}\n\n",
    "comments": "# pages\n{a}\n  # {a}x\n{b} # the last\n",
    "outer spaces": "  {a}\t\n\u00a0{b}  \n",
    "capital scheme": "HTTP{a_rest}\n{b}\n",
    "no final newline": "{a}\n{b}",
    "quotes": '"{a}"\n"{b}"\n',
    "all at once": "\ufeff# pages\r\n\r\n HTTP{a_rest} \r\n{b}",
}


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_list_is_the_same_as_a_clean_one(fetch, here, server, tmp_path, form):
    a, b = server.url("/a"), server.url("/b")
    text = UNTIDY[form].format(a=a, b=b, a_rest=a.removeprefix("http"))
    run = fetch("-i", put(tmp_path / "list", text.encode()))
    assert sorted(line["final_url"] for line in run.report) == [a, b]
    assert saved(here) == {f"{server.folder}/a": b"/a", f"{server.folder}/b": b"/b"}


@pytest.mark.parametrize("line, cause", [
    (b"no URL at all", "Not a URL"),
    (b"ftp://site.test/x", "scheme"),
    (b"http://", "host"),
    (b"http://site.test:99999/", "port"),
    (b"ORIGIN/caf\xe9", "UTF-8"),
    (b"ORIGIN/x\ttitle", "one URL a line"),
    (b"ORIGIN/x ORIGIN/y", "one URL a line"),
    pytest.param(b"ORIGIN/" + b"x" * 300_000, "longer than", id="long"),
])
def test_a_bad_line_fails_alone_with_its_number(fetch, server, line, cause):
    text = b"# pages\r\nORIGIN/a\r\n\r\n" + line + b"\r\nORIGIN/b\r\n"
    run = fetch("-i", "-", input=text.replace(b"ORIGIN", server.origin.encode()), status=1)
    (bad,) = [line for line in run.report if not line["ok"]]
    assert (bad["error"], bad["attempts"], bad["final_url"]) == ("bad_url", 0, None)
    assert bad["message"].startswith("line 4: ") and cause in bad["message"]
    assert bad["message"] in run.err
    assert server.hits == {"/a": 1, "/b": 1}


@pytest.mark.parametrize("form", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "gzip"])
def test_a_list_that_is_not_utf8_is_refused(fetch, server, form):
    text = as_list([server.url("/a"), server.url("/b")])
    data = gzip.compress(text) if form == "gzip" else text.decode().encode(form)
    run = fetch("-i", "-", input=data, status=2)
    assert "save it as UTF-8" in run.err
    assert run.report == [] and not server.requests


@pytest.mark.parametrize("given, sent, name", [
    ("/a b", "/a%20b", "a b"),
    ("/caf\u00e9", "/caf%C3%A9", "caf\u00e9"),
    ("/caf%c3%a9%20x", "/caf%c3%a9%20x", "caf\u00e9 x"),
    ("/a%27b?s=x%2Fy/z", "/a%27b?s=x%2Fy/z", "a'b?s=x%2Fy%2Fz"),
    ("/page#part", "/page", "page"),
    ("", "/", "index.html"),
])
def test_a_url_is_encoded_once(fetch, here, server, given, sent, name):
    fetch("-i", "-", input=as_list([server.url(given)]))
    assert server.hits == {sent: 1}
    assert saved(here) == {f"{server.folder}/{name}": sent.encode()}


def test_arguments_and_a_file_on_standard_input_add_up(fetch, server, tmp_path):
    with put(tmp_path / "list", as_list([server.url("/listed")])).open() as listed:
        fetch(server.url("/before"), "-i", "-", server.url("/after"), stdin=listed)
    assert server.hits == {"/before": 1, "/listed": 1, "/after": 1}


def test_a_pipe_is_fetched_as_its_lines_come(fetch, server):
    process = fetch.start("-i", "-", stdin=subprocess.PIPE)
    process.stdin.write(f"{server.origin}/first\n{server.origin}/sec".encode())
    process.stdin.flush()
    wait_until(lambda: server.requests)
    finish(process, input=b"ond\n")
    assert server.hits == {"/first": 1, "/second": 1}


def test_a_named_pipe(fetch, server, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = fetch.start("-i", tmp_path / "pipe")
    write = ["sh", "-c", 'echo "$0" > pipe', server.url("/a")]
    subprocess.run(write, cwd=tmp_path, timeout=60)
    finish(process)
    assert server.hits == {"/a": 1}


def test_an_empty_list_succeeds(fetch):
    assert fetch("-i", os.devnull).err.startswith("0 fetched, 0 failed;")


def test_a_closed_standard_input_is_no_empty_list(fetch):
    run = fetch.run("-i", "-", under=["sh", "-c", 'exec "$@" <&-', "sh"], status=2)
    assert "cannot read '-': Bad file descriptor" in run.err
