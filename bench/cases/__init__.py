"""Every case: its work, its contenders and its target."""

from bench.cases import crawl, fetch, load, runtime, scan, server, static

AREAS = [runtime, fetch, server, static, load, scan, crawl]
CASES = [case for area in AREAS for case in area.CASES]
