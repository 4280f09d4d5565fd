"""Where bodies go: -d, -o and --discard."""
import os
import random

import pytest

from command import finish
from files import put, saved
from scripted import head, in_turn, response, then_close

BODY = random.Random(1).randbytes(3_000_000)


@pytest.mark.parametrize("folder", ["out", "out/", "new/er", "./out", "{here}/out", "caf\u00e9 x"])
def test_a_folder_is_made_and_the_reported_path_opens(fetch, here, server, folder):
    folder = folder.format(here=here)
    path = fetch("-d", folder, server.url("/a/b")).only["path"]
    assert (here / path).read_bytes() == b"/a/b"
    assert saved(here / folder) == {f"{server.folder}/a/b": b"/a/b"}


def test_files_follow_the_umask(fetch, here, server):
    path = fetch(server.url("/a"), under=["sh", "-c", 'umask 027; exec "$@"', "sh"]).only["path"]
    assert (here / path).stat().st_mode & 0o777 == 0o640


def test_a_named_file_is_written_and_updated(fetch, here, server):
    assert fetch("-o", "file", server.url("/a", response(BODY))).only["path"] == "file"
    assert saved(here) == {"file": BODY}
    fetch("-o", "file", server.url("/missing", response(b"no", 404)), status=1)
    assert saved(here) == {"file": BODY}
    fetch("-o", "file", server.url("/b"))
    assert saved(here) == {"file": b"/b"}


def test_a_named_foreign_file_needs_overwrite(fetch, here, server):
    put(here / "file", b"mine")
    assert "--overwrite" in fetch("-o", "file", server.url("/a"), status=2).err
    assert saved(here) == {"file": b"mine"} and not server.requests
    fetch("-o", "file", "--overwrite", server.url("/a"))
    assert saved(here) == {"file": b"/a"}


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_the_body_alone(fetch, here, server, name):
    run = fetch.run("-o", name, server.url("/a", in_turn(response(b"busy", 503), response(BODY))))
    assert run.out == BODY and run.err.startswith("1 fetched, 0 failed; 3.0 MB")
    assert not list(here.iterdir())


def test_standard_output_never_gets_a_byte_twice(fetch, server):
    url = server.url("/a", in_turn(then_close(head(5) + b"hel"), response(b"hello")))
    run = fetch.run("-o", "-", url, status=1)
    assert run.out == b"hel" and "(truncated)" in run.err


@pytest.mark.parametrize("flags", [["--discard"], ["-o", os.devnull]], ids=["discard", "null"])
def test_a_body_is_read_and_dropped(fetch, here, server, flags):
    line = fetch(*flags, server.url("/a", response(BODY))).only
    assert (line["ok"], line["bytes"], line["path"]) == (True, len(BODY), None)
    assert not list(here.iterdir())


def test_a_closed_pipe_ends_the_run(fetch, server):
    process = fetch.start("-o", "-", server.url("/a", response(BODY)))
    assert process.stdout.read(10) == BODY[:10]
    process.stdout.close()
    assert "Broken pipe" in finish(process, 1).err
    assert server.hits == {"/a": 1}


def test_a_full_device_is_a_disk_error(fetch, server):
    assert fetch("-o", "/dev/full", server.url("/a"), status=1).only["error"] == "disk"


def test_closed_standard_streams_do_not_reach_the_files(fetch, here, server):
    fetch.run("-v", server.url("/a"), under=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
    assert saved(here) == {f"{server.folder}/a": b"/a"}


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("flags, added", [(["-o"], b"/a"), (["--discard", "--report"], b'{"url"')],
                         ids=["body", "report"])
def test_a_standard_stream_by_name_is_appended_to(fetch, here, server, stream, flags, added):
    earlier = b'{"url":"earlier"}\n'
    (here / "stream").symlink_to(f"/dev/{stream}")
    with put(here / "log", earlier).open("ab") as log:
        fetch.run("-q", *flags, "stream", server.url("/a"), **{stream: log})
    assert (here / "log").read_bytes().startswith(earlier + added)
