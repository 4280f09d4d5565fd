"""The trials, at any size. Each raises Failed for what is wrong on any machine, and returns figures
for the caller to judge."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bench.c10k.stage import (
    ESTABLISHED, LISTENING, Setup, Stage, descriptors, report_of, staged, wait_for,
)
from bench.driver import memory
from bench.driver.limits import allow_connections
from bench.driver.model import Failed
from bench.driver.process import Process

Figures = dict[str, float]

BYSTANDERS, BYSTANDER_RATE = 20, 2000


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Failed(complaint)


@contextmanager
def _staged_to_the_end(setup: Setup, workers: int = 0) -> Iterator[Stage]:
    """Afterwards the server has to be alive, and to stop cleanly."""
    with staged(setup, workers) as stage:
        yield stage
        stage.server.check_running()
        stage.terminate()
        stage.server.wait()


def _clean_load(stage: Stage, connections: int, seconds: float, *arguments: object) -> Any:
    with stage.load("-c", connections, "-d", seconds, *arguments) as load:
        report = report_of(load)
    _require(not report["errors"] and not report["stopped"], f"the load had errors: {report}")
    _require(
        report["connections"] == report["connects"] == connections,
        f"{connections} connections did not stay open throughout: {report}",
    )
    return report


def _conclude(crowd: Process) -> int:
    crowd.send_line()
    return int(crowd.read_line())


def active(setup: Setup, connections: int, seconds: float) -> Figures:
    """Every connection sends its next request as soon as it has an answer."""
    allow_connections(connections * 8 // 7)
    with _staged_to_the_end(setup) as stage:
        report = _clean_load(stage, connections, seconds)
        return {
            "connections": connections,
            "seconds": report["seconds"],
            "requests": report["requests"],
            "rps": report["rps"],
            "p99_ms": report["latency_ms"]["p99"],
            "peak_mb": memory.peak_resident(stage.server.pid) / 1e6,
        }


def slow(setup: Setup, manner: str, clients: int, seconds: float) -> Figures:
    """Bystanders send at a fixed rate: alone, and then for `seconds` among the slow clients."""
    allow_connections(2 * clients)  # one for the socket, and one for the file
    with _staged_to_the_end(setup) as stage:

        def bystanders_p99(window: float) -> float:
            report = _clean_load(stage, BYSTANDERS, window, "--rate", BYSTANDER_RATE)
            return float(report["latency_ms"]["p99"])

        alone, memory_alone = bystanders_p99(min(seconds, 4)), stage.memory()
        with stage.crowd(manner, clients) as crowd:
            crowd.read_line()
            wait_for("the crowd", lambda: descriptors(stage.server.pid) > clients)
            among = bystanders_p99(seconds)
            peak = memory.peak_resident(stage.server.pid) + memory.page_tables(stage.server.pid)
            queues = stage.send_queues(ESTABLISHED)
            cut_off = _conclude(crowd)
        return {
            "clients": clients,
            "still_there": len(queues),
            "cut_off": cut_off,
            "p99_alone_ms": alone,
            "p99_ms": among,
            "kb_each": (peak - memory_alone) / clients / 1e3,
            "kernel_kb_each": sum(queues) / clients / 1e3,
        }


def held(setup: Setup, connections: int, workers: int) -> Figures:
    """All are open at once, between two requests on each. A crowd for each worker opens them."""
    share = connections // workers
    allow_connections(share * 4 // 3)
    with _staged_to_the_end(setup, workers) as stage, ExitStack() as stack:
        _clean_load(stage, 20 * workers, 0.1)  # so that every worker has started
        memory_before = stage.memory()
        crowds = [stack.enter_context(stage.crowd("idle", share, n)) for n in range(workers)]
        for crowd in crowds:
            crowd.read_line()
        grown = stage.memory() - memory_before
        shares = [descriptors(pid) for pid in stage.workers()]
        answered = sum(map(_conclude, crowds))
    _require(answered == connections, f"{answered} of {connections} were answered again")
    _require(sum(shares) >= connections, f"the workers had only {shares} descriptors")
    return {
        "connections": answered,
        "workers": len(shares),
        "least_share": min(shares),
        "bytes_each": grown / connections,
    }


def sigterm(setup: Setup, connections: int, begun: int, workers: int) -> Figures:
    """The signal comes amid a closed loop, and while a crowd is part-way through its requests."""
    allow_connections(2 * (connections + begun))
    with (
        staged(setup, workers, logging=True) as stage,
        stage.load("-c", connections, "-d", "10m", path="/small?load") as load,
    ):

        def logged() -> int:
            return stage.access_log.read_bytes().count(b'?load HTTP/1.1" 200 ')

        wait_for("the load", lambda: logged() >= 5 * connections)
        with stage.crowd("begun", begun) as crowd:
            crowd.read_line()
            stage.terminate()
            wait_for("the listeners to close", lambda: not stage.send_queues(LISTENING))
            finished = _conclude(crowd)
        stage.server.wait()
        wait_for("the load to read all", lambda: not stage.has_clients())
        os.kill(load.pid, signal.SIGINT)
        report, served = report_of(load), logged()
    _require(finished == begun, f"{finished} of {begun} requests that had begun were answered")
    _require(report["requests"] == served, f"the server logged {served} responses: {report}")
    failures = report["errors_by_kind"]
    _require(failures.keys() <= {"connect", "closed", "interrupted"}, f"wrong answers: {report}")
    return {
        "connections": connections,
        "requests": served,
        "begun": finished,
        "dropped": failures.get("closed", 0),
    }
