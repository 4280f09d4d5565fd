"""The HTTP server library."""

from bench.driver.locate import in_build
from bench.driver.model import BYTES_PER_TASK, MICROSECONDS, Case, Program, Size, Target
from bench.programs import GO
from bench.workloads.hello import greetings, greetings_by_h2load, idle_connections
from bench.workloads.static import nginx

OURS = [Program("Gyre", in_build("bench/server/gyre_hello"))("{address}")]
PEERS = [Program("nginx", nginx)("-p {prefix} -c nginx.conf"), GO("hello {address}")]
FLOORS = [Program("epoll floor", in_build("bench/server/floor_hello"))("{port}")]

REQUESTS = Size(100_000, quick=10_000)

CASES = [
    Case(
        "idle", idle_connections(10_000), BYTES_PER_TASK, Target(2), OURS, PEERS,
        rounds=Size(5, quick=3),
    ),
    Case("hello", greetings(REQUESTS), MICROSECONDS, Target(1.3), OURS, PEERS, FLOORS, "bare"),
    # This has no target: it shows how Gyre does with the fourteen headers that a browser sends.
    Case(
        "hello", greetings(REQUESTS, headers="browser"), MICROSECONDS, None, OURS, PEERS, FLOORS,
        "browser",
    ),
    Case(
        "pipelined", greetings(Size(240_000, quick=80_000), depth=16), MICROSECONDS, Target(8),
        OURS, PEERS,
    ),
    *(
        Case(
            "hello-more", workload, MICROSECONDS, None, OURS, PEERS[:1], variant=variant,
            rounds=Size(5, quick=3),
        )
        for variant, workload in {
            "serial": greetings(Size(5_000, quick=2_000), connections=1),
            "churn": greetings_by_h2load(Size(4_000, quick=2_000), "-H connection:close"),
            "post-1k": greetings_by_h2load(Size(20_000, quick=10_000), posted=1024),
            "post-1m": greetings_by_h2load(Size(500, quick=200), posted=1_000_000),
        }.items()
    ),
]
