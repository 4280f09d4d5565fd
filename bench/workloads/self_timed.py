"""Programs that do {count} operations, and time and check themselves."""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.driver.model import Run, Sample, Settings, Size, Workload
from bench.driver.process import output_of


def self_timed(operations: Size) -> Workload:
    @contextmanager
    def workload(settings: Settings) -> Iterator[Run]:
        count = operations.under(settings)
        yield lambda command: Sample.from_report(
            output_of(command.filled(count=count), settings.measured_core), count
        )

    return workload
