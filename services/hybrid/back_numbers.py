"""For lists that reach past what is live, such as a weekly digest: all that we hold, as if it were live."""

from copy import copy
from dataclasses import replace

import numpy as np

from services.ranking.catalog import Catalog, Mask
from services.ranking.shelf import Shelf
from services.ranking.strategies.base import Ask


class BackNumbers:
    def __init__(self) -> None:
        self._view: tuple[Catalog, Shelf] | None = None

    def opened_to(self, ask: Ask, visible: Mask) -> Ask:
        view = self._view
        if view is None or view[0].revision != ask.catalog.revision or not np.array_equal(view[0].live, visible):
            catalog = copy(ask.catalog)  # shares every array but `live`
            catalog.live = visible
            view = self._view = catalog, Shelf(catalog)
        return replace(ask, catalog=view[0], shelf=view[1])
