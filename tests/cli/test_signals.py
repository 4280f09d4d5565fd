"""Ctrl-C and SIGTERM."""
import json
import os
import signal
import subprocess
import tarfile
import time

import pytest

from command import PATIENCE, finish, full_pipe, wait_until
from files import saved
from scripted import head, response, then_stall
from sites import links


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_keeps_whole_files_and_ends_with_a_summary(fetch, here, server, number, status):
    done = server.url("/done")
    stuck = server.url("/stuck", then_stall(head(2_000_000) + bytes(1_000_000)))
    process = fetch.start("-j1", "--report", "-", done, stuck, server.url("/untried"))
    wait_until(lambda: saved(here) and server.hits["/stuck"])
    process.send_signal(number)
    run = finish(process, status)
    assert run.field("error") == {done: None, stuck: "interrupted"}
    assert run.err.splitlines()[-1].startswith("1 fetched, 0 failed, 2 left;")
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


def test_one_signal_ends_runs_whose_output_nobody_reads(fetch, crawl, here, site):
    """They run side by side, as each waits some seconds for its reader."""
    reader, pipe = full_pipe()

    def seed(name):
        site.url(f"/{name}/last", then_stall(head(2_000_000) + bytes(1_000_000)))
        return site.page(f"/{name}/", links(*range(300), "last"))

    runs = {
        "body": fetch.start("-o", "-", seed("body") + "last", stdout=pipe),
        "whole body": fetch.start("-o", "-", site.page("/whole", "text"), stdout=pipe),
        "report": crawl.start("-j1", "--tar=a.tar", "--report=-", seed("report"), stdout=pipe),
        "check": crawl.start("-j1", "--check", seed("check"), stdout=pipe),
        "messages": crawl.start("-j1", "--discard", seed("messages"), stderr=pipe),
    }
    wait_until(lambda: all(site.hits[target] for target in [
        "/body/last", "/whole", "/report/9", "/check/last", "/messages/last"]))
    for process in runs.values():
        process.terminate()
    said = {name: finish(process, 143).err for name, process in runs.items()}
    os.close(reader), os.close(pipe)
    assert "reader is too slow" in said["report"] and "reader is too slow" in said["check"]
    assert all("0 fetched, 0 failed, 1 left" in said[name] for name in ["body", "whole body"])
    fetched = int(said["report"].splitlines()[-1].split()[0])
    with tarfile.open(here / "a.tar") as archive:
        assert len(archive.getnames()) == fetched > 0


def test_a_slow_reader_gets_every_line_after_a_signal(fetch, server):
    """It takes over 3 s to read what has gathered, but never pauses for that long."""
    reader, pipe = full_pipe()
    urls = [server.url(f"/{n}") for n in range(400)]
    process = fetch.start("-j1", "--discard", "--report=-", *urls, stdout=pipe)
    os.close(pipe)
    wait_until(lambda: len(server.requests) > 200)
    process.terminate()
    with open(reader, "rb", buffering=0) as slow:
        text = b""
        for _ in range(8):
            text += slow.read(4096)
            time.sleep(0.5)
        lines = (text + slow.readall()).lstrip(b"\0").splitlines()
    fetched = int(finish(process, 143).err.splitlines()[-1].split()[0])
    assert sum(json.loads(line)["ok"] for line in lines) == fetched >= 200
