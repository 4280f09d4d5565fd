"""Makes sure that the machine has room for a workload. Raises Missing if it has not."""

import resource

from bench.driver.memory import available_bytes
from bench.driver.model import Missing

SPARE_DESCRIPTORS = 64


def allow_connections(connections: int) -> None:
    count = connections + SPARE_DESCRIPTORS
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < count:
        raise Missing(f"needs {count} descriptors a process, and the hard limit is {hard}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def require_memory(size: int) -> None:
    if (available := available_bytes()) < size:
        raise Missing(f"needs {size / 1e9:.1f} GB of memory, and {available / 1e9:.1f} GB is free")
