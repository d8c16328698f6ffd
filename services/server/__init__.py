"""Runs the services: the gateway, its middleware, the worker and the embedded Solr.

What is set here has to come before any library is loaded, in the command and in the worker.
"""

import gc
import os
import sys

# Our arrays are small, and a pool of BLAS threads would only fight the other processes for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Imports and requests leave almost no cycles, so looking for them every 700 allocations is time lost.
gc.set_threshold(20_000)
# Otherwise httpx loads its own command line, and with it click, rich and pygments.
sys.modules["httpx._main"] = None  # type: ignore[assignment]
