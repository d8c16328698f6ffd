"""Decides which of a post's Solr hits it really is about.

Nearly every post shares a word with some article. A hit is kept when the words that they share are too rare to be
chance, and the two texts also mean much the same. Meaning is slow to work out, so words decide alone when they can.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat

import numpy as np

from services.common.embedding import Vectors, load_embedder
from services.popularity.library import Gist, Library
from services.popularity.words import commonest, language

# All in tenths of a natural logarithm, as `Language.evidence` is.
STRAY_WORD = -3
_BAR, _BAR_PER_E_FOLD = 292, 11
_LEAST, _LEAST_PER_E_FOLD = 100, 5
_MEANING = 500
# Texts that share telling words are nearly always this alike, so a hit that needs no more is not asked about.
_ASSUMED_LIKENESS = 0.25


def bar(articles: int) -> float:
    """Twice the articles are twice the chances of a coincidence, so a match must be about twice as telling."""
    return _BAR + _BAR_PER_E_FOLD * math.log(max(articles, 100))


def least_evidence(articles: int) -> float:
    """With less than this, a hit is dropped without asking about meaning, which would hardly ever save it."""
    return _LEAST + _LEAST_PER_E_FOLD * math.log(max(articles, 100))


def shared_evidence(stems: Iterable[str], evidence: Mapping[str, int]) -> int:
    return sum(map(evidence.get, stems, repeat(STRAY_WORD)))


class Check:
    def __init__(self, library: Library, model: str) -> None:
        self._library = library
        self._model = model
        self._openings: dict[str, Vectors] = {}

    def keep(self, texts: Sequence[str], found: Sequence[dict[str, float]], articles: int) -> list[dict[str, float]]:
        """Each text's hits, without those that it is not about. `articles` is how many Solr chose from."""
        gists = self._library.gists({article for hits in found for article in hits})
        return [self._keep(text, hits, gists, articles) for text, hits in zip(texts, found, strict=True)]

    def _keep(self, text: str, hits: dict[str, float], gists: Mapping[str, Gist], articles: int) -> dict[str, float]:
        stems: dict[str, list[str]] = {}
        least, needed = least_evidence(articles), {}
        for article in hits:
            if gist := gists.get(article):
                if gist.language not in stems:
                    stems[gist.language] = language(gist.language).post_stems(text)
                if (evidence := shared_evidence(stems[gist.language], gist.evidence)) >= least:
                    needed[article] = (bar(articles) - evidence) / _MEANING
        doubtful = {article: gists[article].language for article in needed if needed[article] > _ASSUMED_LIKENESS}
        likeness = self._likeness(text, doubtful) if doubtful else {}
        return {each: hits[each] for each in needed if likeness.get(each, _ASSUMED_LIKENESS) >= needed[each]}

    def _likeness(self, text: str, languages: Mapping[str, str]) -> dict[str, float]:
        """Cosines with some articles, on a scale where small talk in the article's language is 0."""
        post, found = load_embedder(self._model).embed([text])[0], {}
        for article, meaning in self._library.meanings(languages).items():
            zero = max(0.0, float(post @ _small_talk(self._model, languages[article])))
            found[article] = (float(post @ self._vector(*meaning)) - zero) / (1 - zero)
        return found

    def _vector(self, opening: str, stored: bytes | None) -> Vectors:
        embedder = load_embedder(self._model)
        if stored and len(stored) == 2 * embedder.dimensions:
            return np.frombuffer(stored, dtype="<f2").astype(np.float32)
        if len(self._openings) > 2000:
            self._openings = {}
        if (vector := self._openings.get(opening)) is None:
            vector = self._openings[opening] = embedder.embed([opening])[0]
        return vector


@cache
def _small_talk(model: str, code: str) -> Vectors:
    """The mean of some jumbles of common words, as a zero for likeness.

    Some models find all texts alike, and an English one finds all Portuguese alike.
    """
    words = commonest(code)
    mean: Vectors = load_embedder(model).embed([" ".join(words[start::40]) for start in range(20)]).mean(axis=0)
    return mean
