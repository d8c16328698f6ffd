"""Articles' embeddings, by catalog row."""

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows, Vectors, padded

# The mean of a few articles reflects their subject and not the site's style, so it is shrunk towards zero, as if this
# many zero vectors had been added.
_SHRINKAGE = 50


class Embeddings:
    """A row with no embedding is all zeros."""

    def __init__(self) -> None:
        self.vectors = np.zeros((0, 0), np.float32)
        self.sketches = np.zeros((0, 0), np.uint64)
        self._sum = np.zeros(0)
        self._count = 0
        self._mean: Vectors | None = None
        self._embedded = np.zeros(0, np.float32)

    def grow(self, size: int) -> None:
        # Resized in place, because copying would block requests for half a second. No view of the array is kept.
        self.vectors.resize((size, self.vectors.shape[1]), refcheck=False)
        self.sketches, self._embedded = padded(self.sketches, size), padded(self._embedded, size)

    def put(self, row: int, vector: Vectors) -> None:
        # After a change of model, vectors of two lengths mix until every article has been embedded again.
        if (wider := len(vector) - self.vectors.shape[1]) > 0:
            self.vectors = np.pad(self.vectors, ((0, 0), (0, wider)))
            self.sketches = np.pad(self.sketches, ((0, 0), (0, len(sketch(vector)) - self.sketches.shape[1])))
            self._sum = np.pad(self._sum, (0, wider))
        vector = padded(vector, self.vectors.shape[1])
        self._sum += vector - self.vectors[row]
        self._count += int(embedded := vector.any()) - int(self._embedded[row])
        self._embedded[row], self._mean = embedded, None
        self.vectors[row] = vector
        self.sketches[row] = sketch(vector)

    def clear(self, row: int) -> None:
        self.put(row, np.zeros(0, np.float32))

    def centred(self, rows: Rows) -> Vectors:
        """Unit vectors without what all of the site's articles share, such as their language."""
        vectors = self.vectors.take(rows, axis=0)
        if self._mean is None:
            self._mean = (self._sum / (self._count + _SHRINKAGE)).astype(np.float32)
        vectors -= self._mean
        vectors *= (self._embedded.take(rows) / np.sqrt(np.vecdot(vectors, vectors) + 1e-9))[:, None]
        return vectors


def sketch(vector: Vectors) -> NDArray[np.uint64]:
    """A vector's signs as bits: near vectors differ in few of them, and bits compare far faster than floats."""
    signs = np.zeros(-(-len(vector) // 64) * 64, np.bool_)
    signs[: len(vector)] = vector > 0
    return np.packbits(signs).view(np.uint64)
