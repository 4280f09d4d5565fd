"""Fixtures. GYRE_EXAMPLES names the folder of built examples, and GYRE the command, which says
whether io_uring works here. The runner and the scripted server are those of tests/cli."""
import contextlib
import os
import pathlib
import socket
import subprocess
import sys

import pytest

sys.path.append(str(pathlib.Path(__file__).parent.parent / "cli"))
pytest.register_assert_rewrite("command")

from command import Program, environment  # noqa: E402
from scripted import Request, Server  # noqa: E402


class BodyServer(Server):
    """A scripted server whose requests have a `body`."""

    def _serve(self, peer):
        with contextlib.suppress(OSError), peer, peer.makefile("rb") as source:
            while first := source.readline().decode():
                headers = dict(line.decode().split(": ", 1)
                               for line in iter(lambda: source.readline().strip(), b""))
                request = Request(self, peer, first, headers)
                request.body = source.read(int(headers.get("Content-Length", 0)))
                self.requests.append(request)
                request.answer(self.routes.get(request.target, self.default))


@pytest.fixture(scope="session", params=["epoll", "uring"])
def backend(request):
    assert "GYRE" in os.environ, "set GYRE to the path of the program"
    info = subprocess.run([os.environ["GYRE"], "info", "--backend", request.param],
                          env=environment(), capture_output=True, text=True)
    if request.param == "uring" and info.returncode == 2:
        pytest.skip(info.stderr.strip())
    assert info.returncode == 0, info.stderr
    return request.param


@pytest.fixture
def example(tmp_path, backend):
    """Gives a program by name, which runs in `tmp_path` on the back end under test."""
    class Example(Program):
        def start(self, *args, **options):
            return super().start(*args, env={"GYRE_BACKEND": backend}, **options)

    assert "GYRE_EXAMPLES" in os.environ, "set GYRE_EXAMPLES to the folder of built examples"
    with contextlib.ExitStack() as programs:
        yield lambda name: programs.enter_context(contextlib.closing(
            Example(os.path.join(os.environ["GYRE_EXAMPLES"], name), tmp_path)))


@pytest.fixture
def server():
    with contextlib.closing(BodyServer()) as running:
        yield running


@pytest.fixture
def site(server):
    return f"127.0.0.1:{server.port}"


@pytest.fixture
def refusing_site():
    """A port that is ours, and where nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"
