"""The link finder, on real sites. An operation is 1,000 bytes, so 1,000 ns is 1 GB/s."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.driver.locate import in_build
from bench.driver.model import (
    NANOSECONDS, Case, Missing, Program, Run, Sample, Settings, Size, Target, Workload,
)
from bench.driver.process import output_of
from bench.driver.toolchains import c_peer

# Enough for these generated sites, and independent of both contenders.
HTTPS_LINK = re.compile(rb'<(?:a|link)\s[^>]*\bhref="https:')


def pages_of(variable: str, manual: str, passes: Size) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        folder = Path(os.environ.get(variable) or f"/usr/share/doc/{manual}", "html").resolve()
        pages = [page.read_bytes() for page in folder.rglob("*.html") if not page.is_symlink()]
        if not pages:
            raise Missing(f"no pages in {folder}; {variable} may name another copy")
        links = sum(len(HTTPS_LINK.findall(page)) for page in pages)
        count = passes.under(settings)
        yield lambda command: Sample.from_report(
            output_of(command.with_arguments(folder, count, links), settings.measured_core),
            sum(map(len, pages)) * count // 1000,
        )

    return workload


CASES = [
    Case(
        "scan", pages_of(variable, manual, passes), NANOSECONDS, Target(max_cost=666),
        ours=[Program("Gyre", in_build("bench/scan/gyre_scan"))],
        peers=[Program("libwget", c_peer("libwget_scan", "libwget"))],
        variant=variant,
        rounds=Size(9, quick=3),
    )
    for variant, variable, manual, passes in [
        ("python", "GYRE_PYTHON_SITE", "python3.11", Size(2, quick=1)),
        ("postgresql", "GYRE_SAMPLE_SITE", "postgresql-doc-15", Size(6, quick=2)),
    ]
]
