"""The HTTP server library."""

from bench.driver.model import Case

CASES: list[Case] = []
