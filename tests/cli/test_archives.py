"""--tar and --warc. GNU tar reads the one, and warcio and a strict reader here the other."""
import base64
import gzip
import hashlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tarfile
import threading
import time
import zlib
from dataclasses import dataclass

import pytest

from command import finish, wait_until
from daemons import find_program
from files import HASH, as_list, put, saved
from scripted import head, in_turn, once_set, response, then_close, then_stall
from test_full_disk import ON_SMALL_DISK, UNSHARE

LARGE = 3_000_001  # more than is kept in memory


def noise(size):
    return random.Random(size).randbytes(size)


def with_headers(body, *lines):
    return b"\r\n".join([b"HTTP/1.1 200 OK", *lines, b"", body])


def extract(path):
    """What GNU tar makes of the archive, which it must not complain of."""
    data = path.read_bytes()
    assert len(data) % 512 == 0 and data.endswith(bytes(1024))
    folder = path.with_name("extracted")
    folder.mkdir()
    tar = subprocess.run(["tar", "-xf", path, "-C", folder], capture_output=True)
    assert (tar.returncode, tar.stderr) == (0, b"")
    return saved(folder)


@dataclass
class Record:
    fields: dict
    head: list
    payload: bytes


def digest(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def take_record(data):
    header, data = data.split(b"\r\n\r\n", 1)
    version, *lines = header.decode("ascii").split("\r\n")
    fields = dict(line.split(": ", 1) for line in lines)
    assert version == "WARC/1.1" and len(fields) == len(lines)
    assert re.fullmatch(r"<urn:uuid:[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}>",
                        fields["WARC-Record-ID"])
    time.strptime(fields["WARC-Date"], "%Y-%m-%dT%H:%M:%SZ")
    size = int(fields["Content-Length"])
    block = data[:size]
    assert data[size:size + 4] == b"\r\n\r\n"
    assert fields["WARC-Block-Digest"] == digest(block)
    if fields["WARC-Type"] == "warcinfo":
        return Record(fields, [], block), data[size + 4:]
    assert fields["Content-Type"] == "application/http;msgtype=response"
    http_head, payload = block.split(b"\r\n\r\n", 1)
    lines = http_head.decode("latin-1").split("\r\n")
    assert fields["WARC-Payload-Digest"] == digest(payload)
    assert [line.lower() for line in lines if line.lower().startswith("content-length")] == [
        f"content-length: {len(payload)}"]
    return Record(fields, lines, payload), data[size + 4:]


def read_warc(path):
    """The response records."""
    data, records = path.read_bytes(), []
    if path.suffix == ".gz":
        assert gzip.decompress(data).startswith(b"WARC/1.1\r\n")
    while data:
        if path.suffix == ".gz":
            member = zlib.decompressobj(wbits=31)
            record, rest = take_record(member.decompress(data))
            assert member.eof and not rest
            data = member.unused_data
        else:
            record, data = take_record(data)
        records.append(record)
    assert len({record.fields["WARC-Record-ID"] for record in records}) == len(records)
    info, *responses = records
    assert info.fields["WARC-Type"] == "warcinfo" and b"software: gyre/" in info.payload
    for record in responses:
        assert record.fields["WARC-Type"] == "response"
        assert record.fields["WARC-Warcinfo-ID"] == info.fields["WARC-Record-ID"]
    return responses


@dataclass
class Archive:
    option: str
    name: str

    @property
    def args(self):
        return self.option, self.name

    def bodies(self, folder, server):
        """By the target of each URL."""
        if self.option == "--tar":
            return {name.removeprefix(server.folder): body
                    for name, body in extract(folder / self.name).items()}
        records = read_warc(folder / self.name)
        found = {record.fields["WARC-Target-URI"].removeprefix(server.origin): record.payload
                 for record in records}
        assert len(found) == len(records)
        return found


@pytest.fixture(params=["a.tar", "a.warc", "a.warc.gz"])
def archive(request):
    return Archive("--" + request.param.split(".")[1], request.param)


def test_bodies_of_every_size(fetch, here, server, archive):
    bodies = {f"/{size}": noise(size)
              for size in (0, 1, 511, 512, 513, 65536, 262144, 1 << 20, LARGE, 12_000_000)}
    urls = [server.url(target, response(body)) for target, body in bodies.items()]
    assert set(fetch(*archive.args, *urls).field("path").values()) == {archive.name}
    assert os.listdir(here) == [archive.name]
    assert archive.bodies(here, server) == bodies


def test_stalled_bodies_that_fill_the_memory_hold_up_no_others(fetch, here, server, archive):
    stuck = then_stall(head(900_000) + bytes(800_000))
    urls = [server.url(f"/stuck{number}", stuck) for number in range(30)]
    bodies = {f"/{size}": noise(size) for size in range(100_000, 100_040)}
    urls += [server.url(target, response(body)) for target, body in bodies.items()]
    process = fetch.start(*archive.args, "--per-host=40", "--report", "-", *urls, bufsize=0)
    for _ in bodies:
        assert b'"ok":true' in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    assert archive.bodies(here, server) == bodies


@pytest.mark.skipif(os.environ.get("GYRE_SANITIZED") == "1",
                    reason="AddressSanitizer's own memory would be counted")
@pytest.mark.parametrize("count, size", [(1, 150_000_000), (200, 900_000)])
def test_memory_is_bounded(fetch, here, server, archive, count, size):
    server.default = response(bytes(size))
    fetch(*archive.args, "--per-host=200", *(server.url(f"/{number}") for number in range(count)),
          under=[find_program("time", "time"), "-q", "-f", "%M", "-o", "peak"])
    (here / archive.name).unlink()
    assert int((here / "peak").read_text()) * 1024 < 50_000_000


def test_failed_tries_leave_no_trace(fetch, here, server, archive):
    body = noise(LARGE)
    cut = then_close(response(body)[:-1])
    fetch(*archive.args, "--retries=1", server.url("/ok"), server.url("/cut", cut),
          server.url("/short", then_close(head(10) + b"short")),
          server.url("/none", response(b"missing", 404)),
          server.url("/again", in_turn(cut, response(body))), status=1)
    assert os.listdir(here) == [archive.name]
    assert archive.bodies(here, server) == {"/ok": b"/ok", "/again": body}


def test_an_archive_of_nothing_is_valid(fetch, here, server, archive):
    fetch(*archive.args, server.url("/none", response(b"", 404)), status=1)
    assert archive.bodies(here, server) == {}


def test_ctrl_c(fetch, here, server, archive):
    stuck = server.url("/stuck", then_stall(head(2 * LARGE) + bytes(LARGE)))
    process = fetch.start(*archive.args, "-j1", server.url("/done"), stuck)
    wait_until(lambda: server.hits["/stuck"])
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    assert os.listdir(here) == [archive.name]
    assert archive.bodies(here, server) == {"/done": b"/done"}


def test_a_file_is_replaced_only_on_request(fetch, here, server, archive):
    path = put(here / archive.name, b"precious" * 10_000)
    assert archive.name in fetch(*archive.args, server.url("/a"), status=2).err
    assert path.read_bytes() == b"precious" * 10_000 and not server.requests
    fetch(*archive.args, "--overwrite", server.url("/a"))
    assert b"precious" not in path.read_bytes()
    assert archive.bodies(here, server) == {"/a": b"/a"}


def test_an_empty_file_is_taken(fetch, here, server, archive):
    put(here / archive.name, b"")
    fetch(*archive.args, server.url("/a"))
    assert archive.bodies(here, server) == {"/a": b"/a"}


@pytest.mark.parametrize("path", ["fifo", "folder", "missing/a"])
def test_what_cannot_hold_an_archive_is_refused(fetch, here, server, path):
    os.mkfifo(here / "fifo")
    (here / "folder").mkdir()
    assert path in fetch("--tar", path, "--overwrite", server.url("/a"), status=2).err
    assert not server.requests


def test_a_second_run_is_refused(fetch, here, server, archive):
    first = fetch.start(*archive.args, "-i", "-", server.url("/a"), stdin=subprocess.PIPE)
    wait_until(lambda: server.requests)
    fetch(*archive.args, "--overwrite", server.url("/second"), status=2)
    finish(first, input=as_list([server.url("/b")]))
    assert archive.bodies(here, server) == {"/a": b"/a", "/b": b"/b"}


@pytest.mark.parametrize("size", [3000, 300_000, LARGE])
def test_a_full_disk_leaves_the_records_that_were_reported(fetch, here, server, archive, size):
    (here / "small").mkdir()
    if subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "tmpfs", here / "small"]).returncode:
        pytest.skip("cannot mount a tmpfs in a namespace")
    body = noise(size)
    server.default = response(body)
    urls = [server.url(f"/{number}") for number in range(1000)]
    run = fetch(archive.option, f"small/{archive.name}", "-i", "-", input=as_list(urls),
                under=ON_SMALL_DISK, status=1)
    assert "disk" in run.field("error").values() and "No space left" in run.err
    assert archive.bodies(here / "copy", server) == {
        line["url"].removeprefix(server.origin): body for line in run.report if line["ok"]}


def test_no_password_is_stored(fetch, here, server, archive):
    fetch(*archive.args, server.url("/a#part").replace("//", "//me:secret@"))
    assert b"secret" not in (here / archive.name).read_bytes()
    assert archive.bodies(here, server) == {"/a": b"/a"}


def test_tar_members_are_named_as_files_are(fetch, here, server):
    lengths = [*range(80, 90), *range(970, 980)]  # around ustar's limit, and a pax length of 1000
    targets = ["/", "/index.html", "/caf%C3%A9?p=1", "/..%2F..%2Fup", "/%FF%0A", "/" + "n" * 400,
               "/a", "/a/b", "/a/c", "/d/e", "/d", "/x//y", "/x/y", "/deep" * 600,
               *("/" + (("p" * 199 + "/") * 5)[:length] for length in lengths)]
    urls = [server.url(target) for target in targets]
    for url in urls:  # one at a time, as the first to finish gets a contested name
        fetch.run("-d", "files", url)
    fetch("--tar", "a.tar", "-j1", *urls)
    members = extract(here / "a.tar")
    assert sorted(members.values()) == sorted(target.encode() for target in targets)
    assert members == saved(here / "files")


def test_many_tar_members_that_contend_for_names(fetch, here, server):
    targets = [f"/{number}{rest}" for number in range(700) for rest in ("", "/", "/index.html")]
    fetch("--tar", "a.tar", "-i", "-", input=as_list(map(server.url, targets)))
    members = extract(here / "a.tar")
    assert sorted(members.values()) == sorted(target.encode() for target in targets)
    assert all(re.fullmatch(rf"[^/]+/\d+({HASH})?(/index({HASH})?\.html)?", name)
               for name in members)


@pytest.mark.parametrize("target", ["/large", "/" + "/".join(["n" * 200] * 3)],
                         ids=["short", "long"])
def test_a_lone_large_tar_member(fetch, here, server, target):
    fetch("--tar", "a.tar", "-j1", server.url("/before"),
          server.url(target, response(noise(LARGE))), server.url("/after"))
    assert Archive("--tar", "a.tar").bodies(here, server) == {
        "/before": b"/before", target: noise(LARGE), "/after": b"/after"}


def test_a_large_tar_member_is_written_in_place_until_another_ends(fetch, here, server):
    body, begun, overtaken = noise(LARGE), threading.Event(), threading.Event()

    def large(request):
        request.send(response(body)[:-9])
        request.answer(once_set(overtaken, body[-9:]))

    process = fetch.start("--tar", "a.tar", "--report", "-", server.url("/large", large),
                          server.url("/small", once_set(begun, response(b"small"))), bufsize=0)
    path = here / "a.tar"
    wait_until(lambda: path.exists() and path.stat().st_size > LARGE // 3)
    with tarfile.open(path) as as_a_kill_would_leave_it:
        assert as_a_kill_would_leave_it.getnames() == []
    begun.set()
    assert b'"ok":true' in process.stdout.readline()
    overtaken.set()
    finish(process, 0)
    assert Archive("--tar", "a.tar").bodies(here, server) == {"/large": body, "/small": b"small"}


def test_a_repeated_url_keeps_its_tar_name(fetch, here, server):
    fetch("--tar", "a.tar", server.url("/a"), server.url("/a#again"))
    assert extract(here / "a.tar") == {f"{server.folder}/a": b"/a"}


@pytest.mark.parametrize("modified, date", [
    (b"Sun, 06 Nov 1994 08:49:37 GMT", 784111777),
    (b"Wed, 31 Dec 1969 23:59:00 GMT", -60),
    (b"Mon, 01 Jan 2300 00:00:00 GMT", 10413792000),
    (b"yesterday", None)])
def test_a_tar_member_has_the_servers_date(fetch, here, server, modified, date):
    before = int(time.time())
    fetch("--tar", "a.tar", server.url(
        "/a", with_headers(b"a", b"Content-Length: 1", b"Last-Modified: " + modified)))
    with tarfile.open(here / "a.tar") as tar:
        (member,) = tar.getmembers()
    assert member.mtime == date if date else member.mtime >= before


ZIPPED = gzip.compress(b"text" * 100)


@pytest.mark.parametrize("reply, payload, stored", [
    (with_headers(b"hi", b"content-length: 2", b"A: b"), b"hi", ["content-length: 2", "A: b"]),
    (with_headers(b"2\r\nhi\r\n0\r\n\r\n", b"Transfer-Encoding: chunked"), b"hi",
     ["X-Archive-Orig-Transfer-Encoding: chunked", "Content-Length: 2"]),
    (with_headers(ZIPPED, b"Content-Encoding: gzip", b"Content-Length: %d" % len(ZIPPED)),
     b"text" * 100,
     ["X-Archive-Orig-Content-Encoding: gzip", f"X-Archive-Orig-Content-Length: {len(ZIPPED)}",
      "Content-Length: 400"]),
    (then_close(b"HTTP/1.1 200 OK\nA: b\n c\n\nhi"), b"hi", ["A: b  c", "Content-Length: 2"]),
], ids=["plain", "chunked", "gzip", "loose"])
def test_a_warc_head_describes_the_stored_bytes(fetch, here, server, reply, payload, stored):
    fetch("--warc", "a.warc", server.url("/a", reply))
    (record,) = read_warc(here / "a.warc")
    assert (record.head, record.payload) == (["HTTP/1.1 200 OK", *stored], payload)


def test_a_warc_names_the_url_that_answered(fetch, here, server):
    moved = b"HTTP/1.1 302 Found\r\nLocation: /new?q#part\r\nContent-Length: 0\r\n\r\n"
    fetch("--warc", "a.warc", server.url("/old", moved))
    (record,) = read_warc(here / "a.warc")
    assert record.fields["WARC-Target-URI"] == server.url("/new?q")


def test_a_warc_stores_http2_as_http1(fetch, here, secure_nginx, trust):
    body = put(secure_nginx.site / "gzip" / "archived", b"text" * 1000).read_bytes()
    fetch("--warc", "a.warc", trust, secure_nginx.url("/gzip/archived"))
    (record,) = read_warc(here / "a.warc")
    assert (record.fields["WARC-Protocol"], record.payload) == ("h2", body)
    assert record.head[0] == "HTTP/1.1 200 "
    assert "X-Archive-Orig-content-encoding: gzip" in record.head


WARCIO_READER = """
const {WARCParser} = require("warcio"), {createHash} = require("crypto"), fs = require("fs");
(async () => {
  for await (const record of new WARCParser(fs.createReadStream(process.argv[1]))) {
    const digest = createHash("sha256").update(await record.readFully(true)).digest("hex");
    if (record.warcType == "response")
      console.log(JSON.stringify([record.warcTargetURI, [record.httpHeaders.statusCode, digest]]));
  }
})();
"""


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_warcio_reads_our_warc(fetch, here, server, name):
    if not shutil.which("node") or subprocess.run(
            ["node", "-e", "require.resolve('warcio')"], capture_output=True).returncode:
        pytest.skip("needs node, with npm's warcio on NODE_PATH")
    bodies = {server.url(f"/{size}", response(noise(size))): noise(size) for size in (0, 9, LARGE)}
    coded = response(gzip.compress(b"text"), 200, b"Content-Encoding: gzip")
    bodies[server.url("/coded", coded)] = b"text"
    bodies[server.url("/chunked", with_headers(b"2\r\nab\r\n0\r\n\r\n",
                                               b"Transfer-Encoding: chunked"))] = b"ab"
    fetch("--warc", name, *bodies)
    read = subprocess.run(["node", "-e", WARCIO_READER, here / name],
                          capture_output=True, check=True)
    assert dict(map(json.loads, read.stdout.splitlines())) == {
        url: [200, hashlib.sha256(body).hexdigest()] for url, body in bodies.items()}


@pytest.mark.parametrize("report", ["mine", "missing/report", "."])
def test_an_unusable_report_leaves_an_archive_alone(fetch, here, server, report):
    for name in ("mine", "old.tar"):
        (here / name).write_bytes(b"precious")
    fetch.run("--tar", "new.tar", "--report", report, server.url("/a"), status=2)
    if report != "mine":
        fetch.run("--tar", "old.tar", "--overwrite", "--report", report, server.url("/a"), status=2)
    assert saved(here) == {"mine": b"precious", "old.tar": b"precious"}
