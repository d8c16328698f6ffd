"""Decides which of a post's Solr hits it really is about.

Nearly every post shares a word with some article. A hit is kept when the words that they share are too rare to be
chance, and the two texts also mean much the same. Meaning is slow to work out, so words decide alone when they can.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Row, select

from services.common.db.database import Database
from services.common.db.lookups import select_in
from services.common.text.embedding import Vectors, load_embedder, unpack_embedding
from services.popularity.matching.evidence import Evidence
from services.popularity.matching.search import Hits
from services.popularity.matching.words import commonest
from services.popularity.tables import articles, embeddings

# All in tenths of a natural logarithm, as evidence is.
_BAR, _BAR_PER_E_FOLD = 345, 30
_LEAST, _LEAST_PER_E_FOLD = 130, 13
_MEANING = 500
# Texts that share telling words are nearly always this alike, so a hit that needs no more is not asked about.
_ASSUMED_LIKENESS = 0.25
_FEW_ARTICLES = 1400

_MEANINGS = select(articles.c.id, articles.c.language, articles.c.opening, embeddings.c.embedding).outerjoin(
    embeddings, embeddings.c.id == articles.c.id
)


def least_evidence(among: int) -> float:
    """With less than this, a hit is dropped without asking about meaning, which would hardly ever save it."""
    return _LEAST + _LEAST_PER_E_FOLD * _e_folds(among)


def _bar(among: int) -> float:
    """Each article is another chance of a coincidence.

    By chance alone the bar would rise by 10 an e-fold. But the words of a name come together, and among enough
    articles every city and brand has some.
    """
    return _BAR + _BAR_PER_E_FOLD * _e_folds(among)


def _e_folds(among: int) -> float:
    return math.log(max(among / _FEW_ARTICLES, 1))


class RelevanceFilter:
    """Safe to share between threads."""

    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model

    def keep(self, texts: Sequence[str], found: Sequence[Hits], evidence: Sequence[Evidence], among: int) -> list[Hits]:
        """Each text's hits, without those that it is not about. `among` is how many articles Solr chose from."""
        bar = _bar(among)
        needs = [
            {article: (bar - shared[article]) / _MEANING for article in hits if article in shared}
            for hits, shared in zip(found, evidence, strict=True)
        ]
        doubts = [[article for article, needed in need.items() if needed > _ASSUMED_LIKENESS] for need in needs]
        with self._database.read() as connection:
            wanted = (article for doubtful in doubts for article in doubtful)
            meanings = {row.id: row for row in select_in(connection, _MEANINGS, articles.c.id, wanted)}
        kept = []
        for text, hits, need, doubtful in zip(texts, found, needs, doubts, strict=True):
            likeness = self._likeness(text, [meanings[article] for article in doubtful if article in meanings])
            kept.append({each: hits[each] for each in need if likeness.get(each, _ASSUMED_LIKENESS) >= need[each]})
        return kept

    def _likeness(self, text: str, meanings: Sequence[Row[Any]]) -> dict[str, float]:
        """Cosines with some articles, on a scale where small talk in the article's language is 0."""
        if not meanings:
            return {}
        post, found = load_embedder(self._model).embed([text])[0], {}
        for article in meanings:
            zero = max(0.0, float(post @ _small_talk(self._model, article.language)))
            if len(vector := unpack_embedding(article.embedding or b"")) != len(post):
                vector = _embedded(self._model, article.opening)
            found[article.id] = (float(post @ vector) - zero) / (1 - zero)
        return found


@lru_cache(2000)
def _embedded(model: str, opening: str) -> Vectors:
    """For an article that the classifier has not got to yet."""
    vector: Vectors = load_embedder(model).embed([opening])[0]
    return vector


@cache
def _small_talk(model: str, code: str) -> Vectors:
    """The mean of some jumbles of common words, as a zero for likeness.

    Some models find all texts alike, and an English one finds all Portuguese alike.
    """
    words = commonest(code)
    mean: Vectors = load_embedder(model).embed([" ".join(words[start::40]) for start in range(20)]).mean(axis=0)
    return mean
