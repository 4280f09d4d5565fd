"""Every case: its work, its contenders and its target."""

from bench.driver.model import MICROSECONDS, MILLISECONDS, NANOSECONDS, Case, Size, Target
from bench.programs import (
    AIOHTTP, ARIA2_SAVE, CURL_DISCARD, CURL_SAVE, GO, GYRE_DISCARD, GYRE_SAVE, TOKIO, WGET2_SAVE,
    floor, gyre, libev, library,
)
from bench.workloads.echo import echo
from bench.workloads.fetch import fetch, own_report, whole_process
from bench.workloads.self_timed import self_timed
from bench.workloads.sites import large_file, small_files

LARGE_FILE = large_file(mebibytes=Size(1024, quick=128))

CASES = [
    Case(
        "yield", self_timed(Size(6_400_000, quick=1_280_000)), NANOSECONDS, Target(4),
        ours=[gyre("yield")("{count}")],
        peers=[TOKIO("yield {count}"), GO("yield {count}")],
    ),
    Case(
        "spawn", self_timed(Size(3_000_000, quick=500_000)), NANOSECONDS, Target(3),
        ours=[gyre("spawn")("{count}")],
        peers=[TOKIO("spawn {count}"), GO("spawn {count}")],
    ),
    Case(
        "timer", self_timed(Size(5_000_000, quick=1_000_000)), NANOSECONDS, Target(2),
        ours=[gyre("timer")("{count}")],
        peers=[libev("timer")("{count}"), library("libuv", "timer")("{count}")],
    ),
    *(
        Case(
            "echo", echo(connections, messages), MICROSECONDS, Target(1, over_floor=1.05),
            ours=[gyre("echo_task", "task"), gyre("echo_callback", "callback")],
            peers=[
                TOKIO("echo"), library("libuv", "echo"), GO("echo"), library("libevent", "echo"),
            ],
            floors=[floor("echo_epoll", "epoll floor"), floor("echo_uring", "uring floor")],
            variant=str(connections),
            skipped_when_quick=["Go", "libevent"] if connections == 10_000 else [],
        )
        for connections, messages in [
            (100, Size(100_000, quick=5_000)),
            (10_000, Size(100_000, quick=10_000)),
        ]
    ),
    Case(
        "fetch", fetch(small_files(Size(20_000, quick=10_000)), whole_process),
        MICROSECONDS, Target(3),
        ours=[GYRE_DISCARD],
        peers=[CURL_DISCARD],
        floors=[floor("fetch")("{list}")],
    ),
    Case(
        "client", fetch(small_files(Size(20_000, quick=4_000)), own_report),
        MICROSECONDS, Target(1.7),
        ours=[gyre("client")("{list}")],
        peers=[library("libcurl", "client")("{list}"), GO("client {list}"), AIOHTTP("{list}")],
        floors=[floor("fetch")("{list}")],
    ),
    Case(
        "fetch-save", fetch(small_files(Size(20_000, quick=2_000)), whole_process),
        MICROSECONDS, Target(1.2),
        ours=[GYRE_SAVE],
        peers=[CURL_SAVE, WGET2_SAVE, ARIA2_SAVE],
        floors=[floor("fetch")("{list} {directory}")],
    ),
    # These have no target: they show how Gyre does on work that it was not tuned to.
    Case(
        "fetch-large", fetch(LARGE_FILE, whole_process), MILLISECONDS, target=None,
        ours=[GYRE_DISCARD], peers=[CURL_DISCARD], variant="discard",
    ),
    Case(
        "fetch-large", fetch(LARGE_FILE, whole_process), MILLISECONDS, target=None,
        ours=[GYRE_SAVE], peers=[CURL_SAVE], variant="save",
    ),
]
