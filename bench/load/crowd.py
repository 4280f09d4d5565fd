"""crowd.py MANNER PORT COUNT SOURCE: many clients of one manner, from a loopback address.

It prints "ready" once all are in place. A line of input makes it conclude, and print how many
clients were answered in full, or, of slow ones, how many the server cut off.
"""

import resource
import select
import socket
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException, HTTPResponse

IP_BIND_ADDRESS_NO_PORT = 24
PATIENCE_S = 60
SLICES_A_SECOND = 500  # small ones, as it shares a core with what is being timed
SMALL_BUFFER = 4096


def unfinished_request(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: crowd\r\nX-Padding: ".encode()


def request(path: str) -> bytes:
    return unfinished_request(path) + b"\r\n\r\n"


def is_answered(client: socket.socket) -> bool:
    """The files are made of zeros."""
    try:
        with HTTPResponse(client) as response:
            response.begin()
            size = response.length or 0
            return response.status == 200 and size > 0 and response.read() == bytes(size)
    except (OSError, HTTPException):
        return False


def send_to_all(clients: list[socket.socket], data: bytes) -> None:
    for client in clients:
        with suppress(ConnectionError):  # it will go unanswered
            client.sendall(data)


class Crowd:
    def __init__(self, port: int, count: int, source: str) -> None:
        self.port, self.count, self.source = port, count, source

    def join(self, opening: bytes, buffer_size: int = 0) -> socket.socket:
        client = socket.socket()
        client.settimeout(PATIENCE_S)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.setsockopt(socket.IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if buffer_size:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_size)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, buffer_size)
        client.bind((self.source, 0))
        client.connect(("127.0.0.1", self.port))
        client.sendall(opening)
        return client

    def idle(self) -> int:
        """Each has a request answered before the wait, and another after it."""
        clients = []
        for _ in range(self.count):
            clients.append(self.join(request("/small")))
            if not is_answered(clients[-1]):
                sys.exit("a first request was refused")
        input("ready\n")
        send_to_all(clients, request("/small"))
        return sum(map(is_answered, clients))

    def begun(self) -> int:
        """Half stop part-way through a request's head, and half leave a large response unread."""
        asking = [self.join(unfinished_request("/small")) for _ in range(self.count // 2)]
        reading = [self.join(request("/large")) for _ in range(self.count - len(asking))]
        input("ready\n")
        send_to_all(asking, b"\r\n\r\n")
        return sum(map(is_answered, asking + reading))

    def slow(self, opening: bytes, each_second: bytes) -> int:
        """None reads, and one that is cut off comes back."""
        clients = [self.join(opening, SMALL_BUFFER) for _ in range(self.count)]
        print("ready", flush=True)
        cut_off, turn, started = 0, 0, time.monotonic()
        while not _is_told_to_conclude(started + turn / SLICES_A_SECOND):
            turn += 1
            for index in range(turn % SLICES_A_SECOND, self.count, SLICES_A_SECOND):
                if not _still_takes(clients[index], each_second):
                    clients[index].close()
                    clients[index] = self.join(opening, SMALL_BUFFER)
                    cut_off += 1
        return cut_off


def _is_told_to_conclude(deadline: float) -> bool:
    return bool(select.select([sys.stdin], [], [], max(0, deadline - time.monotonic()))[0])


def _still_takes(client: socket.socket, data: bytes) -> bool:
    poll = select.poll()
    poll.register(client, select.POLLOUT | select.POLLRDHUP)
    events = sum(event for _, event in poll.poll(0))
    try:
        if events == select.POLLOUT:
            client.sendall(data)
    except ConnectionError:
        return False
    return not events & ~select.POLLOUT


PIPELINE = request("/medium") * 20
MANNERS: dict[str, Callable[[Crowd], int]] = {
    "idle": Crowd.idle,
    "begun": Crowd.begun,
    "trickle": lambda crowd: crowd.slow(unfinished_request("/small"), b"x"),
    "unread-file": lambda crowd: crowd.slow(request("/large"), b""),
    "unread-pipeline": lambda crowd: crowd.slow(PIPELINE * 5, PIPELINE),
}

if __name__ == "__main__":
    manner, port, count, source = sys.argv[1:]
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    print(MANNERS[manner](Crowd(int(port), int(count), source)), flush=True)
