"""Fixtures. GYRE names the program, and GYRE_SANITIZED=1 says that it was built with
AddressSanitizer."""
import contextlib
import os
import socket
import subprocess
import zlib

import pytest

pytest.register_assert_rewrite("command")

from certificates import Certificates  # noqa: E402
from command import Fetch, Program, environment  # noqa: E402
from daemons import Dnsmasq, Nginx, SecureNginx  # noqa: E402
from scripted import Server  # noqa: E402
from sites import Site  # noqa: E402


def pytest_collection_modifyitems(items):
    """Under the sanitizers each test takes one back end, which its name picks, to save time."""
    def is_picked(item):
        backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        name = item.nodeid.replace(backend or "", "").encode()
        return backend in (None, ("epoll", "uring")[zlib.crc32(name) % 2])
    if os.environ.get("GYRE_SANITIZED") == "1":
        items[:] = filter(is_picked, items)


@pytest.fixture(scope="session")
def program():
    assert "GYRE" in os.environ, "set GYRE to the path of the program"
    return os.environ["GYRE"]


@pytest.fixture(scope="session")
def uring_refusal(program):
    """Why io_uring cannot be used here, or None."""
    info = subprocess.run([program, "info", "--backend", "uring"], env=environment(),
                          capture_output=True, text=True)
    assert info.returncode in (0, 2), info.stderr
    return info.stderr.strip() if info.returncode else None


@pytest.fixture
def uring(uring_refusal):
    if uring_refusal:
        pytest.skip(uring_refusal)


@pytest.fixture(params=["epoll", "uring"])
def backend(request):
    if request.param == "uring":
        request.getfixturevalue("uring")
    return request.param


@pytest.fixture
def here(tmp_path):
    """The program's working folder, empty at first."""
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


@pytest.fixture
def gyre(program, here):
    with contextlib.closing(Program(program, here)) as runner:
        yield runner


@pytest.fixture
def fetch(program, here, backend, dnsmasq):
    with contextlib.closing(Fetch(program, here, backend, dnsmasq.address)) as runner:
        yield runner


@pytest.fixture
def crawl(program, here, backend, dnsmasq):
    with contextlib.closing(Fetch(program, here, backend, dnsmasq.address, "crawl")) as runner:
        yield runner


@pytest.fixture
def site():
    with contextlib.closing(Site()) as made:
        yield made


@pytest.fixture
def other_site():
    with contextlib.closing(Site("127.0.0.2")) as made:
        yield made


@pytest.fixture
def new_server():
    with contextlib.ExitStack() as servers:
        yield lambda *args: servers.enter_context(contextlib.closing(Server(*args)))


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def trust(certificates):
    """The option that trusts the tests' authority."""
    return f"--cacert={certificates.authority}"


@pytest.fixture
def secure_server(new_server, certificates):
    return new_server("127.0.0.1", certificates.server_context())


@pytest.fixture
def refusing_url():
    """On a port that is ours, and where nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}/"


@pytest.fixture(scope="session")
def nginx(tmp_path_factory):
    daemon = Nginx(tmp_path_factory.mktemp("nginx"))
    with daemon.running():
        yield daemon


@pytest.fixture(scope="session")
def secure_nginx(tmp_path_factory, certificates):
    daemon = SecureNginx(tmp_path_factory.mktemp("secure_nginx"), certificates)
    with daemon.running():
        yield daemon


@pytest.fixture(scope="session")
def dnsmasq(tmp_path_factory):
    daemon = Dnsmasq(tmp_path_factory.mktemp("dnsmasq"))
    with daemon.running():
        yield daemon
