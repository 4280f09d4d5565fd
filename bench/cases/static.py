"""gyre serve."""

from bench.driver.model import Case

CASES: list[Case] = []
