"""Groups different publishers' reports of one event into a story, an article at a time."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from statistics import fmean

import numpy as np

from services.classifier.stories.features import StoryFeatures
from services.common.clock import DAY
from services.common.text.embedding import Vectors
from services.common.text.hashing import hash_hex

RECENT_ARTICLES = 20_000
MAX_SPAN = 3 * DAY

# Two articles' similarity is their embeddings' cosine, plus a share of their TF-IDF cosine, less a penalty for the time
# between them.
_TF_IDF_WEIGHT = 0.5
_PENALTY_PER_DAY = 0.04
# To join a story, an article must be this similar to one of another publisher's in it, and to its articles on average.
_MIN_PAIR_SIMILARITY = 0.78
_MIN_MEAN_SIMILARITY = 0.66
# To an English model any two texts in another language look alike, so there the words must agree too.
_MIN_TF_IDF_ENGLISH, _MIN_TF_IDF_OTHER = 0.1, 0.35

# These bound the work for one article, however many are similar to it.
_MIN_COSINE = 0.5
_NEAREST = 200
_CANDIDATES = 20
_MEMBERS_COMPARED = 12
# Word frequencies start as if from this many unrelated articles, so that they mean something on the first day.
_PRIOR_ARTICLES = 200


@dataclass(slots=True, eq=False)
class _RecentArticle:
    id: str
    row: int
    publisher: str
    published_at: float
    words: tuple[str, ...]
    names: tuple[str, ...]
    english: bool
    story: str = ""


class StoryClusterer:
    """Holds the most recent articles, and the story that each is in."""

    def __init__(self, *, capacity: int = RECENT_ARTICLES) -> None:
        self._embeddings = np.zeros((capacity, 0), dtype=np.float32)
        self._rows: list[_RecentArticle | None] = []
        self._added = 0
        self._entries: dict[str, _RecentArticle] = {}
        self._members: dict[str, list[_RecentArticle]] = {}
        self._document_frequency: Counter[str] = Counter()
        self._precomputed: dict[str, Vectors] = {}
        self._rows_since: list[int] = []
        # Each story that has ended, and the one that took its articles. The caller empties it.
        self.merged: dict[str, str] = {}

    def precompute(self, articles: Sequence[StoryFeatures]) -> None:
        """Compare articles that are about to be assigned with all recent ones in one matrix product, for speed."""
        self._precomputed, self._rows_since = {}, []
        if articles and self._rows:
            cosines = np.array([article.embedding for article in articles]) @ self._embeddings[: len(self._rows)].T
            self._precomputed = {article.id: row for article, row in zip(articles, cosines, strict=True)}

    def assign(self, article: StoryFeatures, *, previous_story: str | None = None) -> str:
        """Assign a new or rewritten article to a story, and return the story's id."""
        previous_story = previous_story and self.merged.get(previous_story, previous_story)
        entry = self._add(article)
        fitting = self._fitting_stories(entry, previous_story)
        if not fitting:
            # An article that was alone in its story keeps that story's id.
            own_story = previous_story if previous_story not in self._members else None
            fitting = [own_story or _new_story(article, previous=previous_story)]
        self._join(entry, fitting[0])
        return reduce(self._merge, fitting)

    def restore(self, article: StoryFeatures, story: str) -> None:
        """Add an article whose story was assigned earlier."""
        self._join(self._add(article), story)

    def remove(self, article_id: str) -> None:
        if entry := self._entries.pop(article_id, None):
            self._rows[entry.row] = None
            self._embeddings[entry.row] = 0
            for word in entry.words:
                self._document_frequency[word] -= 1
                if not self._document_frequency[word]:
                    del self._document_frequency[word]
            self._members[entry.story].remove(entry)
            if not self._members[entry.story]:
                del self._members[entry.story]

    def _add(self, article: StoryFeatures) -> _RecentArticle:
        self.remove(article.id)
        if not self._added:
            self._embeddings = np.zeros((len(self._embeddings), len(article.embedding)), dtype=np.float32)
        row = self._added % len(self._embeddings)
        self._added += 1
        if row == len(self._rows):
            self._rows.append(None)
        elif oldest := self._rows[row]:
            self.remove(oldest.id)
        entry = _RecentArticle(
            article.id, row, article.publisher, article.published_at, article.words, article.names, article.english
        )
        self._rows[row] = self._entries[article.id] = entry
        self._embeddings[row] = article.embedding
        self._document_frequency.update(entry.words)
        if self._precomputed:
            self._rows_since.append(row)
        return entry

    def _join(self, entry: _RecentArticle, story: str) -> None:
        entry.story = story
        self._members.setdefault(story, []).append(entry)

    def _fitting_stories(self, entry: _RecentArticle, previous_story: str | None) -> list[str]:
        """The stories that the article could join, the best first."""
        cosines = self._cosines(entry)
        near = np.flatnonzero(cosines > _MIN_COSINE)
        others = (self._rows[row] for row in near[np.argsort(-cosines[near], kind="stable")[:_NEAREST]].tolist())
        neighbours = islice((other for other in others if other and _could_share_a_story(entry, other)), _CANDIDATES)
        candidates = [other.story for other in neighbours if self._same_event(entry, other)]
        # A corrected headline stays with its story while it fits, even if the article that it matched has gone.
        if previous_story and previous_story in self._members:
            candidates.append(previous_story)
        similarities = {
            story: self._mean_similarity([entry], self._members[story]) for story in dict.fromkeys(candidates)
        }
        fitting = [story for story, similarity in similarities.items() if similarity >= _MIN_MEAN_SIMILARITY]
        return sorted(fitting, key=lambda story: (story != previous_story, -similarities[story]))

    def _cosines(self, entry: _RecentArticle) -> Vectors:
        """The cosine of the article's embedding with every row's."""
        embeddings, own = self._embeddings[: len(self._rows)], self._embeddings[entry.row]
        precomputed = self._precomputed.pop(entry.id, None)
        cosines: Vectors = embeddings @ own if precomputed is None else np.resize(precomputed, len(embeddings))
        if precomputed is not None:
            cosines[self._rows_since] = embeddings[self._rows_since] @ own
        return cosines

    def _merge(self, one: str, other: str) -> str:
        """Early reports of one event often start two stories, until a later one shows that they belong together."""
        if self._mean_similarity(self._members[one], self._members[other]) < _MIN_MEAN_SIMILARITY:
            return one
        kept, ended = (one, other) if len(self._members[one]) >= len(self._members[other]) else (other, one)
        for entry in self._members.pop(ended):
            self._join(entry, kept)
        self.merged = {old: kept if new == ended else new for old, new in self.merged.items()} | {ended: kept}
        return kept

    def _mean_similarity(self, some: list[_RecentArticle], others: list[_RecentArticle]) -> float:
        # A limit on its span keeps a daily column or a long saga from becoming one story.
        times = [entry.published_at for entry in (*some, *others)]
        if max(times) - min(times) > MAX_SPAN:
            return 0.0
        return fmean(
            self._similarity(one, other) for one in some[-_MEMBERS_COMPARED:] for other in others[-_MEMBERS_COMPARED:]
        )

    def _same_event(self, one: _RecentArticle, other: _RecentArticle) -> bool:
        least = _MIN_TF_IDF_ENGLISH if one.english and other.english else _MIN_TF_IDF_OTHER
        return self._tf_idf_cosine(one, other) >= least and self._similarity(one, other) >= _MIN_PAIR_SIMILARITY

    def _similarity(self, one: _RecentArticle, other: _RecentArticle) -> float:
        cosine = float(self._embeddings[one.row] @ self._embeddings[other.row])
        days = abs(one.published_at - other.published_at) / DAY
        return cosine + _TF_IDF_WEIGHT * self._tf_idf_cosine(one, other) - _PENALTY_PER_DAY * days

    def _tf_idf_cosine(self, one: _RecentArticle, other: _RecentArticle) -> float:
        shared = [word for word in one.words if word in other.words]
        if not shared:
            return 0.0
        norms = math.sqrt(self._squared_idf_sum(one.words) * self._squared_idf_sum(other.words))
        return self._squared_idf_sum(shared) / norms

    def _squared_idf_sum(self, words: Iterable[str]) -> float:
        total = len(self._entries) + _PRIOR_ARTICLES
        return sum(math.log(total / self._document_frequency[word]) ** 2 for word in words)


def _could_share_a_story(one: _RecentArticle, other: _RecentArticle) -> bool:
    if one.publisher == other.publisher or abs(one.published_at - other.published_at) > MAX_SPAN:
        return False
    # An earthquake in Chile reads just like one in Japan, but for the names.
    shared = any(name in other.words for name in one.names) or any(name in one.words for name in other.names)
    return shared or not (one.names and other.names)


def _new_story(article: StoryFeatures, *, previous: str | None) -> str:
    return hash_hex(f"{article.id}\n{article.text}\n{previous}")
