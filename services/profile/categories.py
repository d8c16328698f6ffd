"""Checks category names against the classifier's, which a newsroom may have replaced."""

from collections import defaultdict
from collections.abc import Mapping

import orjson

from services.common.errors import InvalidError
from services.common.peers import Peers
from services.common.renames import name_key


def with_known_names(weights: Mapping[str, float], peers: Peers) -> dict[str, float]:
    """The same weights, with "lifestyle" spelled "Life Style"."""
    reply = orjson.loads(peers.call_blocking("classifier", "GET", "/v1/categories"))
    known = {name_key(category["name"]): category["name"] for category in reply["items"]}
    spelled: dict[str, float] = defaultdict(float)
    for name, weight in weights.items():
        if name_key(name) not in known:
            raise InvalidError(
                f'unknown category "{name}"; choose from {", ".join(known.values())}', field="categories"
            )
        spelled[known[name_key(name)]] += weight
    return spelled
