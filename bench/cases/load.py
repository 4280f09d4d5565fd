"""gyre load, and servers under many connections."""

from bench.driver.model import Case

CASES: list[Case] = []
