"""Installs what the sandbox runs. To save a new machine time, `make test` does so beside the unit tests."""

import asyncio

from multidispatch.sandbox.programs import install_kubernetes, install_kueue


async def main():
    await install_kubernetes()
    await install_kueue()


asyncio.run(main())
