"""The terms in which cases are written."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path


class Missing(Exception):
    """This machine lacks something. It is reported, and is no failure."""


class Skipped(Missing):
    """Left out on purpose."""


class Failed(Exception):
    """A program did not build, did not finish or gave a wrong result."""


@dataclass(frozen=True)
class Settings:
    build: Path
    quick: bool
    measured_core: int
    other_core: int


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    version: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)

    def with_arguments(self, *arguments: object) -> "Command":
        return Command([*self.argv, *map(str, arguments)], self.version, self.environment)

    def filled(self, **values: object) -> "Command":
        """Replaces each argument that is a name in braces, such as {list}."""
        slots = {f"{{{name}}}": str(value) for name, value in values.items()}
        return Command([slots.get(a, a) for a in self.argv], self.version, self.environment)


# Given the build directory, finds or builds a program. Raises Missing or Failed.
Locator = Callable[[Path], Command]


@dataclass(frozen=True)
class Program:
    name: str
    locate: Locator
    arguments: Sequence[str] = ()

    def __call__(self, arguments: str) -> "Program":
        """The same program with more arguments, separated by spaces."""
        return Program(self.name, self.locate, (*self.arguments, *arguments.split()))


@dataclass(frozen=True)
class Sample:
    """One run, per operation. The cost is what is compared, and lower is better."""

    cost: float
    wall_ns: float | None = None
    p99_ns: float | None = None
    peak_bytes: float | None = None
    at_once: int | None = None  # the most operations that the program lets overlap

    @staticmethod
    def from_report(line: str, operations: int) -> "Sample":
        """Reads the line that common/meter.h prints, which must count `operations`."""
        try:
            report = json.loads(line)
            done, cpu_ns, wall_ns = report["operations"], report["cpu_ns"], report["wall_ns"]
        except (ValueError, KeyError, TypeError):
            raise Failed(f"not a report: {line!r}") from None
        if done != operations:
            raise Failed(f"did {done} operations of {operations}")
        return Sample(cpu_ns / done, wall_ns / done, report.get("p99_ns"))


Run = Callable[[Command], Sample]
Workload = Callable[[Settings], AbstractContextManager[Run]]


@dataclass(frozen=True)
class Size:
    full: int
    quick: int

    def under(self, settings: Settings) -> int:
        return self.quick if settings.quick else self.full


class Measure(Enum):
    """What a cost is. Each has a table of its own."""

    CPU_PER_OPERATION = auto()
    MEMORY_PER_TASK = auto()
    CPU_PER_RUN = auto()
    CPU_PER_PAGE = auto()


@dataclass(frozen=True)
class Unit:
    name: str
    cost: float  # of one unit, as a Sample counts it
    measure: Measure = Measure.CPU_PER_OPERATION


NANOSECONDS = Unit("ns", 1)
MICROSECONDS = Unit("us", 1e3)
MILLISECONDS = Unit("ms", 1e6)
BYTES_PER_TASK = Unit("B", 1, Measure.MEMORY_PER_TASK)
MILLISECONDS_PER_RUN = Unit("ms", 1e6, Measure.CPU_PER_RUN)
MICROSECONDS_PER_PAGE = Unit("us", 1e3, Measure.CPU_PER_PAGE)


@dataclass(frozen=True)
class Target:
    """Every bound that is given must hold. The absolute ones are in the case's unit."""

    ratio: float | None = None
    over_floor: float | None = None
    max_cost: float | None = None
    max_wall: float | None = None


@dataclass(frozen=True)
class Case:
    """One comparison. Cases that share a name differ in their variant, and run together.

    Each of `ours` gets a row on each back end. List the likely best peer first, as it runs next to
    Gyre. Of several floors, the lowest counts.
    """

    name: str
    workload: Workload
    unit: Unit
    target: Target | None
    ours: Sequence[Program]
    peers: Sequence[Program]
    floors: Sequence[Program] = ()
    variant: str = ""
    skipped_when_quick: Sequence[str] = ()  # peers for which --quick has no time
    rounds: Size = Size(9, quick=5)

    @property
    def full_name(self) -> str:
        return f"{self.name}/{self.variant}" if self.variant else self.name
