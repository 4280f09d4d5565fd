"""Wrong calls, help, and how much is said."""
import re

import pytest

from files import put, saved
from scripted import response


@pytest.mark.parametrize("call, cause", [
    ("", "give a URL"),
    ("URL --nonsense", "'--nonsense'"),
    ("URL -Z", "'-Z'"),
    ("URL -j", "-j needs a value"),
    ("URL -j 0", "whole number from 1"),
    ("URL -j 4294967297", "whole number"),
    ("URL --per-host many", "not 'many'"),
    ("URL --retries -1", "not '-1'"),
    ("URL --timeout soon", "takes a time"),
    ("URL --max-time 5x", "takes a time"),
    ("URL --backend kqueue", "auto, epoll, uring or sim"),
    ("URL --dir=", "not empty"),
    ("URL -d a -d b", "only once"),
    ("URL -d a --discard", "only one"),
    ("URL -o a -d b", "only one"),
    ("URL URL -o a", "exactly one URL"),
    ("-i file -o a", "exactly one URL"),
    ("URL -o - --report -", "cannot both"),
    ("URL -o - --report /dev/stdout", "cannot both"),
    ("URL -o a --report ./a", "cannot both"),
    ("URL -o .", "Is a directory"),
    ("-i missing", "'missing': No such file"),
    ("-i .", "Is a directory"),
    ("URL -d file", "Not a directory"),
    ("URL --tar a --warc b", "only one"),
    ("URL --tar a -d b", "only one"),
    ("URL --tar -", "needs a file name"),
    ("URL --tar a --report ./a", "cannot both"),
    ("-i file --warc ./file --overwrite", "replace the list"),
    ("URL --tar file", "--overwrite"),
    ("URL --warc missing/a", "No such file"),
    ("URL -H nonsense", "'Name: value'"),
    ("URL -H Content-Length:5", "other than Content-Length"),
    ("URL -b missing", "'missing': No such file"),
    ("URL -b file", "line 1"),
    ("URL --proxy socks5://127.0.0.1:1", "--proxy"),
    ("URL --cacert missing", "--cacert 'missing': No such file"),
    ("URL --cacert file", "--cacert: The file holds no usable"),
    ("URL --cert file", "--cert or --key: The file holds no usable"),
    ("URL --key file", "--key needs --cert"),
    ("URL --resolve site.test:80", "HOST:PORT:ADDRESS"),
    ("URL --max-size 10X", "takes a size"),
    ("URL --limit-rate -1", "takes a size"),
    ("URL --decode-size 0", "takes a size"),
    ("URL --delay soon", "takes a time"),
    ("URL --report missing/report", "No such file"),
])
def test_a_wrong_call_says_why_and_does_nothing(fetch, here, server, call, cause):
    put(here / "file", b"mine")
    run = fetch.run(*call.replace("URL", server.url("/a")).split(), status=2)
    assert run.out == b"" and re.fullmatch("gyre: .*\n", run.err) and cause in run.err
    assert not server.requests and saved(here) == {"file": b"mine"}


def test_a_wrong_name_server(gyre, backend, server):
    run = gyre.run("fetch", "--backend", backend, "--dns-servers=?", server.url("/"), status=2)
    assert "--dns-servers" in run.err and not server.requests


def test_a_missing_or_unknown_command(gyre):
    assert gyre.run(status=2).err.startswith("Usage: gyre COMMAND")
    assert "unknown command 'fecth'" in gyre.run("fecth", status=2).err
    assert "takes no arguments" in gyre.run("info", "more", status=2).err


@pytest.mark.parametrize("call, pattern", [
    ("--help", "Usage: gyre COMMAND.*fetch.*info"),
    ("fetch --help", "Usage: gyre fetch.*--per-host N.*Exit status"),
    ("info -h", "Usage: gyre info.*--backend"),
    ("--version", r"gyre \d+\.\d+\.\d+\n"),
])
def test_help_goes_to_standard_output(gyre, call, pattern):
    run = gyre.run(*call.split())
    assert re.match(pattern, run.out.decode(), re.DOTALL) and run.err == ""


def test_quiet_prints_only_failures(fetch, server):
    bad = server.url("/bad", response(b"", 404))
    run = fetch.run("-q", server.url("/a"), bad, status=1)
    assert (run.out, run.err) == (b"", f"gyre: {bad}: HTTP 404 (http)\n")


def test_verbose_prints_each_url(fetch, server):
    lines = fetch.run("-v", server.url("/a")).err.splitlines()
    assert lines[0] == f"200 {server.origin}/a, 2 B -> {server.folder}/a" and len(lines) == 2
