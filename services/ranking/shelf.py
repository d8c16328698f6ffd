"""The live articles in one fixed order, laid out so that scoring all of them is a single pass."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from services.ranking.catalog import Catalog, Rows


class Shelf:
    """Good for one revision of the catalog. Newest first, which is also how every strategy breaks a tie."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.revision = catalog.revision
        rows = np.flatnonzero(catalog.live)
        rows = rows[np.argsort(catalog.key[rows])]
        self.rows: Rows = rows[np.argsort(-catalog.published[rows], kind="stable")]

    @cached_property
    def place(self) -> Rows:
        """Each live catalog row's place in `rows`."""
        place = np.zeros(len(self._catalog.live), np.intp)
        place[self.rows] = np.arange(len(self.rows))
        return place

    @cached_property
    def categories(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self._catalog.categories[self.rows].T)

    @cached_property
    def sketches(self) -> NDArray[np.uint64]:
        return np.ascontiguousarray(self._catalog.sketches[self.rows].T)

    @cached_property
    def heads(self) -> Rows:
        """The newest article of each source and of each category, newest first."""
        groups = (self._catalog.source[self.rows], self._catalog.category[self.rows])
        return self.rows[np.union1d(*(np.unique(group, return_index=True)[1] for group in groups))]


def best(scores: NDArray[np.floating] | NDArray[np.signedinteger], count: int) -> Rows:
    """The places of the highest scores, highest first; of equal scores the earlier place wins."""
    if len(scores) > 32 * count:
        # A sample's best give a floor that leaves few to sort, for much less than a partition of them all.
        floor = np.sort(scores[:: int((len(scores) / count) ** 0.5)])[-count]
        places = np.flatnonzero(scores > floor)
        if len(places) < count:
            places = np.concatenate([places, np.flatnonzero(scores == floor)[:count]])
    else:
        places = np.arange(len(scores))
    if len(places) > 4 * count:
        kept = scores[places]
        places = places[kept >= np.partition(kept, -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")[:count]]
