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
from services.popularity.matching.solr_search import Hits
from services.popularity.matching.word_frequencies import commonest_words
from services.popularity.tables import articles, embeddings

# These are in tenths of a natural logarithm, as evidence is. A hit is kept when its evidence, plus its similarity times
# the weight, reaches the threshold.
_THRESHOLD, _THRESHOLD_PER_E_FOLD = 345, 30
_LEAST, _LEAST_PER_E_FOLD = 130, 13
_SIMILARITY_WEIGHT = 500
# Texts that share rare words are nearly always this similar, so no embedding is made for a hit that needs no more.
_ASSUMED_SIMILARITY = 0.25
_FEW_ARTICLES = 1400

_EMBEDDINGS = select(articles.c.id, articles.c.language, articles.c.opening, embeddings.c.embedding).outerjoin(
    embeddings, embeddings.c.id == articles.c.id
)


def least_evidence(corpus_size: int) -> float:
    """With less than this, a hit is dropped without comparing embeddings, which would hardly ever save it."""
    return _LEAST + _LEAST_PER_E_FOLD * _e_folds(corpus_size)


def _threshold(corpus_size: int) -> float:
    """Each article is another chance of a coincidence.

    By chance alone the threshold would rise by 10 for each factor of e in their number. It rises faster because the
    words of a name occur together, and among enough articles every city and brand is named in some.
    """
    return _THRESHOLD + _THRESHOLD_PER_E_FOLD * _e_folds(corpus_size)


def _e_folds(corpus_size: int) -> float:
    return math.log(max(corpus_size / _FEW_ARTICLES, 1))


class RelevanceFilter:
    """Safe to share between threads."""

    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model

    def keep(
        self, texts: Sequence[str], found: Sequence[Hits], evidence: Sequence[Evidence], corpus_size: int
    ) -> list[Hits]:
        """Each text's hits, without those that it is not about. `corpus_size` is how many articles Solr chose from."""
        threshold = _threshold(corpus_size)
        needs = [
            {article: (threshold - shared[article]) / _SIMILARITY_WEIGHT for article in hits if article in shared}
            for hits, shared in zip(found, evidence, strict=True)
        ]
        all_borderline = [
            [article for article, needed in need.items() if needed > _ASSUMED_SIMILARITY] for need in needs
        ]
        with self._database.read() as connection:
            wanted = (article for borderline in all_borderline for article in borderline)
            embedded = {row.id: row for row in select_in(connection, _EMBEDDINGS, articles.c.id, wanted)}
        kept = []
        for text, hits, need, borderline in zip(texts, found, needs, all_borderline, strict=True):
            similarity = self._similarities(text, [embedded[article] for article in borderline if article in embedded])
            kept.append({each: hits[each] for each in need if similarity.get(each, _ASSUMED_SIMILARITY) >= need[each]})
        return kept

    def _similarities(self, text: str, embedded: Sequence[Row[Any]]) -> dict[str, float]:
        """Cosines with some articles, rescaled so that generic text in the article's language scores 0."""
        if not embedded:
            return {}
        post, found = load_embedder(self._model).embed([text])[0], {}
        for article in embedded:
            baseline = max(0.0, float(post @ _baseline_embedding(self._model, article.language)))
            if len(vector := unpack_embedding(article.embedding or b"")) != len(post):
                vector = _embed_opening(self._model, article.opening)
            found[article.id] = (float(post @ vector) - baseline) / (1 - baseline)
        return found


@lru_cache(2000)
def _embed_opening(model: str, opening: str) -> Vectors:
    """For an article that the classifier has not got to yet."""
    vector: Vectors = load_embedder(model).embed([opening])[0]
    return vector


@cache
def _baseline_embedding(model: str, code: str) -> Vectors:
    """The mean embedding of some strings of common words, which sets the zero of the similarity scale.

    Some models find all texts alike, and an English one finds all Portuguese alike.
    """
    words = commonest_words(code)
    mean: Vectors = load_embedder(model).embed([" ".join(words[start::40]) for start in range(20)]).mean(axis=0)
    return mean
