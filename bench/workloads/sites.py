"""The content that nginx serves."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from random import Random

from bench.driver.locate import on_path
from bench.driver.model import Settings, Size

SMALL_FILE_SIZE = 1024
DISTINCT_SMALL_FILES = 100  # as nginx.conf maps them
MEBIBYTE = 1 << 20
COMPRESSORS = {"gzip": ["gzip", "-6"], "br": ["brotli", "-q", "5"], "zstd": ["zstd", "-3"]}

# Fills nginx's root, and returns each path to fetch with the file that it serves. A
# compressed file has its original beside it, with no suffix.
Site = Callable[[Path, Settings], dict[str, Path]]


def small_files(urls: Size, folder: str = "small", size: int = SMALL_FILE_SIZE) -> Site:
    """nginx closes the connection after each file in the folder "once", uses sendfile in "bulky",
    and sends chunks of 4 KiB in "chunked"."""

    def publish(root: Path, settings: Settings) -> dict[str, Path]:
        files = [root / f"{number:02}" for number in range(DISTINCT_SMALL_FILES)]
        files = files[:urls.under(settings)]
        for file in files:
            file.write_bytes(Random(file.name).randbytes(size))
        numbers = range(urls.under(settings))
        return {f"/{folder}/{n:06}.bin": files[n % len(files)] for n in numbers}

    return publish


def _markup(seed: str, size: int) -> bytes:
    """Text that shrinks to about a quarter, as web pages do."""
    random = Random(seed)
    words = ["".join(random.choices("etaoinshrdlucmfwyp", k=random.randint(2, 9)))
             for _ in range(2000)]
    words[:6] = ['<a class="reference" href="', '">', "</a>", "<p>", "</p>\n", "<span>"]
    chosen = random.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=size // 3)
    return " ".join(chosen).encode()[:size]


def text_files(urls: Size, size: int, coding: str = "") -> Site:
    def publish(root: Path, settings: Settings) -> dict[str, Path]:
        files = small_files(urls, coding or "small", 0)(root, settings)
        for file in set(files.values()):
            file.write_bytes(text := _markup(file.name, size))
            if coding:
                program, *options = COMPRESSORS[coding]
                with file.with_suffix(f".{coding}").open("wb") as coded:
                    subprocess.run([on_path(program), *options], input=text, stdout=coded,
                                   check=True)
        return {path: file.with_suffix(coding and f".{coding}") for path, file in files.items()}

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
