"""The chat room, the proxy and the JSON API."""
import contextlib
import http.client
import json
import random
import socket
import struct

import pytest

from command import PATIENCE, finish, wait_until
from daemons import free_port
from scripted import response


@pytest.fixture
def start(example):
    """Starts an example on a free port. Gives its process, and a function that connects to it."""
    def start(name, *args):
        address = "127.0.0.1", free_port()

        def connect():
            peer = peers.enter_context(socket.socket())
            peer.settimeout(PATIENCE)
            wait_until(lambda: peer.connect_ex(address) == 0)
            return peer

        return example(name).start("%s:%d" % address, *args), connect

    with contextlib.ExitStack() as peers:
        yield start


@pytest.fixture
def upstream():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener


def endpoint(listener):
    return "%s:%d" % listener.getsockname()


def read(peer, size=-1):
    with peer.makefile("rb", 0 if size < 0 else size) as source:
        return source.read(size)


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


def test_chat_passes_lines_to_the_others_and_drops_one_who_does_not_read(start):
    _, connect = start("chat")
    speaker, listener, sleeper = members = [connect() for _ in range(3)]
    assert [read(member, 8) for member in members] == [b"welcome\n"] * 3
    for burst in range(100):  # 12 MB, which is more than the kernel keeps for the sleeper
        lines = b"".join(b"%124d %124d\n" % (burst, n) for n in range(500))
        speaker.sendall(lines)
        assert read(listener, len(lines)) == lines
    with pytest.raises(ConnectionResetError):
        read(sleeper)
    listener.sendall(b"heard\n")
    assert read(speaker, 6) == b"heard\n"


@pytest.mark.parametrize("client_ends_first", [True, False])
def test_proxy_carries_one_direction_after_the_other_has_ended(start, upstream, client_ends_first):
    proxy, connect = start("proxy", endpoint(upstream))
    client, data = connect(), random.Random(1).randbytes(50_000)
    with upstream.accept()[0] as server:
        first, second = (client, server) if client_ends_first else (server, client)
        first.sendall(data)
        first.shutdown(socket.SHUT_WR)
        assert read(second) == data
        proxy.terminate()  # it waits for connections that are under way
        second.sendall(data[::-1])
        second.shutdown(socket.SHUT_WR)
        assert read(first) == data[::-1]
    assert finish(proxy).err == ""


def test_proxy_passes_on_a_reset_either_way(start, upstream):
    _, connect = start("proxy", endpoint(upstream))
    for order in (1, -1):
        leaver, other = [connect(), upstream.accept()[0]][::order]
        leaver.sendall(b"!")
        assert read(other, 1) == b"!"
        reset(leaver)
        with other, pytest.raises(ConnectionResetError):
            read(other)


def ask(peer, target):
    peer.sendall(f"GET {target} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
    with http.client.HTTPResponse(peer) as answer:
        answer.begin()
        assert answer.headers["Content-Type"] == "application/json"
        return answer.status, json.load(answer)


def test_json_api_describes_pages(start, server, site):
    server.url("/7", response(bytes(1234)))
    server.url("/8", response(b"no", 404))
    server.url("/9", b"nonsense\r\n\r\n")
    api, connect = start("json_api", f"http://{site}")
    with connect() as peer:
        assert [ask(peer, f"/pages/{page}") for page in (7, 8, 9, "%22")] == [
            (200, {"page": 7, "status": 200, "bytes": 1234}),
            (200, {"page": 8, "status": 404, "bytes": 2}),
            (502, {"error": "the site failed"}),
            (400, {"error": "not a page number"})]
    api.terminate()
    assert finish(api).err == ""


def test_json_api_hangs_up_on_the_site_when_its_client_leaves(start, upstream):
    _, connect = start("json_api", f"http://{endpoint(upstream)}")
    client = connect()
    client.sendall(b"GET /pages/1 HTTP/1.1\r\nHost: a\r\n\r\n")
    with upstream.accept()[0] as asked:
        assert asked.recv(1000).startswith(b"GET /1 HTTP/1.1\r\n")
        reset(client)
        with contextlib.suppress(ConnectionResetError):
            assert read(asked) == b""
