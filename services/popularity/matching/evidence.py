"""Scores the words that posts share with articles, for many posts and all articles at once.

The score, called evidence, is a log-likelihood ratio: how much likelier a post's words are if it is about the article.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Row

from services.common.text.tokens import words_of
from services.popularity.matching.word_frequencies import stem_frequencies

# What each of a post's stems costs if the article lacks it. Evidence is in tenths of a natural logarithm.
_MISSING_STEM_PENALTY = 3
_ENTRY = np.dtype([("stem", "<u4"), ("evidence", "u1")])

Evidence = dict[str, int]
"""For one post, by article."""


def pack_evidence(by_stem: Mapping[str, int]) -> bytes:
    return np.array(list(zip(_keys(by_stem), by_stem.values(), strict=True)), _ENTRY).tobytes()


class _StemmedPosts:
    """Texts as one array of their stems, and one that gives the text that each stem came from."""

    def __init__(self, words: Sequence[list[str]], code: str) -> None:
        stems = list(map(stem_frequencies(code).post_stems, words))
        self.lengths = np.fromiter(map(len, stems), np.intp)
        self.stems = np.fromiter(_keys(chain.from_iterable(stems)), np.uint32)
        self.owners = np.repeat(np.arange(len(words), dtype=np.int32), self.lengths)


class EvidenceMatrix:
    """Some articles of one language, as a sparse matrix with a row for each stem."""

    def __init__(self, articles: Sequence[Row[Any]]) -> None:
        self.language: str = articles[0].language
        self._ids = np.array([article.id for article in articles], object)
        entries = np.frombuffer(b"".join(article.evidence for article in articles), _ENTRY)
        self._stems, rows = np.unique(entries["stem"], return_inverse=True)
        lengths = [len(article.evidence) // _ENTRY.itemsize for article in articles]
        columns = np.repeat(np.arange(len(articles), dtype=np.int32), lengths)
        # The penalty is subtracted for all of a post's stems, so it is added back here for those that are shared.
        weights = entries["evidence"] + _MISSING_STEM_PENALTY
        self._weights = csr_array((weights, (rows.astype(np.int32), columns)), shape=(len(self._stems), len(articles)))

    def pairs_above(self, posts: _StemmedPosts, least: float) -> Iterator[tuple[int, str, int]]:
        """Each post and article that share at least `least` evidence, with the amount."""
        if not len(self._stems):
            return iter(())
        rows = np.searchsorted(self._stems[:-1], posts.stems).astype(np.int32)
        known = self._stems[rows] == posts.stems
        ones = np.ones(known.sum(), np.int16)
        post_stems = csr_array((ones, (posts.owners[known], rows[known])), shape=(len(posts.lengths), len(self._stems)))
        totals = post_stems @ self._weights
        likely = np.flatnonzero(totals.data >= least)
        post = np.searchsorted(totals.indptr, likely, side="right") - 1
        evidence = totals.data[likely] - _MISSING_STEM_PENALTY * posts.lengths[post]
        columns = (post, self._ids[totals.indices[likely]], evidence)
        return zip(*(column[evidence >= least].tolist() for column in columns), strict=True)


def evidence_matrices(articles: Iterable[Row[Any]]) -> list[EvidenceMatrix]:
    by_language = defaultdict(list)
    for article in articles:
        by_language[article.language].append(article)
    return [EvidenceMatrix(some) for some in by_language.values()]


def shared_evidence(texts: Sequence[str], matrices: Sequence[EvidenceMatrix], *, least: float) -> list[Evidence]:
    """For each text, the articles with which it shares at least that much."""
    words = list(map(words_of, texts))
    posts = {code: _StemmedPosts(words, code) for code in {matrix.language for matrix in matrices}}
    found: list[Evidence] = [{} for _ in texts]
    for matrix in matrices:
        for post, article, evidence in matrix.pairs_above(posts[matrix.language], least):
            found[post][article] = evidence
    return found


def _keys(stems: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, stems))
