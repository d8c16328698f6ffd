"""Things that a reader can follow or mute, and the articles that they cover."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from cachetools import LRUCache

from services.common.text.tokens import normalised
from services.ranking.arrays import Rows
from services.ranking.catalog.catalog import Catalog

SubjectKind = Literal["word", "tag", "source", "category"]

MAX_CACHED = 20_000
NO_ROWS: Rows = np.zeros(0, np.intp)


class SubjectKey(NamedTuple):
    kind: SubjectKind
    name: str


class SubjectIndex:
    """Caches each subject's articles, and afterwards tests only the articles that have changed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._found = LRUCache[SubjectKey, tuple[int, Rows]](MAX_CACHED)

    def rows(self, subjects: Sequence[SubjectKey]) -> Rows:
        return np.concatenate([NO_ROWS, *map(self.covered_by, subjects)])

    def covered_by(self, subject: SubjectKey) -> Rows:
        catalog = self._catalog
        revision, rows = self._found.get(subject, (0, NO_ROWS))
        if revision != catalog.revision:
            changed = catalog.changed_at_revision > revision
            covers = self._predicate(*subject)
            found = [row for row in np.flatnonzero(changed).tolist() if row in catalog.cards and covers(row)]
            rows = np.concatenate([rows[~changed[rows]], np.array(found, np.intp)])
            self._found[subject] = catalog.revision, rows
        return rows

    def _predicate(self, kind: SubjectKind, name: str) -> Callable[[int], bool]:
        catalog, phrase, name = self._catalog, normalised(name), name.casefold()
        match kind:
            case "word":
                return lambda row: phrase in catalog.texts[row]
            case "tag":
                return lambda row: any(tag.casefold() == name for tag in catalog.cards[row].tags)
            case "source":
                return lambda row: (catalog.cards[row].source or "").casefold() == name
            case "category":
                names, former = catalog.category_codes.names, catalog.former_categories
                return lambda row: name in map(str.casefold, (names[catalog.category[row]], *former.get(row, ())))
