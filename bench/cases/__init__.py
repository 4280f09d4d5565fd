"""Every case: its work, its contenders and its target."""

from bench.cases import crawl, fetch, fetch_more, load, runtime, scan, server, static

AREAS = [runtime, fetch, fetch_more, server, static, load, scan, crawl]
CASES = [case for area in AREAS for case in area.CASES]
