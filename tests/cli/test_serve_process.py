"""gyre serve as a process: its signals, workers and inherited sockets."""
import concurrent.futures
import contextlib
import http.client
import os
import signal
import socket

import pytest

from command import PATIENCE, finish, wait_until
from files import put
from serving import HUGE, put_huge, serving

either_way = pytest.mark.parametrize("workers", [[], ["--workers", "2"]], ids=["alone", "workers"])


@pytest.fixture(autouse=True)
def contents(here):
    put(here / "a", b"a")
    put_huge(here / "huge")


def activated(*sockets):
    """The options that pass one or two sockets as systemd does."""
    fds = [passed.fileno() for passed in sockets]
    moves = " ".join(f"{3 + n}<&{fd}" for n, fd in enumerate(fds))
    script = f'LISTEN_PID=$$ LISTEN_FDS={len(fds)} exec "$@" {moves}'
    return {"under": ["bash", "-c", script, "bash"], "pass_fds": fds}


@either_way
def test_sigterm_lets_a_download_finish_and_closes_the_rest(gyre, backend, workers):
    with serving(gyre, backend, *workers) as site:
        site.get("/a")
        with site.begun("/huge") as response:
            site.process.terminate()
            assert site.connection.sock.recv(1) == b""
            wait_until(site.refuses)
            assert len(response.read()) == HUGE
        assert site.finish().err == ""


@either_way
def test_sigterm_lets_a_request_that_has_begun_arrive(gyre, backend, workers):
    with serving(gyre, backend, *workers) as site:
        with socket.create_connection(("127.0.0.1", site.port), PATIENCE) as peer:
            peer.sendall(b"GET /a HTTP/1.1\r\n")
            site.process.terminate()
            wait_until(site.refuses)
            peer.sendall(b"Host: a\r\n\r\n")
            with peer.makefile("rb") as replies:
                reply = replies.read()
        assert reply.endswith(b"\r\n\r\na") and b"Connection: close" in reply
        assert site.finish().err == ""


@either_way
def test_the_grace_ends(gyre, backend, workers):
    with serving(gyre, backend, "--grace", "50ms", *workers) as site, site.begun("/huge"):
        site.process.terminate()
        assert site.finish(1).err == "gyre: some requests were cut off, as they outlasted --grace\n"


@either_way
def test_ctrl_c_waits_and_a_second_does_not(gyre, backend, workers):
    with serving(gyre, backend, *workers) as site:
        site.get("/a")
        os.killpg(site.process.pid, signal.SIGINT)
        site.finish(130)
    with serving(gyre, backend, "--grace", "1000", *workers) as site, site.begun("/huge"):
        os.killpg(site.process.pid, signal.SIGINT)
        assert "press Ctrl-C again" in site.message()
        os.killpg(site.process.pid, signal.SIGINT)
        site.finish(130 if workers else -signal.SIGINT)


def test_a_killed_worker_is_replaced_and_its_queue_is_kept(gyre, backend):
    with serving(gyre, backend, "--workers", "2") as site, contextlib.ExitStack() as stack:
        victim, survivor = site.await_workers(2)
        os.kill(victim, signal.SIGSTOP)
        wait_until(lambda: ") T " in open(f"/proc/{victim}/stat").read())
        clients = [stack.enter_context(contextlib.closing(site.connect())) for _ in range(40)]
        for client in clients:
            client.request("GET", "/a")
        os.kill(victim, signal.SIGKILL)
        assert site.message() == f"gyre: worker {victim} ended: Killed; starting another\n"
        assert [client.getresponse().read() for client in clients] == [b"a"] * 40
        assert site.await_workers(2) & {victim, survivor} == {survivor}


def test_every_worker_gets_clients_and_gives_the_same_tags(gyre, backend):
    def sockets_of(pid):
        return sum(os.readlink(fd).startswith("socket:") for fd in os.scandir(f"/proc/{pid}/fd"))

    with serving(gyre, backend, "--workers", "3") as site, contextlib.ExitStack() as stack:
        tags = set()
        for _ in range(100):
            client = stack.enter_context(contextlib.closing(site.connect()))
            client.request("HEAD", "/huge")
            tags.add(client.getresponse().headers["ETag"])
        assert len(tags) == 1
        assert all(sockets_of(worker) > 5 for worker in site.await_workers(3))


def test_workers_do_not_outlive_their_supervisor(gyre, backend):
    with serving(gyre, backend, "--workers", "2") as site:
        site.await_workers(2)
        site.process.kill()
        site.finish(-signal.SIGKILL)  # this reads the pipes, which the workers share, to their end
        wait_until(site.refuses)


@either_way
def test_under_load_sigterm_cuts_no_response(gyre, backend, here, workers):
    put(here / "file", bytes(200_000))

    def ask_until_refused(site, served):
        with contextlib.closing(site.connect()) as client:
            while True:
                try:
                    client.request("GET", "/file")
                    response = client.getresponse()
                except (ConnectionError, http.client.RemoteDisconnected):
                    return
                served.append(len(response.read()))

    with serving(gyre, backend, "--access-log", "log", *workers) as site:
        served = []
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            clients = [pool.submit(ask_until_refused, site, served) for _ in range(8)]
            wait_until(lambda: len(served) > 100 or all(client.done() for client in clients))
            assert site.stop().err == ""
        assert [client.result() for client in clients] == [None] * 8
        assert served == [200_000] * len((here / "log").read_text().splitlines())


@either_way
def test_sockets_from_systemd_are_served_and_left_open(gyre, backend, workers):
    with socket.create_server(("127.0.0.1", 0)) as first, \
            socket.create_server(("127.0.0.1", 0)) as second:
        for _ in range(2):
            early = http.client.HTTPConnection(*second.getsockname(), PATIENCE)
            early.request("GET", "/a")
            with serving(gyre, backend, *workers, **activated(first, second)) as site:
                assert site.port == first.getsockname()[1]
                assert site.get("/a").body == early.getresponse().read() == b"a"
                early.close()


@pytest.mark.parametrize("family, address", [(socket.AF_INET, ("127.0.0.1", 0)),
                                             (socket.AF_UNIX, "")], ids=["tcp", "unix"])
def test_a_passed_socket_that_is_shut_down_ends_the_server(gyre, backend, family, address):
    with socket.socket(family) as passed:
        passed.bind(address), passed.listen()
        process = gyre.start("serve", "--backend", backend, **activated(passed))
        assert process.stdout.readline()
        passed.shutdown(socket.SHUT_RDWR)
        assert "Invalid argument" in finish(process, 1).err


def test_a_passed_socket_must_listen(gyre):
    with socket.socket() as idle:
        assert "Accept=no" in gyre.run("serve", "-l127.0.0.1:0", status=2, **activated(idle)).err


def test_sockets_that_were_meant_for_another_process_are_ignored(gyre, backend):
    with serving(gyre, backend, env={"LISTEN_PID": "1", "LISTEN_FDS": "1"}) as site:
        assert site.get("/a").body == b"a"


@either_way
def test_a_unix_socket_is_removed_at_the_end(gyre, backend, tmp_path_factory, workers):
    path = tmp_path_factory.mktemp("unix") / "socket"
    with serving(gyre, backend, *workers, listen=f"unix:{path}") as site:
        assert site.get("/a").body == b"a"
    assert not path.exists()
