"""Texts as TF-IDF vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from services.common.text.embedding import Vectors

MAX_TERMS = 30_000


class Vocabulary:
    def __init__(self, terms: Sequence[str], idf: Vectors) -> None:
        self.columns = {term: column for column, term in enumerate(terms)}
        self.idf = idf

    @classmethod
    def of(cls, documents: Sequence[Iterable[str]]) -> "Vocabulary":
        """Each document lists its distinct terms. Term frequency adds nothing in texts as short as these."""
        commonest = dict(Counter(chain.from_iterable(documents)).most_common(MAX_TERMS))
        counts = np.array(list(commonest.values()), dtype=np.float32)
        return cls(list(commonest), 1 + np.log((1 + len(documents)) / (1 + counts)))

    def __len__(self) -> int:
        return len(self.columns)

    def vector(self, terms: Iterable[str]) -> tuple[NDArray[np.intp], Vectors]:
        """The columns and values of a sparse unit vector."""
        columns = np.array([self.columns[term] for term in terms if term in self.columns], dtype=np.intp)
        values = self.idf[columns]
        return columns, values / np.linalg.norm(values)
