"""Setting the process up for large, long-lived caches."""

import ctypes
import gc
import platform

_M_MMAP_THRESHOLD = -3


def tune_memory() -> None:
    # The caches are millions of objects with no cycles. By default Python would keep searching them for some.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    if platform.libc_ver()[0] == "glibc":
        # This is the default, but setting it stops it from rising. Pages of lists then go back to the system.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 128 << 10)
