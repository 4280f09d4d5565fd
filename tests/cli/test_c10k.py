"""Short forms of `./run bench c10k`. A trial raises Failed for any error or lost request."""
import os
import resource
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2]))

from bench.c10k import trials  # noqa: E402
from bench.c10k.stage import Setup  # noqa: E402

SANITIZED = bool(os.environ.get("GYRE_SANITIZED"))


@pytest.fixture
def stage(program, backend):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 4096:
        pytest.skip(f"the hard limit on descriptors is only {limits[1]}")
    yield Setup(Path(program), backend)
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_active_connections_have_no_error(stage):
    assert trials.active(stage, 2000, 0.3)["requests"] >= 2000


@pytest.mark.parametrize("manner", ["trickle", "unread-file", "unread-pipeline"])
def test_slow_clients_leave_others_served_and_memory_bounded(stage, manner):
    figures = trials.slow(stage, manner, 100, 0.1)
    assert figures["still_there"] + figures["cut_off"] >= 100
    assert figures["kernel_kb_each"] <= 256
    assert SANITIZED or figures["kb_each"] <= 256


def test_connections_are_held_across_workers(stage):
    figures = trials.held(stage, 2000, 2)
    assert figures["workers"] == 2 and figures["least_share"] > 500


@pytest.mark.parametrize("workers", [0, 2])
def test_sigterm_under_load_drops_no_request_that_had_begun(stage, workers):
    assert trials.sigterm(stage, 50, 8, workers)["begun"] == 8
