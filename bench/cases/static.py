"""gyre serve."""

from collections.abc import Mapping

from bench.driver.locate import in_build, installed
from bench.driver.model import MICROSECONDS, Case, Program, Size, Target, Workload
from bench.workloads.static import nginx, secure_file, site_of, static_files

GYRE = Program("Gyre", in_build("gyre"))("serve {root} --listen {address}")
GYRE_TLS = GYRE("--cert {certificate} --key {key}")
H2O = Program("h2o", installed("h2o"))("-c {h2o.conf}")
NGINX = Program("nginx", nginx)("-p {prefix} -c {nginx.conf}")
NGINX_SENDFILE = Program("nginx+sendfile", nginx)("-p {prefix} -c {sendfile.conf}")


def _case(variant: str, sizes: Mapping[str, int], requests: Size, target: Target | None) -> Case:
    return Case(
        "static", static_files(sizes, requests), MICROSECONDS, target,
        ours=[GYRE], peers=[H2O, NGINX_SENDFILE, NGINX], variant=variant,
    )


def _untuned(variant: str, workload: Workload, ours: Program, nginx_as: Program) -> Case:
    return Case(
        "static-more", workload, MICROSECONDS, target=None,
        ours=[ours], peers=[H2O, nginx_as], variant=variant, rounds=Size(5, quick=3),
    )


CASES = [
    _case("1k", {"file.bin": 1024}, Size(50_000, quick=10_000), Target(1.3)),
    _case("100k", {"file.bin": 100 * 1024}, Size(10_000, quick=2_000), Target(1)),
    # No file is asked for twice in a turn here, so no check of the disk is shared.
    _case("site", site_of(1000), Size(20_000, quick=5_000), target=None),
    _untuned(
        "10m", static_files({"file.bin": 10**7}, Size(80, quick=40), connections=8),
        GYRE, NGINX_SENDFILE,
    ),
    # Each is asked for about once, so no cache helps.
    _untuned("many", static_files(site_of(12_000, 13), Size(12_000, quick=12_000)), GYRE, NGINX),
    _untuned("tls-1k", secure_file(1024, Size(15_000, quick=8_000)), GYRE_TLS, NGINX),
    _untuned("tls-100k", secure_file(100_000, Size(3_000, quick=1_500)), GYRE_TLS, NGINX),
    _untuned(
        "handshake", secure_file(1024, Size(300, quick=200), "-H connection:close"),
        GYRE_TLS, NGINX,
    ),
]
