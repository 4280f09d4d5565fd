"""gyre crawl."""

from bench.driver.model import MICROSECONDS_PER_PAGE, MILLISECONDS, Case, Size, Target
from bench.programs import GYRE_CRAWL, WGET2_CRAWL, WGET_CRAWL
from bench.workloads.crawl import generated, manual

CASES = [
    Case(
        "crawl", manual("GYRE_PYTHON_SITE", "python3.11", unlinked=4), MILLISECONDS, Target(2),
        ours=[GYRE_CRAWL], peers=[WGET2_CRAWL, WGET_CRAWL], skipped_when_quick=["wget"],
    ),
    Case(
        "crawl-other", manual("GYRE_SAMPLE_SITE", "postgresql-doc-15", unlinked=0), MILLISECONDS,
        target=None, ours=[GYRE_CRAWL], peers=[WGET2_CRAWL],
    ),
    Case(
        "crawl-tiny", generated(Size(4, quick=4)), MICROSECONDS_PER_PAGE, target=None,
        ours=[GYRE_CRAWL], peers=[WGET2_CRAWL], rounds=Size(5, quick=3),
    ),
    *(
        Case(
            "crawl-scale", generated(digits), MICROSECONDS_PER_PAGE, target=None,
            ours=[GYRE_CRAWL], peers=[], variant=variant, rounds=Size(1, quick=1),
        )
        for variant, digits in [("small", Size(5, quick=4)), ("large", Size(6, quick=5))]
    ),
]
