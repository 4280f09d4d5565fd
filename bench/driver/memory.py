"""The memory of running processes, in bytes, as /proc gives it."""

import re
from pathlib import Path

from bench.driver.model import Failed


def _read(path: str) -> str:
    try:
        return Path("/proc", path).read_text()
    except OSError as error:
        raise Failed(f"cannot read /proc/{path}: {error.strerror}") from None


def _total(path: str, *names: str) -> int:
    sizes = dict(re.findall(r"^(\w+):\s+(\d+) kB$", _read(path), re.MULTILINE))
    if not sizes.keys() >= set(names):
        raise Failed(f"/proc/{path} lacks {' or '.join(names)}")
    return sum(int(sizes[name]) for name in names) * 1024


def available_bytes() -> int:
    return _total("meminfo", "MemAvailable")


def resident(pid: int) -> int:
    """Counted page by page, as the running total in `status` is approximate."""
    return _total(f"{pid}/smaps_rollup", "Rss")


def peak_resident(pid: int) -> int:
    return _total(f"{pid}/status", "VmHWM")


def page_tables(pid: int) -> int:
    return _total(f"{pid}/status", "VmPTE")


def added_by_children(pid: int) -> int:
    """Their page tables, and the pages that they do not share."""
    return sum(
        _total(f"{child}/smaps_rollup", "Private_Clean", "Private_Dirty") + page_tables(int(child))
        for child in _read(f"{pid}/task/{pid}/children").split()
    )
