"""An HTTP server on raw sockets, which sends exactly what a test tells it to."""
import collections
import contextlib
import socket
import threading
import time


def head(length, status=200, *headers):
    lines = b"".join(line + b"\r\n" for line in headers)
    return b"HTTP/1.1 %d X\r\n%bContent-Length: %d\r\n\r\n" % (status, lines, length)


def response(body, status=200, *headers):
    return head(len(body), status, *headers) + body


def redirect(location, status=302, *headers):
    location = location.encode() if isinstance(location, str) else location
    return response(b"", status, b"Location: " + location, *headers)


def then_close(data):
    def reply(request):
        request.send(data)
        request.hang_up()
    return reply


def then_stall(data=b""):
    def reply(request):
        request.send(data)
        request.socket.recv(1)
    return reply


def in_turn(*replies):
    """One reply for each request, and the last from then on."""
    left = list(replies)
    return lambda request: request.answer(left.pop(0) if len(left) > 1 else left[0])


def once_set(event, reply):
    def held(request):
        while not event.wait(0.05):
            if request.server.closed:
                return
        request.answer(reply)
    return held


class Request:
    def __init__(self, server, peer, line, headers):
        self.server, self.socket, self.headers = server, peer, headers
        self.method, self.target = line.split(" ")[:2]
        self.send, self.time = peer.sendall, time.monotonic()

    def answer(self, reply):
        if callable(reply):
            reply(self)
        else:
            self.send(reply)

    def hang_up(self):
        self.socket.shutdown(socket.SHUT_RDWR)


class Server:
    """`routes` maps a target to bytes, or to a function of the request. Any other target gets
    `default`, which at first answers with the target itself. With `tls`, an SSLContext, it
    speaks https, and never sends close_notify."""

    def __init__(self, address="127.0.0.1", tls=None):
        ipv6 = ":" in address
        self.listener = socket.create_server(
            (address, 0), family=socket.AF_INET6 if ipv6 else socket.AF_INET, backlog=1024)
        self.port = self.listener.getsockname()[1]
        self.tls, host = tls, f"[{address}]" if ipv6 else address
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        self.folder = f"{address}_{self.port}"
        self.routes, self.requests, self.connections, self.closed = {}, [], [], False
        self.default = lambda request: request.send(response(request.target.encode()))
        self.acceptor = threading.Thread(target=self._accept, daemon=True)
        self.acceptor.start()

    def url(self, target, reply=None):
        if reply is not None:
            self.routes[target] = reply
        return self.origin + target

    @property
    def hits(self):
        return collections.Counter(request.target for request in list(self.requests))

    def close(self):
        self.closed = True
        self.listener.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        self.listener.close()
        for peer in self.connections:
            with contextlib.suppress(OSError):
                peer.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                peer, _ = self.listener.accept()
                if self.tls:
                    peer = self.tls.wrap_socket(peer, True, do_handshake_on_connect=False)
                self.connections.append(peer)
                threading.Thread(target=self._serve, args=(peer,), daemon=True).start()

    def _serve(self, peer):
        with contextlib.suppress(OSError), peer, peer.makefile("r", encoding="latin-1") as lines:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while first := lines.readline():
                headers = dict(line.split(": ", 1)
                               for line in iter(lambda: lines.readline().rstrip("\r\n"), ""))
                request = Request(self, peer, first, headers)
                self.requests.append(request)
                request.answer(self.routes.get(request.target, self.default))
