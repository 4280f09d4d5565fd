"""The crawler's own tests of links, scope and robots.txt, with Redis in place of SQLite."""
# flake8: noqa: F401, F403, F811
import pytest

from jobs import has_redis, job, redis
from test_crawl_links import *
from test_crawl_robots import *
from test_crawl_scope import *

# These are slow, and ask nothing of a frontier that the others do not.
del test_a_trap_ends, test_a_page_of_very_many_links  # noqa: F821
del test_many_pages_may_join_the_scope_late  # noqa: F821


@pytest.fixture
def crawl(job):
    """Each call is a job of its own, as each on SQLite is a crawl of its own."""
    def run(*args, **options):
        if "--convert-links" in args and options.get("status") != 2:
            pytest.skip("a shared frontier refuses --convert-links")
        job.name += "x"
        return job.crawl(*args, **options)
    return run
