"""Keeps glibc from holding on to memory that Python has freed. Other C libraries are left as they are."""

import ctypes
import threading
import time

_M_ARENA_MAX = -8
_TRIM_SECONDS = 5


def keep_small() -> None:
    """Call this before any other thread starts."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "malloc_trim"):
        return
    # By default each thread gets a heap of its own.
    libc.mallopt(_M_ARENA_MAX, 2)

    def trim() -> None:
        while True:
            time.sleep(_TRIM_SECONDS)
            libc.malloc_trim(0)

    threading.Thread(target=trim, name="trim", daemon=True).start()
