"""The disk fills: a small tmpfs, in a mount namespace that ends with the run."""
import subprocess

import pytest

from files import as_list, saved
from scripted import response

UNSHARE = ["unshare", "--map-root-user", "--mount"]
ON_SMALL_DISK = [*UNSHARE, "sh", "-c", """
    mount -t tmpfs -o size=1m tmpfs small || exit 97
    "$@"
    status=$?
    cp -r small copy && exit $status""", "sh"]


@pytest.fixture(autouse=True)
def small(here):
    (here / "small").mkdir()
    trial = subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "tmpfs", here / "small"],
                           capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"cannot mount a tmpfs in a namespace: {trial.stderr.strip()}")


@pytest.mark.parametrize("size", [1, 50_000, 3_000_000])
def test_the_run_stops_and_leaves_no_short_file(fetch, here, server, size):
    body = b"x" * size
    server.default = response(body)
    urls = [server.url(f"/{number}") for number in range(5000)]
    run = fetch("-d", "small", "-i", "-", input=as_list(urls), under=ON_SMALL_DISK, status=1)
    errors = set(run.field("error").values())
    assert "disk" in errors and errors <= {None, "disk", "interrupted"}
    assert "gyre: stopped: No space left on device" in run.err
    assert len(server.requests) < 2500
    assert saved(here / "copy") == {
        line["path"].removeprefix("small/"): body for line in run.report if line["ok"]}


def test_a_named_file_is_not_left_short(fetch, here, server):
    url = server.url("/big", response(bytes(3_000_000)))
    line = fetch("-o", "small/big", url, under=ON_SMALL_DISK, status=1).only
    assert (line["error"], line["attempts"], line["path"]) == ("disk", 1, None)
    assert saved(here / "copy") == {}
