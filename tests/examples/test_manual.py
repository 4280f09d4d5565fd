"""The short programs that the pages on servers, crawling and testing quote."""
import http.client
import re
import socket

from command import PATIENCE, finish, wait_until
from daemons import free_port
from scripted import response


def start_server(program):
    """Gives its process, and a function that gets a path's status and body."""
    address = "127.0.0.1", free_port()
    process = program.start("%s:%d" % address)
    with socket.socket() as probe:
        wait_until(lambda: probe.connect_ex(address) == 0)

    def get(path):
        client = http.client.HTTPConnection(*address, timeout=PATIENCE)
        client.request("GET", path, headers={"Connection": "close"})
        with client.getresponse() as answer:
            return answer.status, answer.read()

    return process, get


def test_hello(example):
    process, get = start_server(example("hello"))
    assert get("/hello/Ada%20L") == (200, b"Hello, Ada L!\n")
    assert get("/hello/")[0] == 404
    process.terminate()
    finish(process)


def test_static_files(example, tmp_path):
    (tmp_path / "public").mkdir()
    (tmp_path / "public/a.txt").write_text("some text")
    process, get = start_server(example("static_files"))
    assert get("/files/a.txt") == (200, b"some text")
    assert get("/a.txt")[0] == 404
    process.terminate()
    finish(process)


def test_latency(example, server):
    run = example("latency").run(server.url("/a", response(b"a")))
    assert re.fullmatch(rb"100 responses, 0 errors, p99 \d+\.\d+ ms\n", run.out)
    assert server.hits == {"/a": 100}


def test_print_links(example):
    page = b'<a href="/a">' + b" " * 4080 + b'<img src="b\x1bc.png">'
    assert example("print_links").run(input=page).out == b"/a\nb%1Bc.png\n"


def test_bank_shows_who_holds_each_lock(example):
    dump = example("bank").run(status=1).err
    assert re.search(r"task 2 'deposit'.* gyre_mutex_lock .* task 3 holds", dump)
    assert re.search(r"task 3 'withdraw'.* gyre_mutex_lock .* task 2 holds", dump)


def test_stall_names_the_task(example):
    assert "dawdle held the loop for " in example("stall").run().err


def test_partition(example):
    assert re.fullmatch(rb"passed under 100 seeds, and in \d\d+ trials of a sweep\n",
                        example("partition").run().out)
