"""Lists and bodies are streamed: the peak of resident memory stays under 50 MB."""
import collections
import filecmp
import os
import random
import resource
import shutil

import pytest

from daemons import Nginx, find_program
from files import as_list

LIMIT = 50_000_000

pytestmark = pytest.mark.skipif(os.environ.get("GYRE_SANITIZED") == "1",
                                reason="AddressSanitizer's own memory would be counted")


@pytest.fixture
def bounded_fetch(fetch, here, tmp_path):
    """GNU time measures, as a child of Python would start with Python's own peak."""
    def run(*args, **options):
        measure = [find_program("time", "time"), "-q", "-f", "%M", "-o", tmp_path / "peak"]
        outcome = fetch.run(*args, under=measure, **options)
        peak = int((tmp_path / "peak").read_text()) * 1024
        assert 0 < peak < LIMIT
        return outcome
    yield run
    shutil.rmtree(here)


def make_sparse(path, size):
    """Zeros, but for a random block at each end."""
    with path.open("wb") as file:
        for offset in (0, size - 100_000):
            file.seek(offset)
            file.write(random.Random(offset).randbytes(100_000))
    return path


def test_a_million_urls(bounded_fetch, here, nginx):
    with (here / "list").open("w") as listed:
        listed.writelines(f"{nginx.origin}/tiny/{n}\n" for n in range(1_000_000))
    run = bounded_fetch("-i", "list", "--discard", "--per-host=64")
    assert run.err.startswith("1000000 fetched, 0 failed; 4.0 MB")


def test_a_body_of_five_gigabytes(bounded_fetch, nginx):
    make_sparse(nginx.site / "huge", 5_000_000_000)
    run = bounded_fetch("-o", os.devnull, "--report", "-", f"{nginx.origin}/huge")
    assert run.only["bytes"] == 5_000_000_000


def test_a_large_saved_file(bounded_fetch, here, nginx):
    source = make_sparse(nginx.site / "large", 200_000_000)
    bounded_fetch(f"{nginx.origin}/large")
    assert filecmp.cmp(source, here / nginx.folder / "large", shallow=False)


def test_many_saved_files_at_once_at_the_head_of_a_long_list(bounded_fetch, here, nginx):
    body = make_sparse(nginx.site / "middling", 1_000_000).read_bytes()
    urls = [f"{nginx.origin}/middling?{n}" for n in range(600)]
    urls += [f"{nginx.origin}/none/{n}" for n in range(60_000)]
    bounded_fetch("-j256", "--per-host=256", "-i", "-", input=as_list(urls), status=1)
    assert [path.read_bytes() == body for path in (here / nginx.folder).iterdir()] == [True] * 600


class ThousandHosts(Nginx):
    """Of every twenty hosts, one is dead and one takes fifty requests a second."""

    addresses = [f"127.1.{n // 250}.{1 + n % 250}" for n in range(1000)]
    dead, slow = set(addresses[::20]), set(addresses[1::20])

    def listening(self, addresses):
        return "".join(f"listen {address}:{self.port};" for address in addresses)

    def servers(self):
        quick = set(self.addresses) - self.dead - self.slow
        (self.site / "page").write_text("page")
        return f"""
            limit_req_zone $server_addr zone=slow:1m rate=50r/s;
            limit_req_log_level info;
            root site;
            server {{ {self.listening(quick)} }}
            server {{ {self.listening(self.slow)} limit_req zone=slow burst=200; }}"""


def test_a_thousand_hosts_of_which_some_are_slow_or_dead(bounded_fetch, tmp_path):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 3000:
        pytest.skip("needs a hard limit of 3,000 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    (tmp_path / "hosts").mkdir()
    hosts = ThousandHosts(tmp_path / "hosts")
    expected = {f"http://{address}:{hosts.port}/page?{n}":
                "connect" if address in hosts.dead else None
                for address in hosts.addresses for n in range(100)}
    with hosts.running():
        run = bounded_fetch("-i", "-", "--discard", "--report", "-", "--retries=1",
                            input=as_list(expected), status=1)
    report = run.report
    assert collections.Counter(line["url"] for line in report) == dict.fromkeys(expected, 1)
    assert {line["url"]: line["error"] for line in report} == expected
