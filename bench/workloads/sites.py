"""The content that nginx serves."""

import os
from collections.abc import Callable
from pathlib import Path
from random import Random

from bench.driver.model import Settings, Size

SMALL_FILE_SIZE = 1024
DISTINCT_SMALL_FILES = 100  # as nginx.conf maps them
MEBIBYTE = 1 << 20

# Fills nginx's root, and returns each path to fetch with the file that it serves.
Site = Callable[[Path, Settings], dict[str, Path]]


def small_files(urls: Size, folder: str = "small") -> Site:
    """In the folder "once", nginx closes the connection after each."""

    def publish(root: Path, settings: Settings) -> dict[str, Path]:
        files = [root / f"{number:02}" for number in range(DISTINCT_SMALL_FILES)]
        for file in files:
            file.write_bytes(Random(file.name).randbytes(SMALL_FILE_SIZE))
        numbers = range(urls.under(settings))
        return {f"/{folder}/{n:06}.bin": files[n % len(files)] for n in numbers}

    return publish


def large_file(mebibytes: Size) -> Site:
    def publish(root: Path, settings: Settings) -> dict[str, Path]:
        path, block = root / "large.bin", Random(0).randbytes(MEBIBYTE)
        with path.open("wb") as file:
            for turn in range(mebibytes.under(settings)):
                file.write(block[turn:] + block[:turn])  # no two blocks alike
            file.flush()
            os.fsync(file.fileno())  # or the write-back would run during the measurements
        return {"/large.bin": path}

    return publish
