"""Runs the program under test."""
import contextlib
import fcntl
import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass

PATIENCE = 120  # seconds; it only keeps a hang from lasting for ever
SANITIZER_OPTIONS = "halt_on_error=1:exitcode=99"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.002)


def environment(**extra):
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith("GYRE_") and not name.lower().endswith("_proxy")}
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        kept[name] = kept.get(name, "") + ":" + SANITIZER_OPTIONS
    return {**kept, "TERM": "xterm", **extra}


@dataclass
class Outcome:
    out: bytes
    err: str

    @property
    def report(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def only(self):
        (line,) = self.report
        return line

    def field(self, name):
        """One field of the report, by URL."""
        return {line["url"]: line[name] for line in self.report}


def finish(process, status=0, input=None):
    out, err = process.communicate(input, timeout=PATIENCE)
    err = (err or b"").decode()
    assert process.returncode == status, err[-4000:]
    return Outcome(out, err)


def full_pipe():
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    return reader, writer


class Program:
    def __init__(self, path, folder):
        self.path, self.folder, self.started = os.path.abspath(path), folder, []

    def start(self, *args, under=(), env=None, **streams):
        """`under` is a command that runs its arguments."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, **streams}
        self.started.append(subprocess.Popen(
            [*under, self.path, *args], cwd=self.folder, env=environment(**env or {}),
            start_new_session=True, **streams))
        return self.started[-1]

    def run(self, *args, status=0, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return finish(self.start(*args, **options), status, input)

    def close(self):
        for process in self.started:
            with contextlib.suppress(BrokenPipeError), process:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)


class Fetch(Program):
    """`gyre fetch` or `gyre crawl` on one back end. It asks no name server but the one given."""

    def __init__(self, path, folder, backend, name_server, command="fetch"):
        super().__init__(path, folder)
        self.backend, self.name_server, self.command = backend, name_server, command

    def start(self, *args, **options):
        return super().start(self.command, "--backend", self.backend,
                             "--dns-servers", self.name_server, *args, **options)

    def __call__(self, *args, **options):
        """Runs with a report on standard output."""
        return self.run("--report", "-", *args, **options)
