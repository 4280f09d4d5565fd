"""The programs that cases compare, each in its best ordinary configuration."""

from bench.driver.locate import in_build, installed, installed_with, python_peer
from bench.driver.model import Program
from bench.driver.toolchains import c_peer, go_peer, go_peer_with, libev_peer, tokio_peer


def gyre(program: str, name: str = "Gyre") -> Program:
    return Program(name, in_build(f"bench/gyre_{program}"))


def floor(program: str, name: str = "floor") -> Program:
    return Program(name, in_build(f"bench/floor_{program}"))


def plain(way: str) -> Program:
    """A way to do the ladder's work with libc alone."""
    return Program(way, in_build(f"bench/ladder_{way}"))


def library(name: str, program: str) -> Program:
    """peers/c/NAME_PROGRAM.c, where pkg-config knows the library by that name."""
    return Program(name, c_peer(f"{name}_{program}", name))


def libev(program: str) -> Program:
    return Program("libev", libev_peer(f"libev_{program}"))


GO = Program("Go", go_peer)
GO_ITER = Program("Go", go_peer_with("generator.go"))
TOKIO = Program("tokio", tokio_peer)
AIOHTTP = Program("aiohttp", python_peer("python/aiohttp_client.py", "aiohttp"))
AIOHTTP_LADDER = Program("aiohttp", python_peer("python/aiohttp_ladder.py", "aiohttp"))

_GYRE_FETCH = Program("Gyre", in_build("gyre"))("fetch -q -i {list} -j 64 --per-host 64")
GYRE_DISCARD = _GYRE_FETCH("--discard")
GYRE_DISCARD_TLS = GYRE_DISCARD("--cacert {certificate}")
GYRE_SAVE = _GYRE_FETCH("-d {directory}")
GYRE_SINKS = {
    "flat": GYRE_SAVE("--flat"),
    "tar": _GYRE_FETCH("--tar {tar}"),
    "warc": _GYRE_FETCH("--warc {warc}"),
    "warc.gz": _GYRE_FETCH("--warc {warc.gz}"),
}

_CURL_PARALLEL = Program("curl", installed("curl"))(
    "-q --no-progress-meter --fail --globoff -Z --parallel-max 64"
)
_CURL = _CURL_PARALLEL("--parallel-immediate")
CURL_DISCARD_TLS = _CURL_PARALLEL("--cacert {certificate} -K {curl_config}")  # waits to multiplex
CURL_HANDSHAKES = _CURL("--http1.1 --cacert {certificate} -K {curl_config}")
CURL_DISCARD = _CURL("-K {curl_config}")  # its standard output is /dev/null
CURL_SAVE = _CURL("--remote-name-all --output-dir {directory} -K {curl_config}")
CURL_SERIAL = CURL_DISCARD("--parallel-max 1")  # costs less than without -Z


def curl_decoding(codec: str) -> Program:
    return Program("curl", installed_with("curl", codec), CURL_SAVE("--compressed").arguments)


WGET2_SAVE = Program("wget2", installed("wget2"))(
    "--no-config -q --no-hsts --no-hpkp --no-ocsp --no-robots --max-threads=64"
    " -i {list} -P {directory}"
)
GYRE_CRAWL = Program("Gyre", in_build("gyre"))("crawl -q -d {directory} {seed}")
WGET2_CRAWL = Program("wget2", installed("wget2"))(
    "--no-config -q --no-hsts --no-hpkp --no-ocsp --max-threads=8 -r -l 0 -np -p"
    " -P {directory} {seed}"
)
WGET_CRAWL = Program("wget", installed("wget"))("--no-config -q -m -np -p -P {directory} {seed}")
WGET_WARC = Program("wget", installed("wget"))(
    "--no-config -q -O /dev/null -i {list} --warc-file {archive} --warc-tempdir {directory}"
    " --no-warc-compression --no-warc-keep-log"
)
ARIA2_SAVE = Program("aria2", installed("aria2c"))(
    "--no-conf -q --no-netrc --file-allocation=none -j 64 -i {list} -d {directory}"
)
