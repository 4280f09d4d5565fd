"""gyre load. Servers under many connections are in bench/c10k, as they have no peer."""

from collections.abc import Sequence
from pathlib import Path

from bench.driver.locate import in_build, installed, on_path, version_in
from bench.driver.model import MICROSECONDS, Case, Command, Program, Size, Target, Workload
from bench.driver.process import output_of
from bench.workloads.load import load
from bench.workloads.load_servers import hello, nginx


def _wrk(build: Path) -> Command:
    """It exits with 1 after giving its version."""
    path = on_path("wrk")
    return Command([path], version_in(output_of(Command(["sh", "-c", '"$0" -v || :', path]))))


# Neither peer verifies certificates.
GYRE = Program("Gyre", in_build("gyre"))(
    "load --json --insecure -c {connections} --pipeline {depth} -n {requests} {url}"
)
WRK = Program("wrk", _wrk)("-t 1 --timeout 10 -c {connections} -d {seconds} {url}")
H2LOAD = Program("h2load", installed("h2load"))(
    "--h1 --groups P-384 -c {connections} -m {depth} -n {requests} {url}"
)
FLOOR = Program("floor", in_build("bench/c10k/floor_load"))(
    "{port} {path} {connections} {depth} {requests}"
)
ROUNDS = Size(7, quick=5)


def _untuned(
    variant: str,
    workload: Workload,
    wrk: Program = WRK,
    floors: Sequence[Program] = (FLOOR,),
    rounds: Size = ROUNDS,
) -> Case:
    """It has no target: it shows how Gyre does on work that it was not tuned to."""
    return Case(
        "load-more", workload, MICROSECONDS, target=None,
        ours=[GYRE], peers=[wrk, H2LOAD], floors=floors, variant=variant, rounds=rounds,
    )


CASES = [
    Case(
        "load", load(hello, Size(200_000, quick=40_000)), MICROSECONDS, Target(1.3),
        ours=[GYRE], peers=[WRK, H2LOAD], floors=[FLOOR], rounds=ROUNDS,
    ),
    _untuned("nginx", load(nginx(), Size(150_000, quick=40_000))),
    _untuned(
        "pipelined", load(hello, Size(1_600_000, quick=320_000), depth=16), WRK("-s {script}")
    ),
    # Where connecting costs much, the counts are near to what wrk manages in its time.
    _untuned(
        "tls", load(nginx(secure=True), Size(150_000, quick=50_000), Size(2, quick=1)),
        floors=[], rounds=Size(5, quick=3),
    ),
    _untuned("100k", load(nginx("/large"), Size(40_000, quick=10_000))),
    Case(
        "load-more", load(nginx("/large", secure=True), Size(8_000, quick=4_000), connections=10),
        MICROSECONDS, target=None, ours=[GYRE], peers=[WRK, H2LOAD], variant="tls-100k",
        rounds=Size(5, quick=3),
    ),
    _untuned(
        "10000", load(hello, Size(300_000, quick=150_000), Size(3, quick=2), connections=10_000),
        rounds=Size(5, quick=1),
    ),
]
