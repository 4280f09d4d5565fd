"""Ctrl-C and SIGTERM."""
import signal
import subprocess

import pytest

from command import PATIENCE, finish, wait_until
from files import saved
from scripted import head, response, then_stall


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_keeps_whole_files_and_ends_with_a_summary(fetch, here, server, number, status):
    done = server.url("/done")
    stuck = server.url("/stuck", then_stall(head(2_000_000) + bytes(1_000_000)))
    process = fetch.start("-j1", "--report", "-", done, stuck, server.url("/untried"))
    wait_until(lambda: saved(here) and server.hits["/stuck"])
    process.send_signal(number)
    run = finish(process, status)
    assert run.field("error") == {done: None, stuck: "interrupted"}
    assert run.err.splitlines()[-1].startswith("1 fetched, 1 failed, 1 left;")
    assert saved(here) == {f"{server.folder}/done": b"/done"}


def test_ctrl_c_while_the_list_is_silent(fetch, here, server):
    process = fetch.start("-i", "-", server.url("/a"), stdin=subprocess.PIPE)
    wait_until(lambda: saved(here))
    process.send_signal(signal.SIGINT)
    process.wait(PATIENCE)  # with the pipe still open
    assert "1 fetched, 0 failed" in finish(process, 130).err


def test_ctrl_c_between_tries(fetch, server):
    process = fetch.start("--retries=1000", server.url("/a", response(b"", 503)))
    wait_until(lambda: server.requests)
    process.send_signal(signal.SIGINT)
    assert "\n0 fetched" in finish(process, 130).err


def test_ctrl_c_again_ends_a_run_whose_output_nobody_reads(fetch, server):
    process = fetch.start("-o", "-", server.url("/a", response(bytes(5_000_000))))
    process.stdout.read(1)
    wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert process.returncode in (130, -signal.SIGINT)
