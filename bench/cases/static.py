"""gyre serve."""

from collections.abc import Mapping

from bench.driver.locate import in_build, installed
from bench.driver.model import MICROSECONDS, Case, Program, Size, Target
from bench.workloads.static import nginx, site_of, static_files

GYRE = Program("Gyre", in_build("gyre"))("serve {root} --listen {address}")
H2O = Program("h2o", installed("h2o"))("-c {h2o.conf}")
NGINX = Program("nginx", nginx)("-p {prefix} -c {nginx.conf}")
NGINX_SENDFILE = Program("nginx+sendfile", nginx)("-p {prefix} -c {sendfile.conf}")


def _case(variant: str, sizes: Mapping[str, int], requests: Size, target: Target | None) -> Case:
    return Case(
        "static", static_files(sizes, requests), MICROSECONDS, target,
        ours=[GYRE], peers=[H2O, NGINX_SENDFILE, NGINX], variant=variant,
    )


CASES = [
    _case("1k", {"file.bin": 1024}, Size(50_000, quick=10_000), Target(1.3)),
    _case("100k", {"file.bin": 100 * 1024}, Size(10_000, quick=2_000), Target(1)),
    # No file is asked for twice in a turn here, so no check of the disk is shared.
    _case("site", site_of(1000), Size(20_000, quick=5_000), target=None),
]
