"""Child processes: pinned, bounded in time, and always ended and reaped."""

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bench.driver.model import Command, Failed, Missing

TIME_LIMIT_S = 120
EXIT_UNSUPPORTED = 77
# Each build of OpenSSL reads a file of its own, which could make peers agree on different curves.
STOCK_TLS = {"OPENSSL_CONF": os.devnull}


@dataclass(frozen=True)
class Usage:
    cpu_ns: float
    wall_ns: float


@contextmanager
def _pinned(core: int | None) -> Iterator[None]:
    """Children inherit this, so no Python runs in them before exec to add to their CPU time."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, allowed if core is None else {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _readable(fd: int, seconds: float) -> bool:
    return bool(select.select([fd], [], [], seconds)[0])


class Process:
    """A running child. Leaving its `with` block kills it and its descendants."""

    def __init__(
        self, command: Command, core: int | None, output: int | IO[bytes] = subprocess.PIPE
    ) -> None:
        self._name = Path(command.argv[0]).name
        self._errors = tempfile.TemporaryFile()
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        with _pinned(core):
            self._started_at = time.monotonic_ns()
            self._child = subprocess.Popen(
                command.argv,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=self._errors,
                env={**inherited, **STOCK_TLS, **command.environment},
                start_new_session=True,
            )
        self.pid = self._child.pid
        self._exit_fd = os.pidfd_open(self.pid)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        # Until it is reaped, the child's id cannot name any group but its own.
        if self._child.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
        with self._child, self._errors:
            os.close(self._exit_fd)

    def wait(self, seconds: float = TIME_LIMIT_S) -> Usage:
        """Waits for a successful exit, and returns what the process and all its threads used."""
        if not _readable(self._exit_fd, seconds):
            raise Failed(f"{self._name} did not finish in {seconds} s")
        wall_ns = time.monotonic_ns() - self._started_at
        _, status, usage = os.wait4(self.pid, 0)
        code = self._child.returncode = os.waitstatus_to_exitcode(status)
        if code == 0:
            return Usage((usage.ru_utime + usage.ru_stime) * 1e9, wall_ns)
        self._errors.seek(0)
        errors = self._errors.read().decode(errors="replace").strip()[-1000:]
        if code == EXIT_UNSUPPORTED and self._name.startswith(("gyre_", "floor_")):
            raise Missing(errors)
        ending = f"exited with {code}" if code > 0 else f"died of {signal.strsignal(-code)}"
        raise Failed(f"{self._name} {ending}: {errors}")

    def check_running(self) -> None:
        if _readable(self._exit_fd, 0):
            self.wait()
            raise Failed(f"{self._name} exited early")

    def send_line(self) -> None:
        assert self._child.stdin
        try:
            self._child.stdin.write(b"\n")
        except BrokenPipeError:
            self.wait()
            raise Failed(f"{self._name} exited early") from None

    def read_line(self) -> str:
        assert self._child.stdout
        deadline = time.monotonic() + TIME_LIMIT_S
        line = b""
        while not line.endswith(b"\n"):
            if not _readable(self._child.stdout.fileno(), max(0, deadline - time.monotonic())):
                raise Failed(f"{self._name} did not answer in {TIME_LIMIT_S} s")
            if not (byte := self._child.stdout.read(1)):
                self.wait()
                raise Failed(f"{self._name} exited early")
            line += byte
        return line.decode(errors="replace").strip()


def output_of(command: Command, core: int | None = None, seconds: float = TIME_LIMIT_S) -> str:
    with tempfile.TemporaryFile() as output, Process(command, core, output) as process:
        process.wait(seconds)
        output.seek(0)
        return output.read().decode(errors="replace").strip()


def usage_of(command: Command, core: int) -> Usage:
    with Process(command, core, subprocess.DEVNULL) as process:
        return process.wait()


def exit_with(main: Callable[[], int]) -> None:
    """Exits with what `main` returns. A signal unwinds it, so that its children are ended too."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
