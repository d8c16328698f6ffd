"""How much it says that a post shares words with an article, for many posts and all articles at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Row

from services.common.text.tokens import words_of
from services.popularity.matching.words import language

# What each of a post's stems costs if the article lacks it. Evidence is in tenths of a natural logarithm.
_STRAY_STEM = 3
_ENTRY = np.dtype([("stem", "<u4"), ("evidence", "u1")])

Evidence = dict[str, int]
"""For one post, by article."""


def pack_evidence(by_stem: Mapping[str, int]) -> bytes:
    return np.array(list(zip(_keys(by_stem), by_stem.values(), strict=True)), _ENTRY).tobytes()


class _Posts:
    """Texts as one array of their stems, and one that says whose each is."""

    def __init__(self, words: Sequence[list[str]], code: str) -> None:
        stems = list(map(language(code).post_stems, words))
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
        # Every stem is first charged as a stray, so one that is shared earns that back too.
        gains = entries["evidence"] + _STRAY_STEM
        self._gains = csr_array((gains, (rows.astype(np.int32), columns)), shape=(len(self._stems), len(articles)))

    def reaching(self, posts: _Posts, least: float) -> Iterator[tuple[int, str, int]]:
        """Each post and article that share this much evidence, with how much."""
        if not len(self._stems):
            return iter(())
        rows = np.searchsorted(self._stems[:-1], posts.stems).astype(np.int32)
        known = self._stems[rows] == posts.stems
        ones = np.ones(known.sum(), np.int16)
        asked = csr_array((ones, (posts.owners[known], rows[known])), shape=(len(posts.lengths), len(self._stems)))
        gained = asked @ self._gains
        likely = np.flatnonzero(gained.data >= least)
        post = np.searchsorted(gained.indptr, likely, side="right") - 1
        evidence = gained.data[likely] - _STRAY_STEM * posts.lengths[post]
        columns = (post, self._ids[gained.indices[likely]], evidence)
        return zip(*(column[evidence >= least].tolist() for column in columns), strict=True)


def evidence_matrices(articles: Iterable[Row[Any]]) -> list[EvidenceMatrix]:
    by_language = defaultdict(list)
    for article in articles:
        by_language[article.language].append(article)
    return [EvidenceMatrix(some) for some in by_language.values()]


def shared_evidence(texts: Sequence[str], matrices: Sequence[EvidenceMatrix], *, least: float) -> list[Evidence]:
    """For each text, the articles with which it shares at least that much."""
    words = list(map(words_of, texts))
    posts = {code: _Posts(words, code) for code in {matrix.language for matrix in matrices}}
    found: list[Evidence] = [{} for _ in texts]
    for matrix in matrices:
        for post, article, evidence in matrix.reaching(posts[matrix.language], least):
            found[post][article] = evidence
    return found


def _keys(stems: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, stems))
