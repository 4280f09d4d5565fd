"""The fetch work on aiohttp. Usage: aiohttp_client.py LIST"""

import asyncio
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import aiohttp

CONCURRENCY = 64
BODY_SIZE = 1024


async def fetch_until_done(
    session: aiohttp.ClientSession, urls: Iterator[str], latencies: list[int]
) -> None:
    for url in urls:
        started_at = time.monotonic_ns()
        async with session.get(url) as response:
            body = await response.read()
        if response.status != 200 or len(body) != BODY_SIZE:
            raise ValueError(f"{url}: status {response.status} with {len(body)} bytes")
        latencies.append(time.monotonic_ns() - started_at)


async def fetch_all(urls: Iterator[str]) -> dict[str, int]:
    latencies: list[int] = []
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=CONCURRENCY), cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        cpu, wall = time.process_time_ns(), time.monotonic_ns()
        await asyncio.gather(
            *(fetch_until_done(session, urls, latencies) for _ in range(CONCURRENCY))
        )
        return {
            "operations": len(latencies),
            "cpu_ns": time.process_time_ns() - cpu,
            "wall_ns": time.monotonic_ns() - wall,
            "p99_ns": sorted(latencies)[len(latencies) * 99 // 100],
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(fetch_all(iter(Path(sys.argv[1]).read_text().split())))))
