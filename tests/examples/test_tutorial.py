"""The programs of docs/tutorial.md, in its order."""
import os
import pathlib
import random
import re
import threading

import pytest

from command import PATIENCE, Program, finish
from scripted import response, then_close, then_stall

every_way = pytest.mark.parametrize(
    "way", ["pages_callbacks", "pages_futures", "pages_generators", "pages_tasks"])


def content(number, unit=100):
    return random.Random(number).randbytes(unit * (number % 10 + 1) + number)


def number_of(request):
    return int(request.target[1:])


class Gate:
    """Holds requests until `count` are in flight together, and notes the most that ever were."""

    def __init__(self, count):
        self.count, self.inside, self.most = count, 0, 0
        self.lock, self.opened = threading.Lock(), threading.Event()

    def pass_through(self):
        with self.lock:
            self.inside += 1
            self.most = max(self.most, self.inside)
            if self.inside == self.count:
                self.opened.set()
        self.opened.wait(PATIENCE)
        with self.lock:
            self.inside -= 1


def test_the_first_program(example):
    assert example("first").run().out == b"quick is done\nslow ran out of time\n"


@every_way
def test_ten_pages_are_in_flight_together(example, server, site, way):
    gate, replies = Gate(10), [response(content(n, 30_000), 200 + n) for n in range(10)]

    def reply(request):
        gate.pass_through()
        request.answer(then_close(replies[number_of(request)]))
    server.default = reply
    assert example(way).run(site).out.decode().splitlines() == [
        f"/{n}: HTTP/1.1 {200 + n} X, {len(replies[n])} bytes" for n in range(10)]
    assert gate.most == 10
    assert server.hits == {f"/{n}": 1 for n in range(10)}


@every_way
def test_ten_pages_from_the_slow_site(example, way):
    site = example("slow_site").start().stdout.readline().decode().strip().removeprefix("http://")
    assert example(way).run(site).out.decode().splitlines() == [
        f"/{n}: HTTP/1.1 200 OK, 92 bytes" for n in range(10)]


@every_way
def test_one_page_too_large_stops_the_other_nine(example, server, site, way):
    server.default = then_stall(b"HTTP/1.1 ")
    server.routes["/7"] = response(bytes(2 << 20))
    run = example(way).run(site, status=1)
    assert (run.out, run.err) == (b"", f"{way}: Message too long\n")


@every_way
def test_ten_pages_refused(example, refusing_site, way):
    run = example(way).run(refusing_site, status=1)
    assert (run.out, run.err) == (b"", f"{way}: Connection refused\n")


def serve_images(server, refused=None):
    """Gives the list that the uploads go to, as (number, bytes)."""
    uploads = []

    def reply(request):
        number = number_of(request)
        if "Content-Length" not in request.headers:
            return request.send(response(content(number)))
        uploads.append((number, request.body))
        request.send(response(b"", 500 if number == refused else 201))
    server.default = reply
    return uploads


def test_pipeline_uploads_every_image_once_and_halved(example, server, site):
    uploads = serve_images(server)
    assert example("pipeline").run(site).out == b"1000 images uploaded\n"
    assert sorted(uploads) == [(n, content(n)[:-1:2]) for n in range(1000)]


def test_pipeline_stops_at_a_refused_upload(example, server, site):
    uploads = serve_images(server, refused=20)
    for number in range(100, 1000):
        server.routes[f"/{number}"] = then_stall()
    run = example("pipeline").run(site, status=1)
    assert run.err.startswith("pipeline: ") and "status" in run.err
    assert int(run.out.split()[0]) < len(uploads) <= 100


def test_pipeline_refused(example, refusing_site):
    run = example("pipeline").run(refusing_site, status=1)
    assert (run.out, run.err) == (b"0 images uploaded\n", "pipeline: Connection refused\n")


def test_download_save_reaches_ten_jobs_and_no_more(example, server, site, tmp_path):
    gate = Gate(10)

    def reply(request):
        gate.pass_through()
        request.send(response(content(number_of(request))))
    server.default = reply
    run = example("download_save").run(site, ".")
    assert run.out == b"50 pages saved, with at most 10 jobs at once\n"
    assert gate.most == len(server.connections) == 10
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        f"{n}.html": content(n) for n in range(50)}


def test_download_save_stops_at_a_failed_download(example, server, site):
    server.default = then_stall()
    server.routes["/3"] = response(b"", 404)
    run = example("download_save").run(site, ".", status=1)
    assert run.out.startswith(b"0 pages saved") and "status" in run.err


def test_download_save_reports_a_failed_save(example, site):
    run = example("download_save").run(site, "absent", status=1)
    assert run.err == "download_save: No such file or directory\n"


def test_microthreads(example):
    assert example("microthreads").run().out.decode().splitlines() == [
        "flat: 1 2 3 1 2 3", "nested: 1 2 3 1 2 3", "2 and 3 share a turn: 1 2 1 3 2 3"]


LOG = b"INFO up\nERROR disk\nINFO " + b"x" * 100_000 + b"\nnet: ERROR\nERROR unfinished"


def test_log_filter_reads_to_the_end(example):
    run = example("log_filter").run("ERROR", "9", input=LOG)
    assert run.out == b"ERROR disk\nnet: ERROR\nERROR unfinished"


@pytest.fixture
def endless_input():
    """A pipe's reading end, with a few lines in it, whose writer stays open."""
    reader, writer = os.pipe()
    os.write(writer, b"INFO up\nERROR disk\nERROR net\n")
    yield reader
    os.close(reader)
    os.close(writer)


def test_log_filter_reads_no_further_than_it_must(example, endless_input):
    run = example("log_filter").run("ERROR", "2", stdin=endless_input)
    assert run.out == b"ERROR disk\nERROR net\n"


def test_log_filter_passes_an_error_down_the_chain(example, tmp_path):
    with open(tmp_path / "log", "wb") as unreadable:
        run = example("log_filter").run("ERROR", "2", stdin=unreadable, status=1)
    assert run.err == "log_filter: Bad file descriptor\n"


def test_subprocess_moves_more_than_its_pipes_hold(example):
    run = example("subprocess").run("tr", "a-z", "A-Z", input=b"some line\n" * 100_000)
    assert run.out == b"".join(b"%d SOME LINE\n" % n for n in range(1, 100_001))


def test_subprocess_between_files(example, tmp_path):
    (tmp_path / "in").write_bytes(b"b\na\n")
    with open(tmp_path / "in", "rb") as source, open(tmp_path / "out", "wb") as target:
        example("subprocess").run("sort", stdin=source, stdout=target)
    assert (tmp_path / "out").read_bytes() == b"1 a\n2 b\n"


def test_subprocess_ends_with_its_child_and_its_status(example, endless_input):
    run = example("subprocess").run("sh", "-c", "head -n 1; exit 3", stdin=endless_input, status=3)
    assert run.out == b"1 INFO up\n"


def test_subprocess_whose_child_stops_reading(example):
    assert example("subprocess").run("head", "-n", "1", input=b"y\n" * 500_000).out == b"1 y\n"


def test_subprocess_kills_its_child_when_nobody_reads(example):
    process = example("subprocess").start("yes")
    assert process.stdout.readline() == b"1 y\n"
    process.stdout.close()
    assert "subprocess: Broken pipe\n" in finish(process, status=1).err


def test_subprocess_that_cannot_start(example):
    run = example("subprocess").run("./absent", status=1)
    assert run.err == "subprocess: No such file or directory\n"


def test_the_planted_race_is_found_and_replayed_as_the_page_shows(tmp_path):
    page = (pathlib.Path(__file__).parent / "../../docs/testing.md").read_text()
    race = Program(os.path.join(os.environ["GYRE_EXAMPLES"], "ticket_race"), tmp_path)
    found = race.run("--explore", status=1)
    assert found.out.decode() + found.err in page
    seed = re.search(r"GYRE_SEED=(\d+)", found.err)[1]
    settings = {"GYRE_BACKEND": "sim", "GYRE_SEED": seed, "GYRE_SIM": "trace"}
    first, second = (race.run(status=1, env=settings) for _ in range(2))
    assert first == second and first.out == b"2 tickets for 1 seat\n"
    shown = re.findall(r"^sim \d.*\n", page, re.MULTILINE)
    assert shown and "".join(shown) in first.err
    assert race.run("--fixed", env=settings).out == b"no seat was sold twice\n"
    assert race.run("--explore", "--fixed").out == b"no seat was sold twice\n"
