"""site.py HOSTS PAGES DELAY_MS: serves that many pages on each of 127.0.0.1, .2 and so on.

Its first line is its port. A page links to ten that every page links to, to ten at random, and to
its children in a tree. /many/N links to N pages.
"""

import asyncio
import functools
import random
import sys

FAN_OUT = 8


def path_of(page: int) -> str:
    return f"/articles/2026/a-title-of-the-usual-length-{page}"


def _response(numbers: list[int]) -> bytes:
    body = "".join(f'<a href="{path_of(number)}">link</a>\n' for number in numbers).encode()
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"
    return head % len(body) + body


@functools.cache
def _answer(path: str, pages: int) -> bytes:
    if path.startswith("/many/"):
        return _response(list(range(int(path.removeprefix("/many/")))))
    page = int(path.rpartition("-")[2])
    children = range(FAN_OUT * page + 1, min(FAN_OUT * (page + 1) + 1, pages))
    return _response([*range(10), *random.Random(page).sample(range(pages), 10), *children])


class _Connection(asyncio.Protocol):
    def __init__(self, pages: int, delay: float) -> None:
        self._pages, self._delay, self._received = pages, delay, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._send = transport.write

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._received.endswith(b"\r\n\r\n"):
            answer = _answer(self._received.split(b" ", 2)[1].decode(), self._pages)
            self._received = b""
            asyncio.get_running_loop().call_later(self._delay, self._send, answer)


async def _serve(hosts: int, pages: int, delay_ms: int) -> None:
    port, servers = 0, []
    for host in range(1, hosts + 1):
        servers.append(await asyncio.get_running_loop().create_server(
            lambda: _Connection(pages, delay_ms / 1000), f"127.0.0.{host}", port))
        port = servers[0].sockets[0].getsockname()[1]
    print(port, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve(*map(int, sys.argv[1:])))
