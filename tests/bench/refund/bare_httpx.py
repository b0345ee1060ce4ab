"""Only the HTTP of the conversations: `python bare_httpx.py URL REQUESTS.json TRIALS JOBS`."""

import asyncio
import json
import sys
from pathlib import Path

import httpx


async def work(url, requests, trials):
    # A client each and no TLS context, which is httpx's asynchronous client at its cheapest.
    async with httpx.AsyncClient(verify=False, headers={"Authorization": "Bearer dummy"}) as client:
        for _ in trials:
            for request in requests:
                response = await client.post(url, json=request)
                response.raise_for_status().json()


async def main(url, file, trials, jobs):
    requests, queue = json.loads(Path(file).read_text()), iter(range(int(trials)))
    await asyncio.gather(*(work(url, requests, queue) for _ in range(int(jobs))))


asyncio.run(main(*sys.argv[1:]))
