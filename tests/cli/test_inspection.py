"""SIGUSR1 and GYRE_TRACE."""
import json
import os
import signal

from command import finish, wait_until
from scripted import head, then_stall
from serving import serving


def test_a_signal_shows_what_a_fetch_waits_for(fetch, server):
    process = fetch.start(server.url("/stuck", then_stall(head(10))), bufsize=0)
    wait_until(lambda: server.hits["/stuck"])
    process.send_signal(signal.SIGUSR1)
    assert process.stderr.readline().startswith(b"loop on ")
    process.terminate()
    assert "'main_task': has waited " in finish(process, 143).err


def test_workers_answer_the_signal_and_their_supervisor_survives_it(gyre, backend, here):
    with serving(gyre, backend, "--workers=1", ".") as site:
        site.get("/")
        os.killpg(site.process.pid, signal.SIGUSR1)
        assert site.message().startswith("loop on ")
        assert "'worker': " in site.stop().err


def test_a_fetch_leaves_a_trace(fetch, here, server):
    fetch(server.url("/a"), env={"GYRE_TRACE": "trace"})
    (path,) = here.glob("trace.*.json")
    runs = [event for event in json.loads(path.read_text()) if event["name"] == "main_task"]
    assert runs[-1]["args"]["then"] == "ended"


def test_a_trace_that_cannot_be_written_is_mentioned(fetch, server):
    run = fetch(server.url("/a"), env={"GYRE_TRACE": "none/trace"})
    assert "cannot write none/trace." in run.err
