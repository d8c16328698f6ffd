"""Reranks scored candidates for quotas, calibration, diversity and exploration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from services.ranking.arrays import Mask, Rows, Vectors
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import NONE, Catalog
from services.ranking.strategies.learned.calibration import PAGE_SIZE, Calibration

EXPLORATION_POSITION = 7
MAX_OF_A_SOURCE = 4

# In the units of a score, so a near-duplicate must be that much more likely to be read than something else.
SIMILARITY_PENALTY = 4.0
SIMILAR_COSINE = 0.5
# In units of SIMILARITY_PENALTY. They outweigh any score, so a cap gives way only when nothing else is left.
SOURCE_CAP_PENALTY = 10.0
CATEGORY_CAP_PENALTY = 30.0
RANDOM_PENALTY = 20.0


@dataclass
class Quota:
    """A least share of the places, for some of the candidates."""

    members: Mask
    share: float
    head_start: float
    """From 0 to 1. The higher it is, the earlier the first place comes."""
    filled: int = 0

    def is_owed(self, places: int) -> bool:
        return self.filled + 1 <= self.share * places + self.head_start


class Reranker:
    """Each place goes to the best candidate of the first quota or category that is owed one, or else of all.

    It refers to candidates by their places in `rows`. `boosted` ones may take any category's place.
    """

    _penalised: Vectors

    def __init__(
        self,
        catalog: Catalog,
        rows: Rows,
        vectors: Vectors,
        calibration: Calibration,
        quotas: Sequence[Quota],
        boosted: Mask | None,
    ) -> None:
        self.explored: list[int] = []
        """The candidates that were chosen for exploration."""
        self._vectors, self._calibration, self._quotas, self._boosted = vectors, calibration, quotas, boosted
        self._stories, self._sources = catalog.story.take(rows), catalog.source.take(rows)
        self._categories = catalog.category.take(rows)
        self._capped = self._categories if boosted is None else np.where(boosted, -1, self._categories)
        self._closest = np.full(len(rows), SIMILAR_COSINE, np.float32)
        self._counts = [0] * len(calibration.caps)
        self._page_categories: list[int] = []
        self._page_sources: list[int] = []

    def choose(self, scores: Scores, limit: int, *, noise: Scores, first_random: int) -> list[int]:
        """One a story. Those from `first_random` on are there for exploration, which adds `noise` to the scores."""
        # In units of SIMILARITY_PENALTY, so that a cosine can be subtracted without scaling.
        remaining = (scores / SIMILARITY_PENALTY).astype(np.float32)
        remaining[first_random:] -= RANDOM_PENALTY
        if 0 in (caps := self._calibration.caps):
            penalties = np.array([CATEGORY_CAP_PENALTY * (cap == 0) for cap in caps] + [0], np.float32)
            remaining -= penalties.take(self._capped)
        chosen: dict[int, int] = {}
        while len(chosen) < limit:
            if len(chosen) % PAGE_SIZE == 0:
                self._penalised, self._page_categories, self._page_sources = remaining.copy(), [], []
            explores = len(chosen) % PAGE_SIZE == EXPLORATION_POSITION and first_random < len(scores)
            drawn = self._draw(scores + noise, first_random) if explores else None
            place = self._best(len(chosen) + 1) if drawn is None else drawn
            if remaining.item(place) == -np.inf:
                break
            remaining[place] = self._penalised[place] = -np.inf
            if chosen.setdefault(self._stories.item(place), place) == place:
                self._count(place, explored=drawn is not None)
        return list(chosen.values())

    def _draw(self, perturbed: Scores, first_random: int) -> int | None:
        """The best of the random candidates and of those whose category is not yet on the page."""
        is_new = np.bincount(self._page_categories, minlength=len(self._counts)).take(self._categories) == 0
        is_new[first_random:] = True
        for source in set(self._page_sources) - {NONE}:
            if self._page_sources.count(source) >= MAX_OF_A_SOURCE:
                perturbed[self._sources == source] -= SOURCE_CAP_PENALTY * SIMILARITY_PENALTY
        among = (is_new & (self._penalised > -np.inf)).nonzero()[0]
        return among.item(perturbed.take(among).argmax()) if len(among) else None

    def _best(self, places: int) -> int:
        adjusted = self._penalised - self._closest
        for members in self._owed(places):
            among = members.nonzero()[0]
            if len(among) and adjusted.item(place := among.item(adjusted.take(among).argmax())) > -np.inf:
                return int(place)
        return int(adjusted.argmax())

    def _owed(self, places: int) -> Iterator[Mask]:
        for quota in self._quotas:
            if quota.is_owed(places):
                yield quota.members
        for code in self._calibration.owed(self._counts):
            yield self._categories == code if self._boosted is None else (self._categories == code) | self._boosted

    def _count(self, place: int, *, explored: bool) -> None:
        category, source = self._categories.item(place), self._sources.item(place)
        if explored:
            self.explored.append(place)
        else:
            self._counts[category] += 1
        np.maximum(self._closest, self._vectors.dot(self._vectors[place]), out=self._closest)
        for quota in self._quotas:
            quota.filled += quota.members.item(place)
        self._page_categories.append(category)
        self._page_sources.append(source)
        if self._page_categories.count(category) == self._calibration.caps[category]:
            self._penalised[self._capped == category] -= CATEGORY_CAP_PENALTY
        if source != NONE and self._page_sources.count(source) == MAX_OF_A_SOURCE:
            self._penalised[self._sources == source] -= SOURCE_CAP_PENALTY
