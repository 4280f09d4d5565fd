"""The work of common/ladder_work.h on aiohttp. Usage: aiohttp_ladder.py PORT PAGES"""

import asyncio
import json
import sys
import time

import aiohttp

BODY_SIZE = 1024
DIGITS = 8


async def fetch(session: aiohttp.ClientSession, port: int, number: int) -> None:
    async with session.get(f"http://127.0.0.1:{port}/{number}") as response:
        body = await response.read()
    if response.status != 200 or body != b"%0*d" % (DIGITS, number) * (BODY_SIZE // DIGITS):
        raise ValueError(f"page {number} is not the one that was asked for")


async def fetch_all(port: int, pages: int) -> dict[str, int]:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as session:
        print(pages, flush=True)
        cpu, wall = time.process_time_ns(), time.monotonic_ns()
        fetched = await asyncio.gather(*(fetch(session, port, number) for number in range(pages)))
        return {
            "operations": len(fetched),
            "cpu_ns": time.process_time_ns() - cpu,
            "wall_ns": time.monotonic_ns() - wall,
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(fetch_all(int(sys.argv[1]), int(sys.argv[2])))))
    input("paused\n")
