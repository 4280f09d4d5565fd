"""Runs a case's contenders in alternation, and compares them pair by pair."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import median

from bench.driver.locate import in_build
from bench.driver.model import Case, Command, Failed, Missing, Program, Sample, Settings, Skipped
from bench.driver.process import output_of
from bench.driver.ticks import Ticks


def _median_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


@dataclass
class Contender:
    """Has one sample from every round, or else a problem."""

    program: Program
    backend: str | None = None
    command: Command | None = None
    samples: list[Sample] = field(default_factory=list)
    ticks: Ticks = field(default_factory=Ticks)  # of the measured core, during its runs
    problem: Missing | Failed | None = None

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (Missing, Failed) as problem:
            self.problem, self.samples = problem, []

    def typical(self) -> Sample:
        return Sample(
            median(s.cost for s in self.samples),
            _median_of_known(s.wall_ns for s in self.samples),
            _median_of_known(s.p99_ns for s in self.samples),
            _median_of_known(s.peak_bytes for s in self.samples),
            self.samples[0].at_once,
        )

    def ratios_to(self, other: "Contender") -> list[float]:
        return [mine.cost / its.cost for mine, its in zip(self.samples, other.samples)]


@dataclass(frozen=True)
class Contest:
    case: Case
    ours: Sequence[Contender]
    peers: Sequence[Contender]
    floors: Sequence[Contender]

    @property
    def everyone(self) -> list[Contender]:
        return [*self.floors, *self.ours, *self.peers]


def cheapest(contenders: Sequence[Contender]) -> Contender | None:
    measured = [contender for contender in contenders if contender.samples]
    if not measured:
        return None
    return min(measured, key=lambda contender: median(contender.ratios_to(measured[0])))


@cache
def _gyre_on(backend: str, build: Path) -> Command:
    """The version and environment for Gyre's programs. Raises Missing if the back end is."""
    environment = {"GYRE_BACKEND": backend}
    probe = in_build("bench/gyre_probe")(build)
    return Command([], output_of(Command(probe.argv, environment=environment)), environment)


def _prepare(contender: Contender, build: Path) -> None:
    with contender.noting_problems():
        command = contender.program.locate(build)
        if contender.backend:
            gyre = _gyre_on(contender.backend, build)
            command = Command(command.argv, gyre.version, gyre.environment)
        contender.command = command.with_arguments(*contender.program.arguments)


def _alternate(case: Case, settings: Settings, order: list[Contender]) -> None:
    """A round runs each contender once. Reversing the order each time cancels steady drift."""
    with case.workload(settings) as run:
        for _ in range(case.rounds.under(settings)):
            for contender in order:
                if contender.command and not contender.problem:
                    before = Ticks.of_core(settings.measured_core)
                    with contender.noting_problems():
                        contender.samples.append(run(contender.command))
                    contender.ticks.add_span(before, Ticks.of_core(settings.measured_core))
            order = order[::-1]


def hold(
    case: Case, settings: Settings, backends: Sequence[str], peers: Collection[str] | None
) -> Contest:
    """`peers` names the peers to run, in lower case; None means all."""
    contest = Contest(
        case,
        ours=[Contender(program, backend) for program in case.ours for backend in backends],
        peers=[Contender(p) for p in case.peers if peers is None or p.name.lower() in peers],
        floors=[Contender(program) for program in case.floors],
    )
    for contender in contest.everyone:
        if settings.quick and peers is None and contender.program.name in case.skipped_when_quick:
            contender.problem = Skipped("--quick runs it only if --peers names it")
        else:
            _prepare(contender, settings.build)
    try:
        _alternate(case, settings, contest.everyone)
    except (Missing, Failed) as problem:
        for contender in contest.everyone:
            contender.problem, contender.samples = contender.problem or problem, []
    return contest
