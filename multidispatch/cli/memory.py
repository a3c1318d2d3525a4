"""Setting the process up for large, long-lived caches."""

import asyncio
import ctypes
import gc
import platform

TRIM_INTERVAL = 30.0
_M_MMAP_THRESHOLD = -3


def tune_memory() -> None:
    # The caches are millions of objects with no cycles. By default Python would keep searching them for some.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    if glibc := _glibc():
        # This is the default, but setting it stops it from rising. Pages of lists then go back to the system.
        glibc.mallopt(_M_MMAP_THRESHOLD, 128 << 10)


async def return_free_memory() -> None:
    """On its own, glibc keeps whatever a burst has freed below the top of the heap."""
    if glibc := _glibc():
        while True:
            await asyncio.sleep(TRIM_INTERVAL)
            glibc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
