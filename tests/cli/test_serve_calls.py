"""The options of gyre serve, its refusals and its access log."""
import contextlib
import os
import re
import signal
import socket

import pytest

from command import PATIENCE, full_pipe
from files import put
from serving import LARGE, put_huge, serving, settle

DATE = r"\[\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d \+0000\]"


def test_it_binds_to_loopback_by_default(gyre):
    process = gyre.start("serve")
    said = process.stdout.readline() or process.stderr.read()
    assert said == b"http://127.0.0.1:8000/\n" or b"cannot listen on 127.0.0.1:8000" in said


@pytest.mark.parametrize("words, message", [
    ("absent", "cannot serve absent: No such file"),
    ("file", "cannot serve file: Not a directory"),
    (". other", "takes one folder, but also got 'other'"),
    ("--listen 8000", "--listen takes ADDR:PORT"),
    ("--listen 127.0.0.1:65536", "--listen takes ADDR:PORT"),
    ("--workers 0", "--workers"),
    ("--workers 1025", "--workers takes a whole number from 1 to 1024,"),
    ("--key file", "--key needs --cert"),
    ("--cert absent", "cannot read absent"),
    ("--cert file", "cannot use the certificate in file"),
    ("--access-log absent/log", "cannot write to absent/log"),
])
def test_a_wrong_call_is_explained(gyre, here, words, message):
    put(here / "file", b"text")
    run = gyre.run("serve", *words.split(), status=2)
    assert message in run.err and run.out == b""


def test_a_second_server_does_not_join_the_first_on_its_port(gyre, backend):
    with serving(gyre, backend, "--workers", "2") as site:
        run = gyre.run("serve", "--workers", "2", "--listen", f"127.0.0.1:{site.port}", status=2)
        assert "Address already in use; choose another with --listen" in run.err


def test_verbose_names_the_back_end(gyre, backend):
    with serving(gyre, backend, "-v") as site:
        assert re.match(rf"gyre: serving \. on \w*{backend}, ", site.stop().err)


def test_plain_text_on_the_tls_port_harms_nobody(gyre, backend, certificates):
    with serving(gyre, backend, "--workers", "2", certificates=certificates) as site:
        with contextlib.suppress(ConnectionResetError):
            assert b"200 OK" not in site.exchange(b"GET / HTTP/1.0\r\n\r\n")
        assert site.get("/").status == 200


def test_the_log_has_a_line_of_plain_text_for_each_request(gyre, backend, here):
    put(here / "log", b"earlier\n")
    put(here / "a", b"abc")
    with serving(gyre, backend, "--access-log", "log") as site:
        site.get("/a?b", Referer="/from", User_Agent='say "\xe9"\t\\')
        site.get("/" + "n" * 5000, "HEAD")
        site.exchange(b"GET /\x1b[2J HTTP/1.1\r\n\r\n")
    assert re.sub(DATE, "DATE", (here / "log").read_text("ascii")).splitlines() == [
        "earlier",
        r'127.0.0.1 - - DATE "GET /a?b HTTP/1.1" 200 3 "/from" "say \x22\xe9\x22\x09\x5c"',
        f'127.0.0.1 - - DATE "HEAD /{"n" * 2551}... HTTP/1.1" 404 0 "-" "-"',
        '127.0.0.1 - - DATE "-" 400 16 "-" "-"']


def test_a_log_that_nobody_reads_holds_up_no_request_and_its_lines_stay_whole(gyre, backend):
    targets = [f"/{n}-" + "x" * 2000 for n in range(100)]  # several times what a pipe holds
    with serving(gyre, backend, "--workers", "2", "--access-log", "-") as site:
        assert {site.get_anew(target).status for target in targets} == {404}
        lines = site.stop().out.decode().splitlines()
    pattern = rf'127.0.0.1 - - {DATE} "GET (\S+) HTTP/1.1" 404 14 "-" "-"'
    assert sorted(re.fullmatch(pattern, line)[1] for line in lines) == sorted(targets)


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGTERM, 1)])
def test_a_stop_says_what_it_gave_up(gyre, backend, here, number, status):
    put_huge(here / "huge")
    with serving(gyre, backend, "-q", "--access-log", "-", "--grace", "1ms") as site:
        assert {site.get("/" + "x" * 2000).status for _ in range(99)} == {404}
        with site.begun("/huge"):
            site.process.send_signal(number)
            site.process.wait(PATIENCE)
        run = site.finish(status)
    assert run.err.splitlines() == [
        f"gyre: the access log fell behind and lost {100 - len(run.out.splitlines())} lines",
        "gyre: some requests were cut off, as they outlasted --grace"]


@pytest.mark.parametrize("workers", ["", "--workers=2"])
def test_messages_that_nobody_reads_hold_up_no_stop(gyre, backend, workers):
    reader, pipe = full_pipe()
    with serving(gyre, backend, *workers.split(), stderr=pipe) as site:
        site.process.send_signal(signal.SIGINT)
        site.finish(130)
    os.close(reader), os.close(pipe)


def test_a_log_that_cannot_be_written_is_reported_and_serving_goes_on(gyre, backend):
    with serving(gyre, backend, "--access-log", "/dev/full") as site:
        assert [site.get("/").status for _ in range(3)] == [200] * 3
        site.process.terminate()
        assert site.finish(1).err == "gyre: cannot write the access log: No space left on device\n"


def test_files_that_it_holds_open_never_keep_it_from_opening_another(gyre, backend, here):
    for n in range(80):
        with (here / str(n)).open("wb") as file:
            file.truncate(LARGE)
    settle(here / "79")
    with serving(gyre, backend, under=["prlimit", "--nofile=48"]) as site:
        assert {site.get(f"/{n}", "HEAD").status for n in range(80)} == {200}
        with socket.create_connection(("127.0.0.1", site.port), PATIENCE) as late:
            late.sendall(b"HEAD /0 HTTP/1.0\r\n\r\n")
            assert late.recv(100).startswith(b"HTTP/1.1 200")


def test_what_it_may_not_read_is_forbidden(gyre, backend, here):
    put(here / "file", b"a").chmod(0)
    put(here / "folder/file", b"a").parent.chmod(0)
    as_anyone = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    try:
        with serving(gyre, backend, under=as_anyone if os.geteuid() == 0 else []) as site:
            assert {site.get(t).status for t in ("/file", "/folder/", "/folder/file")} == {403}
    finally:
        (here / "folder").chmod(0o700)


def test_idle_clients_do_not_keep_a_new_one_out(gyre, backend):
    with (serving(gyre, backend, under=["prlimit", "--nofile=64"]) as site,
          contextlib.ExitStack() as idlers):
        for _ in range(64 * 7 // 8):
            idler = idlers.enter_context(contextlib.closing(site.connect()))
            idler.request("HEAD", "/")
            assert idler.getresponse().read() == b""
        site.connection.timeout = 40  # the usual idle limit would make room after a minute
        assert site.get("/absent").status == 404
