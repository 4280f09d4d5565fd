"""A place on tmpfs for downloads, and the check of what landed there."""

import gzip
import io
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from bench.driver.model import Failed, Missing

TMPFS = "/dev/shm"
PAGE_SIZE = 4096
CHUNK_SIZE = 1 << 18


def require_tmpfs(size: int) -> None:
    mounts = [line.split()[1:3] for line in Path("/proc/mounts").read_text().splitlines()]
    if [os.path.realpath(TMPFS), "tmpfs"] not in mounts:
        raise Missing(f"{TMPFS} is not a tmpfs")
    if shutil.disk_usage(TMPFS).free < size:
        raise Missing(f"{TMPFS} has no room for {size >> 20} MiB")


def _same_contents(left: Path, right: Path) -> bool:
    with left.open("rb", buffering=0) as one, right.open("rb", buffering=0) as other:
        while chunk := one.read(CHUNK_SIZE):
            if chunk != other.read(len(chunk)):
                return False
        return not other.read(1)


def _unpack_warc(archive: Path) -> None:
    with io.BytesIO(archive.read_bytes()) as raw:
        data = gzip.open(raw).read() if archive.suffix == ".gz" else raw.read()
    with io.BytesIO(data) as stream:
        while head := b"".join(takewhile(lambda line: line != b"\r\n", stream)):
            size = re.search(rb"Content-Length: (\d+)", head)
            name = re.search(rb"WARC-Target-URI: .*/([^\s>]+)", head)
            block = stream.read(int(size[1]) + 4 if size else 0)[:-4]
            if name and b"WARC-Type: response" in head:
                archive.with_name(name[1].decode()).write_bytes(block.partition(b"\r\n\r\n")[2])


def _unpack_archives(directory: Path) -> None:
    for archive in list(directory.glob("archive.*")):
        if archive.suffix == ".tar":
            with tarfile.open(archive) as members:
                members.extractall(directory)
        else:
            _unpack_warc(archive)
        archive.unlink()


def _check(directory: Path, originals: Mapping[str, Path]) -> None:
    _unpack_archives(directory)
    saved = [p for p in directory.rglob("*") if ".gyre" not in p.parts and p.is_file()]
    if sorted(path.name for path in saved) != sorted(originals):
        raise Failed(f"the {len(saved)} saved files are not the {len(originals)} asked for")
    for path in saved:
        if not _same_contents(path, originals[path.name]):
            raise Failed(f"{path.name} was saved with the wrong contents")


@contextmanager
def expecting_files(originals: Mapping[str, Path]) -> Iterator[Path]:
    """Gives an empty folder. The block must save these names in it, at any depth, or in
    a tar or WARC named archive.*."""
    require_tmpfs(sum(original.stat().st_size + PAGE_SIZE for original in originals.values()))
    with tempfile.TemporaryDirectory(prefix="gyre-bench-", dir=TMPFS) as directory:
        yield Path(directory)
        _check(Path(directory), originals)
