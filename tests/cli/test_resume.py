"""A large body that was cut short goes on from where it stopped, and never joins two versions."""
import concurrent.futures
import gzip
import hashlib
import json
import os
import signal
import threading

import pytest

from command import finish, wait_until
from files import saved
from scripted import in_turn, redirect, response, then_close, then_stall
from versioned import DATE, DATE_IN_SECONDS, Versioned, noise

SIZE, CUT = 3_000_000, 1_200_000
OLD, NEW = noise(SIZE, 1), noise(SIZE, 2)
VALIDATORS = pytest.mark.parametrize(
    "validators", [{}, {"date": None}, {"etag": None}], ids=["both", "etag", "date"])


def parts(here):
    return [path for path in (here / ".gyre/partial").iterdir() if not path.suffix]


def leave_a_part(fetch, here, *args):
    assert fetch("--retries=0", *args, status=1).only["error"] == "truncated"
    assert [path.stat().st_size for path in parts(here)] == [CUT]


def assert_finished(here, line, body):
    assert saved(here) == {line["path"]: body} and line["bytes"] == len(body)
    assert os.listdir(here / ".gyre/partial") == []


@VALIDATORS
def test_a_retry_continues(fetch, here, server, validators):
    file = Versioned(OLD, cuts=[CUT, 100, CUT], **validators)
    assert_finished(here, fetch(server.url("/a", file)).only, OLD)
    assert file.answers == [(200, 0), (206, CUT), (206, CUT + 100), (206, 2 * CUT + 100)]
    assert server.requests[1].headers["If-Range"] == (file.etag or DATE)


@pytest.mark.parametrize("where", [[], ["--flat"], ["-o", "named"]])
def test_the_next_run_continues(fetch, here, server, where):
    file = Versioned(OLD, cuts=[CUT])
    leave_a_part(fetch, here, server.url("/a", file), *where)
    assert saved(here) == {}
    line = fetch(server.url("/a"), *where).only
    assert_finished(here, line, OLD)
    assert (here / line["path"]).stat().st_mtime == DATE_IN_SECONDS
    assert fetch(server.url("/a"), *where).only["status"] == 304
    assert file.answers == [(200, 0), (206, CUT), (304, 0)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_after_a_signal(fetch, here, server, number):
    file = Versioned(OLD, cuts=[2_500_000])
    file.stop = then_stall()
    process = fetch.start(server.url("/a", file))
    wait_until(lambda: server.requests and any(
        note.stat().st_size for note in (here / ".gyre/partial").glob("*.note")))
    process.send_signal(number)
    finish(process, 130 if number == signal.SIGINT else -number)
    assert_finished(here, fetch(server.url("/a")).only, OLD)
    assert file.answers[1][0] == 206


@VALIDATORS
@pytest.mark.parametrize("heeds_if_range", [True, False])
@pytest.mark.parametrize("body", [NEW, NEW[:1000], NEW + NEW], ids=["same", "shorter", "longer"])
def test_a_changed_file_starts_again(fetch, here, server, validators, heeds_if_range, body):
    file = Versioned(OLD, cuts=[CUT], **validators)
    leave_a_part(fetch, here, server.url("/a", file))
    file.change(body)
    file.heeds_if_range = heeds_if_range
    assert_finished(here, fetch("--retries=0", server.url("/a")).only, body)


def test_a_server_that_ignores_range(fetch, here, server):
    file = Versioned(OLD, cuts=[CUT, 2 * CUT])
    file.heeds_range = False
    assert_finished(here, fetch(server.url("/a", file)).only, OLD)


def drop_validators(file):
    file.etag = file.date = None
    file.heeds_if_range = False


@pytest.mark.parametrize("fault", [
    lambda file: setattr(file, "content_range", lambda start: f"bytes 0-{SIZE - 1}/{SIZE}"),
    lambda file: setattr(file, "content_range", lambda start: f"bytes {start}-{SIZE - 2}/{SIZE}"),
    lambda file: setattr(file, "content_range", lambda start: f"bytes {start}-{SIZE - 1}/*"),
    lambda file: setattr(file, "content_range", lambda start: None),
    lambda file: setattr(file, "body", NEW + b"longer"),
    lambda file: file.headers.append(b"Content-Encoding: none"),
    drop_validators,
], ids=["start", "end", "no total", "no range", "total", "coding", "no validator"])
def test_a_doubtful_range_is_not_joined(fetch, here, server, fault):
    file = Versioned(OLD, cuts=[CUT])
    leave_a_part(fetch, here, server.url("/a", file))
    file.body = NEW
    fault(file)
    assert_finished(here, fetch("--retries=0", server.url("/a")).only, file.body)
    assert file.answers[1:] == [(206, CUT), (200, 0)]


@pytest.mark.parametrize("options", [
    {"etag": None, "date": None},
    {"etag": 'W/"1"'},
    {"etag": None, "headers": [f"Date: {DATE}".encode()]},
], ids=["no validator", "weak", "dated this second"])
def test_without_a_strong_validator_nothing_is_kept(fetch, here, server, options):
    file = Versioned(OLD, cuts=[CUT], **options)
    fetch("--retries=0", server.url("/a", file), status=1)
    assert os.listdir(here / ".gyre/partial") == []


def test_a_coded_body_resumes_only_if_it_is_saved_as_sent(fetch, here, server):
    packed = gzip.compress(OLD, 1)
    for target, body, second in (("/a", OLD, (200, 0)), ("/a.tar.gz", packed, (206, CUT))):
        file = Versioned(packed, cuts=[CUT], headers=[b"Content-Encoding: gzip"])
        assert (here / fetch(server.url(target, file)).only["path"]).read_bytes() == body
        assert file.answers[1] == second


def test_a_chunked_body_resumes(fetch, here, server):
    cut = b'HTTP/1.1 200 OK\r\nETag: "1"\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n' % SIZE
    file = Versioned(OLD)
    line = fetch(server.url("/a", in_turn(then_close(cut + OLD[:CUT]), file))).only
    assert_finished(here, line, OLD)
    assert file.answers == [(206, CUT)]


def test_a_range_that_ends_early_is_not_taken_for_the_whole(fetch, here, server):
    short = (b'HTTP/1.1 206 X\r\nETag: "1"\r\nContent-Range: bytes %d-%d/%d\r\n\r\n'
             % (CUT, SIZE - 1, SIZE) + OLD[CUT:-1])
    file = Versioned(OLD, cuts=[CUT])
    line = fetch(server.url("/a", in_turn(file, then_close(short), file))).only
    assert_finished(here, line, OLD)
    assert file.answers[1] == (206, SIZE - 1)


@pytest.mark.parametrize("second, start", [("/v1?key=b", CUT), ("/v2?key=a", 0)])
def test_a_redirect_may_change_its_query_and_not_its_path(fetch, here, server, second, start):
    server.default = file = Versioned(OLD, cuts=[CUT])
    leave_a_part(fetch, here, server.url("/latest", redirect("/v1?key=a")))
    file.body = OLD if start else NEW
    assert_finished(here, fetch(server.url("/latest", redirect(second))).only, file.body)
    assert file.answers[-1][1] == start


@pytest.mark.parametrize("damage, start", [
    (lambda part: part.write_bytes(bytes(CUT)), 0),
    (lambda part: os.truncate(part, CUT - 1), 0),
    (lambda part: part.unlink(), 0),
    (lambda part: part.with_suffix(".note").write_bytes(bytes(200)), 0),
    (lambda part: part.with_suffix(".note").unlink(), 0),
    (lambda part: os.truncate(part, 2 * SIZE), CUT),
], ids=["zeros", "short", "gone", "bad note", "no note", "long"])
def test_a_damaged_part_is_not_believed(fetch, here, server, damage, start):
    file = Versioned(OLD, cuts=[CUT])
    leave_a_part(fetch, here, server.url("/a", file))
    damage(parts(here)[0])
    assert_finished(here, fetch(server.url("/a")).only, OLD)
    assert file.answers[1][1] == start


def test_a_part_outlasts_failures_and_the_older_file_stays(fetch, here, server):
    file = Versioned(OLD)
    path = fetch(server.url("/a", file)).only["path"]
    file.change(NEW)
    file.cuts = [CUT]
    leave_a_part(fetch, here, server.url("/a"))
    fetch("--retries=0", server.url("/a", response(b"", 503)), status=1)
    fetch("--skip-existing", server.url("/a"))
    assert saved(here) == {path: OLD}
    assert_finished(here, fetch(server.url("/a", file)).only, NEW)
    assert file.answers[-1] == (206, CUT)


@pytest.mark.parametrize("body, attempts", [(OLD, 2), (NEW, 3)], ids=["honest", "changed unseen"])
def test_a_checksum_covers_the_part(fetch, here, server, body, attempts):
    line = {"url": server.url("/a", in_turn(Versioned(OLD, cuts=[CUT]), Versioned(body))),
            "sha256": hashlib.sha256(body).hexdigest()}
    result = fetch("-i", "-", input=json.dumps(line).encode()).only
    assert_finished(here, result, body)
    assert result["attempts"] == attempts


def test_two_runs_do_not_share_a_part(fetch, here, server):
    file = Versioned(OLD, cuts=[CUT])
    leave_a_part(fetch, here, server.url("/a", file))
    both = threading.Barrier(2)

    def together(request):
        both.wait(60)
        file(request)
    runs = [fetch.start("--report", "-", server.url("/a", together)) for _ in range(2)]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        first, _ = pool.map(finish, runs)
    assert_finished(here, first.only, OLD)
    assert sorted(file.answers[1:]) == [(200, 0), (206, CUT)]


@pytest.mark.parametrize("changes", [False, True])
def test_with_nginx_over_http2(fetch, here, secure_nginx, trust, changes):
    original = secure_nginx.site / "resumed"
    original.write_bytes(OLD)
    os.utime(original, (DATE_IN_SECONDS, DATE_IN_SECONDS))
    url = secure_nginx.url("/resumed")
    process = fetch.start(trust, "--limit-rate=2M", url)
    wait_until(lambda: any(note.stat().st_size for note in here.glob(".gyre/partial/*.note")))
    process.kill()
    finish(process, -signal.SIGKILL)
    if changes:
        original.write_bytes(NEW)
    line = fetch(trust, url).only
    assert_finished(here, line, NEW if changes else OLD)
    assert line["status"] == (200 if changes else 206)


@pytest.mark.parametrize("answer", [
    response(OLD[CUT:], 200, b"Content-Range: bytes %d-%d/%d" % (CUT, SIZE - 1, SIZE)),
    response(OLD[CUT:]),
    *(response(b"", status) for status in (304, 400, 403, 416, 500, 501)),
], ids=["200 with a range", "200 of the rest", "304", "400", "403", "416", "500", "501"])
def test_a_server_that_mishandles_range_is_asked_for_all(fetch, here, server, answer):
    file = Versioned(OLD, cuts=[CUT])
    leave_a_part(fetch, here, server.url("/a", file))
    server.url("/a", lambda request: request.answer(answer if "Range" in request.headers else file))
    assert_finished(here, fetch("--retries=0", server.url("/a")).only, OLD)


def test_passing_trouble_does_not_cost_the_part(fetch, here, server):
    file = Versioned(OLD, cuts=[CUT])
    line = fetch(server.url("/a", in_turn(file, response(b"", 502), file))).only
    assert_finished(here, line, OLD)
    assert file.answers == [(200, 0), (206, CUT)]
