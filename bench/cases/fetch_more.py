"""gyre fetch and the HTTP client on other kinds of work. These have no targets."""

from bench.driver.model import MICROSECONDS, MILLISECONDS, Case, Program, Size, Unit, Workload
from bench.programs import (
    CURL_DISCARD, CURL_HANDSHAKES, CURL_SAVE, CURL_SERIAL, GYRE_DISCARD, GYRE_DISCARD_TLS,
    GYRE_SAVE, GYRE_SINKS, WGET2_SAVE, WGET_WARC, curl_decoding, gyre, library,
)
from bench.workloads.fetch import fetch, own_report, whole_process
from bench.workloads.sites import Site, large_file, small_files, text_files

ROUNDS = Size(5, quick=3)
PAGE_SIZE = 100_000
HOSTS = 200

SMALL = small_files(Size(10_000, quick=5_000))
SERIAL = small_files(Size(3_000, quick=1_500))
PAGES = Size(500, quick=300)
SITES = {
    "100b": small_files(Size(10_000, quick=5_000), size=100),
    "100k": small_files(Size(4_000, quick=2_000), "bulky", PAGE_SIZE),
    "10m": small_files(Size(40, quick=20), "bulky", 10**7),
    "churn": small_files(Size(3_000, quick=1_500), "once"),
    "chunked": small_files(Size(1_000, quick=500), "chunked", PAGE_SIZE),
}


def _command(
    variant: str, workload: Workload, ours: Program, peer: Program, unit: Unit = MICROSECONDS
) -> Case:
    return Case("fetch-more", workload, unit, None, [ours], [peer], variant=variant, rounds=ROUNDS)


def _library(variant: str, site: Site, at_once: int = 64, hosts: int = 1) -> Case:
    arguments = f"{{list}} {{size}} {at_once}"
    return Case(
        "client-more", fetch(site, own_report, hosts=hosts), MICROSECONDS, target=None,
        ours=[gyre("client")(arguments)], peers=[library("libcurl", "client")(arguments)],
        variant=variant, rounds=ROUNDS,
    )


CASES = [
    *(
        _command(variant, fetch(site, whole_process), GYRE_DISCARD, CURL_DISCARD)
        for variant, site in SITES.items()
    ),
    _command("serial", fetch(SERIAL, whole_process), GYRE_DISCARD("-j 1"), CURL_SERIAL),
    _command("hosts", fetch(SMALL, whole_process, hosts=HOSTS), GYRE_DISCARD, CURL_DISCARD),
    _command(
        "tls-http1", fetch(SMALL, whole_process, secure=True),
        GYRE_DISCARD_TLS("--http1.1"), CURL_HANDSHAKES,
    ),
    *(
        _command(
            coding, fetch(text_files(PAGES, PAGE_SIZE, coding), whole_process),
            GYRE_SAVE, curl_decoding(codec),
        )
        for coding, codec in [("gzip", "zlib"), ("br", "brotli"), ("zstd", "zstd")]
    ),
    _command(
        "again", fetch(small_files(Size(2_000, quick=1_000)), whole_process, again=True),
        GYRE_SAVE, WGET2_SAVE("-N"),
    ),
    *(
        _command(
            f"large-{sink}", fetch(large_file(Size(128, quick=64)), whole_process),
            GYRE_SINKS[sink], peer, MILLISECONDS,
        )
        for sink, peer in [("tar", CURL_SAVE), ("warc", WGET_WARC)]
    ),
    *(_library(variant, site) for variant, site in SITES.items()),
    _library("serial", SERIAL, at_once=1),
    _library("hosts", SMALL, hosts=HOSTS),
    _library("gzip", text_files(PAGES, PAGE_SIZE, "gzip")),
]
