"""The HTML scanner."""

from bench.driver.model import Case

CASES: list[Case] = []
