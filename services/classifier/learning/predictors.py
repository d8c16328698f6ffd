"""The two trained category models. They are plain arrays, so that serving them needs NumPy alone."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from services.classifier.learning.tf_idf import Vocabulary
from services.common.text.embedding import MAX_CHARACTERS, Vectors
from services.common.text.tokens import content_words, normalised

CategoryMethod = Literal["linear", "knn"]
CategoryWeights = dict[str, float]

TOP = 3
_MIN_WEIGHT = 0.001
# The name under which saved models hold the inverse document frequencies.
_IDF_KEY = "rarity"


class Predictor(ABC):
    method: ClassVar[CategoryMethod]

    def __init__(self, names: Sequence[str], vocabulary: Vocabulary, **arrays: NDArray[Any]) -> None:
        self.names = list(names)
        self._vocabulary = vocabulary
        self._arrays = arrays

    @staticmethod
    @abstractmethod
    def terms(text: str) -> Sequence[str]: ...

    @abstractmethod
    def _shares(self, columns: NDArray[np.intp], values: Vectors, embedding: Vectors) -> NDArray[np.floating]:
        """Each category's share of one text, from its TF-IDF vector and its embedding."""

    def predict(self, texts: Sequence[str], embeddings: Iterable[Vectors]) -> list[CategoryWeights]:
        """The top categories of each text, best first."""
        results = []
        for text, embedding in zip(texts, embeddings, strict=True):
            shares = self._shares(*self._vocabulary.vector(self.terms(text[:MAX_CHARACTERS])), embedding)
            best = np.argsort(-shares, kind="stable")[:TOP]
            results.append({self.names[each]: max(round(float(shares[each]), 3), _MIN_WEIGHT) for each in best})
        return results

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        terms = _packed(list(self._vocabulary.columns))
        arrays: dict[str, NDArray[Any]] = {
            "method": _packed([self.method]),
            "names": _packed(self.names),
            _IDF_KEY: self._vocabulary.idf,
            **self._arrays,
        }
        np.savez(file, allow_pickle=False, terms=terms, **arrays)
        return file.getvalue()


class LinearPredictor(Predictor):
    """A linear SVM on a text's embedding and its TF-IDF vector, whose coefficients are `meanings` and `words`."""

    method = "linear"
    # Turns the SVM's margins into shares that can be read as probabilities.
    _SHARPNESS = 4.5

    @staticmethod
    def terms(text: str) -> Sequence[str]:
        # A word's first letters stand for its stem in any language. Stop words are kept, as they signal genre.
        return list(dict.fromkeys(word[:6] for word in normalised(text).split()))

    def _shares(self, columns: NDArray[np.intp], values: Vectors, embedding: Vectors) -> NDArray[np.floating]:
        margins = embedding @ self._arrays["meanings"] + values @ self._arrays["words"][columns] + self._arrays["bias"]
        odds: Vectors = np.exp(self._SHARPNESS * (margins - margins.max()))
        return odds / float(odds.sum())


class KnnPredictor(Predictor):
    """The paper's method: the nearest examples by TF-IDF cosine vote, each with its cosine."""

    method = "knn"
    _NEIGHBOURS = 15

    @staticmethod
    def terms(text: str) -> Sequence[str]:
        return content_words(normalised(text))

    def _shares(self, columns: NDArray[np.intp], values: Vectors, embedding: Vectors) -> NDArray[np.floating]:
        starts, examples, weights, labels = (self._arrays[name] for name in ("starts", "examples", "weights", "labels"))
        cosines = np.zeros(len(labels))
        for column, value in zip(columns, values, strict=True):
            having = slice(starts[column], starts[column + 1])
            cosines[examples[having]] += value * weights[having]
        nearest = np.argsort(-cosines, kind="stable")[: self._NEIGHBOURS]
        # With no word in common with any example, the categories get equal shares.
        votes = np.bincount(labels[nearest], cosines[nearest], minlength=len(self.names)) + 1e-9
        return votes / float(votes.sum())


def from_bytes(saved: bytes) -> Predictor:
    arrays = dict(np.load(io.BytesIO(saved)))
    (method,), names, terms = (arrays.pop(name).tobytes().decode().split("\n") for name in ("method", "names", "terms"))
    kind = LinearPredictor if method == LinearPredictor.method else KnnPredictor
    return kind(names, Vocabulary(terms, arrays.pop(_IDF_KEY)), **arrays)


def _packed(lines: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), dtype=np.uint8)
