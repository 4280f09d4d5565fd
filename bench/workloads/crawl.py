"""Crawlers against nginx, in a network namespace, as real sites link to the internet.

A command gets the {seed}, and saves into {directory}, which is on tmpfs.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.driver.locate import on_path
from bench.driver.model import Command, Failed, Missing, Run, Sample, Settings, Size, Workload
from bench.driver.process import Process, usage_of
from bench.workloads.nginx import wait_until
from bench.workloads.saved import TMPFS, require_tmpfs

ORIGIN = "http://127.0.0.1"
PAGE_SIZE = 4096
PER_HOST = 8
MEMORY_LIMIT = 200_000_000


@contextmanager
def _isolated_nginx(core: int) -> Iterator[tuple[Path, list[str]]]:
    """Gives the folder that it serves, and a command that runs its arguments beside it."""
    unshare = [on_path("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        raise Missing("a network namespace")
    with tempfile.TemporaryDirectory(prefix="gyre-bench-") as name:
        prefix = Path(name)
        (prefix / "www").mkdir()
        shutil.copy(Path(__file__).with_name("crawl.conf"), prefix / "nginx.conf")
        script = f'{on_path("ip")} link set lo up && exec "$@"'
        argv = [*unshare, "sh", "-c", script, "sh", on_path("nginx"), "-p", name,
                "-c", "nginx.conf", "-e", "stderr"]
        with Process(Command(argv), core) as nginx:
            if not wait_until((prefix / "nginx.pid").exists):
                nginx.check_running()
                raise Failed("nginx did not start")
            yield prefix / "www", [on_path("nsenter"), "--user", "--net", "--preserve-credentials",
                                   "--target", str(nginx.pid)]


def _within(enter: list[str], command: Command, seed: str, directory: str) -> Command:
    command = command.filled(seed=ORIGIN + seed, directory=directory)
    return Command([*enter, *command.argv], command.version, command.environment)


def _pages_in(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.html")}


def manual(variable: str, name: str, unlinked: int) -> Workload:
    """Debian's manual of that name, all but `unlinked` of whose pages must be saved."""

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        source = Path(os.environ.get(variable, f"/usr/share/doc/{name}"), "html")
        if not (source / "index.html").exists():
            raise Missing(f"the manual of {name}")
        pages = _pages_in(source)
        require_tmpfs(2 * sum(map(len, pages.values())))
        with _isolated_nginx(settings.other_core) as (root, enter):
            (root / "manual").symlink_to(source)

            def run(command: Command) -> Sample:
                with tempfile.TemporaryDirectory(prefix="gyre-bench-", dir=TMPFS) as directory:
                    usage = usage_of(_within(enter, command, "/manual/index.html", directory),
                                     settings.measured_core)
                    saved = _pages_in(Path(directory, "127.0.0.1/manual"))
                right = sum(saved.get(path) == text for path, text in pages.items())
                if right < len(pages) - unlinked:
                    raise Failed(f"saved {right} of {len(pages)} pages")
                return Sample(usage.cpu_ns, usage.wall_ns)

            yield run

    return workload


def generated(digits: Size) -> Workload:
    """A site whose pages are the numbers of that many digits at most."""

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        pages = 10 ** digits.under(settings) - 1
        require_tmpfs(2 * pages * PAGE_SIZE)
        with _isolated_nginx(settings.other_core) as (root, enter):

            def run(command: Command) -> Sample:
                timed = [*enter, on_path("time"), "-f", "%M", "-o", str(root / "peak")]
                seed = f"/tree{digits.under(settings)}/.html"
                with tempfile.TemporaryDirectory(prefix="gyre-bench-", dir=TMPFS) as directory:
                    usage = usage_of(_within(timed, command, seed, directory),
                                     settings.measured_core)
                    saved = sum(len(names) for _, _, names in os.walk(f"{directory}/127.0.0.1"))
                if saved != pages + 1:
                    raise Failed(f"saved {saved} of {pages + 1} pages")
                peak = int((root / "peak").read_text()) * 1024
                if peak > MEMORY_LIMIT:
                    raise Failed(f"took {peak // 10**6} MB")
                return Sample(usage.cpu_ns / saved, usage.wall_ns / saved, at_once=PER_HOST,
                              peak_bytes=peak)

            yield run

    return workload
