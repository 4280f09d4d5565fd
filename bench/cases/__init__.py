"""Every case: its work, its contenders and its target."""

from bench.cases import fetch, load, runtime, scan, server, static

CASES = [case for area in [runtime, fetch, server, static, load, scan] for case in area.CASES]
