from collections.abc import Sequence
from pathlib import Path

from bench.driver.model import Case
from bench.driver.rows import Row
from bench.record.cells import cells_of
from bench.record.chart import charts_of
from bench.record.page import with_figures

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"


def record(case: Case, rows: Sequence[Row]) -> None:
    page = with_figures(PAGE.read_text(encoding="utf-8"), cells_of(case, rows))
    PAGE.write_text(page, encoding="utf-8")
    for path, chart in charts_of(page).items():
        (PAGE.parent / path).write_text(chart, encoding="utf-8")
