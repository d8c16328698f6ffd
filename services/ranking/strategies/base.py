"""What every strategy is given, and what it answers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Mask, Rows, Vectors, top_k
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import Catalog
from services.ranking.catalog.live_articles import LiveArticles
from services.ranking.catalog.subjects import SubjectIndex
from services.ranking.model.click_model import ClickModel
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.tree.interests import InterestNode, find_interests
from services.ranking.tree.similarity_tree import SimilarityTree


@dataclass
class RankingContext:
    """One reader's request at one moment. Made by `Ranker.context`."""

    catalog: Catalog
    live_articles: LiveArticles
    tree: SimilarityTree
    subjects: SubjectIndex
    model: ClickModel
    reader_features: ReaderFeatures
    now: float
    alpha: float
    boosts: Scores | None = None
    """An editor's factor for each catalog row. Only `learned` heeds it."""

    @cached_property
    def unread(self) -> Mask:
        """The shelf's rows that the reader has not muted, and of whose story they have read or disliked no report."""
        mask = self.live_articles.live.copy()
        mask[self.reader_features.finished] = False
        if mutes := self.reader_features.reader.mutes:
            mask[self.subjects.rows(mutes)] = False
        return mask

    @cached_property
    def personal(self) -> NDArray[np.floating]:
        """In the shelf's order. Assign to it to use scores computed elsewhere, such as in Solr."""
        return self.reader_features.categories @ self.live_articles.categories

    @cached_property
    def liked_vectors(self) -> Vectors:
        """Not kept with the taste, since they are a hundred times the size of the rest."""
        return self.catalog.embeddings.centred(self.reader_features.liked_rows)

    @property
    def interests(self) -> list[InterestNode]:
        self.tree.catch_up_briefly()
        if self.reader_features.interests is None or self.reader_features.interests[0] is not self.tree.layout:
            self.reader_features.interests = self.tree.layout, find_interests(self.tree, self.reader_features, self.now)
        return self.reader_features.interests[1]


class Choice(NamedTuple):
    row: int
    score: float
    reason: str


class Strategy(Protocol):
    def choose(self, context: RankingContext, eligible: Mask, limit: int) -> list[Choice]:
        """A list of up to `limit` articles, one a story, from the catalog rows in `eligible`, which are all live."""

    def score(self, context: RankingContext, rows: Rows) -> Scores:
        """The strategy's order of preference among some live articles, before any shaping of the list."""


def not_yet_found(context: RankingContext, eligible: Mask) -> Mask:
    """For the strategies that go by likeness, which would otherwise lead with the very articles that were liked."""
    if len(found := context.reader_features.found):
        eligible = eligible.copy()
        eligible[found] = False
    return eligible


def descending(context: RankingContext, scores: Scores, eligible: Mask, batch: int) -> Iterator[tuple[int, float]]:
    """Eligible rows with their scores (given in the shelf's order), highest first, sorting no more than is read."""
    # Nearly all rows are eligible for most lists, so the others are set aside only if the first batch is not enough.
    rows, done = context.live_articles.rows, 0
    # Among more articles, a story has more reports to be passed over.
    for place in top_k(scores, max(batch, len(rows) // 200)).tolist():
        if eligible.item(row := rows.item(place)):
            done += 1
            yield row, scores.item(place)
    allowed = eligible.take(rows).nonzero()[0]
    rows, scores = rows.take(allowed), scores.take(allowed)
    while done < len(rows):
        places = top_k(scores, done + batch)[done:]
        yield from zip(rows.take(places).tolist(), scores.take(places).tolist(), strict=True)
        done, batch = done + batch, 4 * batch


def one_a_story(
    catalog: Catalog, ranked: Iterable[tuple[int, float]], limit: int, reason: Callable[[int], str]
) -> list[Choice]:
    stories: dict[int, Choice] = {}
    for row, score in ranked:
        if (story := catalog.story.item(row)) not in stories:
            stories[story] = Choice(row, score, reason(row))
            if len(stories) == limit:
                break
    return list(stories.values())
