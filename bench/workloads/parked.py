"""Programs that park {count} tasks.

Each pauses for the driver before it starts the first and once all are parked. Then it wakes them,
and prints how many ended.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.driver import memory
from bench.driver.limits import require_memory
from bench.driver.model import Command, Failed, Run, Sample, Settings, Size, Workload
from bench.driver.process import Process


def _memory_at_pause(process: Process) -> int:
    process.read_line()
    size = memory.resident(process.pid) + memory.page_tables(process.pid)
    process.send_line()
    return size


def parked(tasks: Size, room_each: int) -> Workload:
    """Runs only if the machine has `room_each` bytes to spare for each task."""

    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        count = tasks.under(settings)
        require_memory(count * room_each)

        def run(command: Command) -> Sample:
            with Process(command.filled(count=count), settings.measured_core) as process:
                before = _memory_at_pause(process)
                after = _memory_at_pause(process)
                if (ended := process.read_line()) != str(count):
                    raise Failed(f"{ended} tasks of {count} ended")
                process.wait()
            return Sample((after - before) / count)

        yield run

    return workload
