"""The runtime and its toolkit."""

from bench.driver.model import (
    BYTES_PER_TASK, MICROSECONDS, MILLISECONDS_PER_RUN, NANOSECONDS, Case, Size, Target,
)
from bench.programs import AIOHTTP_LADDER, GO, GO_ITER, TOKIO, floor, gyre, libev, library, plain
from bench.workloads.echo import echo
from bench.workloads.ladder import ladder
from bench.workloads.lookup import lookup
from bench.workloads.parked import parked
from bench.workloads.self_timed import self_timed

MILLION = Size(1_000_000, quick=100_000)
FEW = Size(5, quick=3)

CASES = [
    Case(
        "yield", self_timed(Size(6_400_000, quick=1_280_000)), NANOSECONDS, Target(4),
        ours=[gyre("yield")("{count}")],
        peers=[TOKIO("yield {count}"), GO("yield {count}")],
    ),
    Case(
        "channel", self_timed(Size(3_000_000, quick=500_000)), NANOSECONDS, Target(5),
        ours=[gyre("channel")("{count}")],
        peers=[TOKIO("channel {count}"), GO("channel {count}")],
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
            ours=[gyre("echo_task", "task")("1024"), gyre("echo_callback", "callback")],
            peers=[
                TOKIO("echo 1024"), library("libuv", "echo"), GO("echo"),
                library("libevent", "echo"),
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
    # These have no target: they show how Gyre does on work that it was not tuned to.
    Case(
        "executor", self_timed(Size(1_000_000, quick=200_000)), NANOSECONDS, target=None,
        ours=[gyre("executor", call)(f"{call} {{count}}") for call in ["execute", "submit"]],
        peers=[GO("executor {count}"), TOKIO("executor {count}")],
    ),
    *(
        Case(
            "pipeline", self_timed(Size(1_000_000, quick=100_000)), NANOSECONDS, target=None,
            ours=[gyre("pipeline")(f"{order} {{count}}")],
            peers=[peer(f"pipeline-{order} {{count}}") for peer in [GO, TOKIO]],
            variant=order,
        )
        for order in ["unordered", "ordered"]
    ),
    *(
        Case(
            "generator", self_timed(Size(5_000_000, quick=1_000_000)), NANOSECONDS, target=None,
            ours=[gyre("generator")(f"{shape} {{count}}")],
            peers=[GO_ITER(f"generator-{shape} {{count}}")],
            variant=shape,
        )
        for shape in ["single", "chain"]
    ),
    *(
        Case(
            "toolkit", self_timed(operations), NANOSECONDS, target=None,
            ours=[gyre("toolkit")(f"{way} {{count}}")], peers=[TOKIO(f"toolkit {way} {{count}}")],
            variant=way,
        )
        for ways, operations in [
            (["buffered", "select", "mutex", "semaphore", "await", "deadline"], MILLION),
            (["sleep"], Size(100_000, quick=20_000)),
        ]
        for way in ways
    ),
    *(
        Case(
            "tcp", workload, MICROSECONDS, target=None,
            ours=[gyre("echo_task")(read_size)],
            peers=[TOKIO(f"echo {read_size}"), library("libuv", "echo")],
            variant=variant, rounds=FEW,
        )
        for variant, read_size, workload in [
            ("one", "1024", echo(1, Size(10_000, quick=2_000))),
            ("churn", "1024", echo(16, Size(10_000, quick=2_000), churn=True)),
            ("4K", "65536", echo(100, Size(30_000, quick=5_000), size=4 << 10)),
            ("64K", "65536", echo(16, Size(8_000, quick=2_000), size=64 << 10)),
        ]
    ),
    *(
        Case(
            "udp", self_timed(Size(20_000, quick=5_000)), MICROSECONDS, target=None,
            ours=[gyre("udp")(f"{size} {{count}}")],
            peers=[library("libuv", "udp")(f"{size} {{count}}")],
            variant=variant, rounds=FEW,
        )
        for variant, size in [("64", 64), ("1400", 1400), ("32K", 32 << 10)]
    ),
    *(
        Case(
            name, self_timed(chunks), MICROSECONDS, target=None,
            ours=[gyre("pipe")(f"{kind} {size} {{count}}")],
            peers=[library("libuv", "pipe")(f"{kind} {size} {{count}}")],
            variant=variant, rounds=FEW,
        )
        for name, kind in [("pipe", "pipe"), ("stream", "tcp")]
        for variant, size, chunks in [
            ("100", 100, Size(100_000, quick=20_000)),
            ("64K", 64 << 10, Size(8_192, quick=2_048)),
            ("1M", 1 << 20, Size(512, quick=128)),
        ]
    ),
    *(
        Case(
            "offload", self_timed(Size(32_000, quick=6_400)), MICROSECONDS, target=None,
            ours=[gyre("offload")(f"{at_once} {{count}}")],
            peers=[library("libuv", "offload")(f"{at_once} {{count}}")],
            variant=str(at_once), rounds=FEW,
        )
        for at_once in [1, 64]
    ),
    *(
        Case(
            "file", self_timed(reads), MICROSECONDS, target=None,
            ours=[gyre("file", call)(f"{call} {size} {{count}}") for call in ["read", "stream"]],
            peers=[library("libuv", "file")(f"{size} {{count}}")],
            variant=variant, rounds=FEW,
        )
        for variant, size, reads in [
            ("4K", 4 << 10, Size(32_768, quick=8_192)),
            ("1M", 1 << 20, Size(512, quick=128)),
        ]
    ),
    *(
        Case(
            "write", self_timed(writes), MICROSECONDS, target=None,
            ours=[gyre("write")(f"{size} {{count}}")],
            peers=[library("libuv", "write")(f"{size} {{count}}")],
            variant=variant, rounds=FEW,
        )
        for variant, size, writes in [
            ("4K", 4 << 10, Size(8_192, quick=2_048)),
            ("1M", 1 << 20, Size(128, quick=32)),
        ]
    ),
    *(
        Case(
            "event", self_timed(events), MICROSECONDS, target=None,
            ours=[gyre("events")(f"{kind} {{count}}")],
            peers=[library("libuv", "events")(f"{kind} {{count}}")],
            variant=kind, rounds=FEW,
        )
        for kind, events in [
            ("watcher", Size(40_000, quick=10_000)),
            ("signal", Size(20_000, quick=5_000)),
            ("name", Size(5_000, quick=1_000)),
        ]
    ),
    *(
        Case(
            "lookup", lookup(Size(10_000, quick=2_000)), MICROSECONDS, target=None,
            ours=[gyre("lookup")(f"{{server}} {at_once} {{count}}")],
            peers=[GO(f"lookup {{server}} {at_once} {{count}}")],
            variant=str(at_once), rounds=FEW,
        )
        for at_once in [1, 64]
    ),
    Case(
        "process", self_timed(Size(300, quick=100)), MICROSECONDS, target=None,
        ours=[gyre("process")("silent {count}")],
        peers=[GO("process {count}"), library("libuv", "process")("{count}")],
        variant="silent", rounds=FEW,
    ),
    Case(
        "process", self_timed(Size(50, quick=20)), MICROSECONDS, target=None,
        ours=[gyre("process")("output {count}")], peers=[GO("process-output {count}")],
        variant="output", rounds=FEW,
    ),
    # These measure other things, and so have tables of their own.
    Case(
        "million", parked(MILLION, room_each=6_000), BYTES_PER_TASK, Target(max_cost=5_000),
        ours=[gyre("million_tasks")("{count}")],
        peers=[TOKIO("million {count}"), GO("million {count}")],
        variant="task", rounds=Size(3, quick=1),
    ),
    Case(
        "million", parked(MILLION, room_each=3_000), BYTES_PER_TASK, Target(max_cost=128),
        ours=[gyre("million_steppers", on)(f"{on} {{count}}") for on in ["timer", "future"]],
        peers=[TOKIO("million {count}"), GO("million {count}")],
        variant="stepper", rounds=Size(3, quick=1),
    ),
    *(
        Case(
            "ladder", ladder(pages), MILLISECONDS_PER_RUN,
            Target(max_wall=120) if pages == 10 else None,
            ours=[gyre(f"ladder_{way}", way) for way in ["callbacks", "futures", "tasks"]],
            peers=[
                *([plain("blocking")] if pages == 10 else []),
                plain("processes"), plain("threads"), plain("polling"), AIOHTTP_LADDER,
            ],
            variant=str(pages),
            skipped_when_quick=["processes", "threads", "aiohttp"] if pages == 10_000 else [],
            rounds=Size(5, quick=1),
        )
        for pages in [10, 1_000, 10_000]
    ),
]
