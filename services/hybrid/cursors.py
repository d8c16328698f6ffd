"""A cursor names the stories that were already served, so any replica can carry on however the ranking has moved."""

import base64

import numpy as np
from numpy.typing import NDArray

from services.common.errors import InvalidError

Served = NDArray[np.uint32]

# Keeps a cursor inside the 8 KB that proxies allow an address.
MAX_DEPTH = 1000
MAX_LENGTH = 6 * MAX_DEPTH


def encode(served: Served) -> str | None:
    return base64.urlsafe_b64encode(served.astype("<u4").tobytes()).decode() if len(served) < MAX_DEPTH else None


def decode(cursor: str | None) -> Served:
    try:
        return np.frombuffer(base64.b64decode(cursor or "", b"-_", validate=True), "<u4")
    except ValueError:
        raise InvalidError("should be a `next_cursor` from an earlier reply", field="cursor") from None
