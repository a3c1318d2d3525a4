"""Asking a controller whether it is ready."""

from functools import partial
from http import HTTPStatus

import aiohttp

from multidispatch.sandbox.processes import Process


async def wait_until_ready(process: Process, health_address: str) -> None:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as session:
        await process.wait_until("become ready", partial(_answers, session, health_address))


async def _answers(session: aiohttp.ClientSession, address: str) -> bool:
    try:
        async with session.get(f"http://{address}/readyz") as response:
            return response.status == HTTPStatus.OK
    except (aiohttp.ClientError, TimeoutError):
        return False
