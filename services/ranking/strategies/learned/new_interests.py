"""A reader's latest reads on subjects that are new to them, which get places in the list whatever the model says."""

from typing import NamedTuple, Self

import numpy as np

from services.common.clock import HOUR
from services.ranking.arrays import Mask, Rows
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

    def continued_by(self, categories: Rows, cosines: Matrix, allowed: Mask) -> dict[int, int]:
        """The places of the candidates that continue one of the reads, each with its place in the reader's `liked`.

        They are those on the same subject or, if there are few of those, the closest ones in a new category.
        """
        cosines = cosines.take(self.reads, axis=1)
        related = ((cosines >= SAME_SUBJECT_COSINE) | (categories[:, None] == self.categories)) & allowed[:, None]
        cosines = np.where(related, cosines, -np.inf)
        read, closest = cosines.argmax(axis=1), cosines.max(axis=1)
        count = max(int(np.count_nonzero(closest >= SAME_SUBJECT_COSINE)), len(self.reads))
        places = (-closest).argsort(kind="stable")[: min(count, int(np.count_nonzero(closest > -np.inf)))]
        return {place: self.reads[read.item(place)] for place in places.tolist()}
