"""The installed command, in the places where people have to run it."""
import errno
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from building import CHECKOUT, run

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
ORDINARY = NOBODY if os.geteuid() == 0 else []
DENY_URING = [sys.executable, CHECKOUT / "tests/cli/deny_uring.py"]
CONDITIONS = {
    "an ordinary user": ORDINARY,
    "no locked memory": ["prlimit", "--memlock=0", *ORDINARY],
    "64 KiB of locked memory": ["prlimit", "--memlock=65536", *ORDINARY],
    "io_uring denied": [*DENY_URING, str(errno.EPERM), "/usr/bin/env", *ORDINARY],
    "io_uring missing": [*DENY_URING, str(errno.ENOSYS), "/usr/bin/env", *ORDINARY],
    "io_uring refused memory": [*DENY_URING, str(errno.ENOMEM), "/usr/bin/env", *ORDINARY],
}


def test_it_can_be_moved(whole, site, tmp_path):
    shutil.copy(whole.command, tmp_path)
    assert "libgyre" not in run("ldd", tmp_path / "gyre")
    assert run(tmp_path / "gyre", "fetch", "-qo-", f"{site}next.html") == "the end"


@pytest.mark.parametrize("condition", CONDITIONS)
def test_serving_fetching_crawling_and_load(whole, serving, scratch, condition):
    under, home = CONDITIONS[condition], Path(tempfile.mkdtemp(dir=scratch))
    home.chmod(0o777)

    def gyre(*arguments):
        return run(*under, whole.command, *arguments, cwd=home)

    assert "backend: epoll" in gyre("info") or not condition.startswith("io_uring")
    with serving(*under) as url:
        gyre("fetch", "-d", "fetched", f"{url}next.html")
        gyre("crawl", "-d", "crawled", url)
        load = json.loads(gyre("load", "-q", "--json", "-n", "100", url))
    saved = {path.relative_to(home).parts[0]: path.read_text() for path in home.rglob("next.html")}
    assert saved == {"fetched": "the end", "crawled": "the end"}
    assert (load["requests"], load["errors"]) == (100, 0)
