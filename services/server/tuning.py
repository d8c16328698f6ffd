"""How the interpreter and the C library are set up in the server's processes."""

import ctypes
import gc
import sys
import threading
import time

_M_ARENA_MAX = -8
_TRIM_SECONDS = 5


def tune() -> None:
    """Call this before any other thread starts."""
    # Each system call, and each row from SQLite, gives up the GIL. While another thread computes, a request or the
    # holder of a write lock would by default wait 5 ms to get it back.
    sys.setswitchinterval(0.0002)
    # A batch creates far more objects than the default threshold of 700, so they would soon be promoted to the oldest
    # generation.
    gc.set_threshold(20_000)
    _return_freed_memory()


def _return_freed_memory() -> None:
    """glibc keeps freed memory unless it is told to return it. Other C libraries are left as they are."""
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
