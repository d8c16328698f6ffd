"""The other reports that go under a story's one card."""

import numpy as np

from services.hybrid.models import Report
from services.hybrid.rack import Item
from services.ranking.catalog import Catalog, Mask
from services.ranking.reader import Taste

MAX_REPORTS = 5
_FIELDS = tuple(Report.model_fields)


class Stories:
    def __init__(self, catalog: Catalog, listings: dict[int, Item]) -> None:
        self._catalog = catalog
        self._listings = listings
        self._revision = -1
        self._rows: dict[int, list[int]] = {}

    def other_reports(self, row: int, taste: Taste, unblocked: Mask | None = None) -> list[Item]:
        if self._revision != self._catalog.revision:
            self._group()
        rows = self._rows.get(self._catalog.story.item(row))
        if not rows:
            return []
        unwanted = {row, *taste.finished.tolist()}
        others = [other for other in rows if other not in unwanted and (unblocked is None or unblocked[other])]
        return [{field: self._listings[other][field] for field in _FIELDS} for other in others[:MAX_REPORTS]]

    def _group(self) -> None:
        """The live rows of each story that has several, newest first."""
        catalog = self._catalog
        live = np.flatnonzero(catalog.live)
        _, story, size = np.unique(catalog.story[live], return_inverse=True, return_counts=True)
        shared = live[size[story] > 1]
        shared = shared[np.lexsort((catalog.key[shared], -catalog.published[shared]))]
        self._revision, self._rows = catalog.revision, {}
        for row, code in zip(shared.tolist(), catalog.story[shared].tolist(), strict=True):
            self._rows.setdefault(code, []).append(row)
