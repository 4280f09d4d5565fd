"""The HTTP client and gyre fetch."""

from bench.driver.model import MICROSECONDS, MILLISECONDS, Case, Size, Target
from bench.programs import (
    AIOHTTP, ARIA2_SAVE, CURL_DISCARD, CURL_DISCARD_TLS, CURL_HANDSHAKES, CURL_SAVE, GO,
    GYRE_DISCARD, GYRE_DISCARD_TLS, GYRE_SAVE, GYRE_SINKS, WGET2_SAVE, floor, gyre, library,
)
from bench.workloads.fetch import fetch, own_report, whole_process
from bench.workloads.sites import large_file, small_files

LARGE_FILE = large_file(mebibytes=Size(1024, quick=128))

CASES = [
    Case(
        "fetch", fetch(small_files(Size(20_000, quick=10_000)), whole_process),
        MICROSECONDS, Target(3),
        ours=[GYRE_DISCARD],
        peers=[CURL_DISCARD],
        floors=[floor("fetch")("{list}")],
    ),
    Case(
        "fetch-h2", fetch(small_files(Size(20_000, quick=10_000)), whole_process, secure=True),
        MICROSECONDS, Target(2.5),
        ours=[GYRE_DISCARD_TLS],
        peers=[CURL_DISCARD_TLS],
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
    Case(
        "fetch-large", fetch(LARGE_FILE, whole_process, secure=True), MILLISECONDS, target=None,
        ours=[GYRE_DISCARD_TLS], peers=[CURL_DISCARD_TLS], variant="tls",
    ),
    Case(
        "fetch-one", fetch(small_files(Size(1, quick=1)), whole_process), MILLISECONDS, target=None,
        ours=[GYRE_DISCARD], peers=[CURL_DISCARD], variant="plain",
    ),
    Case(
        "fetch-one", fetch(small_files(Size(1, quick=1)), whole_process, secure=True),
        MILLISECONDS, target=None,
        ours=[GYRE_DISCARD_TLS], peers=[CURL_DISCARD_TLS], variant="tls",
    ),
    Case(
        "fetch-handshake",
        fetch(small_files(Size(2_000, quick=500), "once"), whole_process, secure=True),
        MICROSECONDS, target=None,
        ours=[GYRE_DISCARD_TLS("--http1.1")], peers=[CURL_HANDSHAKES],
    ),
    *(
        Case(
            "fetch-sink", fetch(small_files(Size(20_000, quick=2_000)), whole_process),
            MICROSECONDS, target=None,
            ours=[program], peers=[CURL_SAVE], variant=sink, rounds=Size(5, quick=5),
        )
        for sink, program in GYRE_SINKS.items()
    ),
]
