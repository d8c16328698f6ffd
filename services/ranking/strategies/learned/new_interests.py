"""A reader's latest reads on subjects that are new to them, which get places in the list whatever the model says."""

from typing import NamedTuple, Self

import numpy as np

from services.common.clock import HOUR
from services.ranking.arrays import Rows
from services.ranking.catalog.catalog import NONE
from services.ranking.model.features import Matrix
from services.ranking.strategies.context import RankingContext
from services.ranking.strategies.reasons import SAME_SUBJECT_COSINE

LATEST_READS = 3
RECENT = 6 * HOUR
# A read of less weight was left within a few seconds.
LEAST_WEIGHT = 0.25
# A category with a smaller share of the profile is itself the new subject, however unlike its articles are.
MINOR_CATEGORY = 0.25


class NewInterests(NamedTuple):
    reads: list[int]
    """Places in the reader's `liked`."""
    categories: list[int]
    """For each read, its category if that is new too, or else -1."""

    @classmethod
    def of(cls, context: RankingContext) -> Self:
        reader_features, catalog = context.reader_features, context.catalog
        liked, vectors = reader_features.liked, context.liked_vectors
        recent = int(np.count_nonzero(reader_features.at.take(liked) > catalog.present(context.now) - RECENT))
        found = cls([], [])
        if not recent:
            return found
        latest = min(recent, LATEST_READS)
        familiar = [(vectors[recent:] @ vector).max(initial=0) >= SAME_SUBJECT_COSINE for vector in vectors[:latest]]
        for read, place in enumerate(liked[:latest].tolist()):
            interest = reader_features.weight.item(place) - reader_features.rated.item(place)
            if interest >= LEAST_WEIGHT and not familiar[read] and not reader_features.is_overridden(place):
                category = catalog.category.item(reader_features.rows.item(place))
                found.reads.append(read)
                is_new = category != NONE and reader_features.mix.item(category) < MINOR_CATEGORY
                found.categories.append(category if is_new else -1)
        return found

    def similarities(self, categories: Rows, cosines: Matrix) -> Matrix:
        """Each candidate's cosine with each of the reads, or -inf where it is not on that read's subject."""
        cosines = cosines.take(self.reads, axis=1)
        return np.where((cosines >= SAME_SUBJECT_COSINE) | (categories[:, None] == self.categories), cosines, -np.inf)
