"""Holds the page of figures to the benchmark's cases, and its charts to its tables."""
import sys
from dataclasses import replace
from xml.etree import ElementTree

from pages import ROOT

sys.path.append(str(ROOT))

from bench.cases import CASES  # noqa: E402
from bench.driver.contest import Contender, Contest  # noqa: E402
from bench.driver.model import Sample  # noqa: E402
from bench.driver.rows import rows_of  # noqa: E402
from bench.record.cells import cells_of, name_of  # noqa: E402
from bench.record.chart import charts_of  # noqa: E402
from bench.record.page import lines_of, with_figures  # noqa: E402

PAGE = (ROOT / "docs/performance.md").read_text(encoding="utf-8")


def test_the_page_has_figures_for_each_case_once_and_for_nothing_else():
    ours = {name_of(case, program) for case in CASES for program in case.ours}
    peers = {f"{case.full_name} {peer.name}" for case in CASES for peer in case.peers}
    lines = list(lines_of(PAGE))
    assert sorted(line.name for line in lines if line.name not in peers) == sorted(ours)
    assert [line.name for line in lines if not line.cells.get("Gyre", line.cells.get("CPU"))] == []


def test_the_charts_are_those_of_the_tables():
    drawn = {f"charts/{file.name}": file.read_text(encoding="utf-8")
             for file in ROOT.glob("docs/charts/*")}
    assert drawn == charts_of(PAGE)
    for chart in drawn.values():
        ElementTree.fromstring(chart)


def test_recording_a_case_rewrites_only_its_figures_and_marks_a_miss():
    case = next(case for case in CASES if case.name == "fetch")
    ours = Contender(case.ours[0], "epoll", samples=[Sample(10_000)])
    contest = Contest(
        case,
        ours=[ours, replace(ours, backend="uring", samples=[Sample(5_000)])],
        peers=[Contender(case.peers[0], samples=[Sample(25_000)])],
        floors=[Contender(case.floors[0], samples=[Sample(4_000)])],
    )
    page = with_figures(PAGE, cells_of(case, rows_of(contest)))
    [(old, new)] = [(a, b) for a, b in zip(PAGE.splitlines(), page.splitlines()) if a != b]
    assert new.split(" | ")[:2] == old.split(" | ")[:2]
    assert new.split(" | ", 2)[2] == (
        "10.0, 5.00 µs | curl 25.0 µs | *2.50*, 5.00 | 3 | 4.00 µs (2.50, 1.25) | |"
    )
