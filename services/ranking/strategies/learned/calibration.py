"""How many places each category should have, so that a page stays close to its reader's own mix of interests."""

from typing import NamedTuple, Self

from services.ranking.catalog.catalog import NONE
from services.ranking.readers.reader import LEAST_INTEREST, ReaderFeatures

PAGE_SIZE = 10
# For a reader of whom nothing is known.
MAX_OF_A_CATEGORY = 6

# Each category is owed this part of its share of the places, and the model fills the rest.
RESERVED = 0.7
# It may have this many more places on a page than its share.
SLACK = 2
# Stated interests are certain. Reads are only a sample, and after this many they count for half as much.
HALF_CONFIDENCE_READS = 10
# A category is owed a place once its share of the places so far is this close to a whole one.
ROUNDING = 0.2


class Calibration(NamedTuple):
    floors: dict[int, float]
    """The least share of the places for each category that is owed any."""
    caps: list[int]
    """The most places on a page, by category code."""

    @classmethod
    def of(cls, reader_features: ReaderFeatures) -> Self:
        shares, reads = reader_features.mix.tolist(), len(reader_features.liked)
        stated = reader_features.reader.has_stated_interests and any(shares)
        confidence = 1 if stated else reads / (reads + HALF_CONFIDENCE_READS)
        least = min(LEAST_INTEREST, max(shares) / 2)
        shares = [confidence * share if share > least else 0.0 for share in shares]
        caps = [
            round(PAGE_SIZE * share + MAX_OF_A_CATEGORY * (1 - confidence) + SLACK * confidence * (share > 0))
            for share in shares
        ]
        caps[NONE] = 0 if stated else PAGE_SIZE
        return cls({code: RESERVED * share for code, share in enumerate(shares) if share}, caps)

    def candidates_needed(self, limit: int) -> dict[int, int]:
        """Twice the places that each category is owed and a few more, to leave the model a choice."""
        owed = {code: int(floor * limit + ROUNDING) for code, floor in self.floors.items()}
        return {code: 2 * places + 2 for code, places in owed.items() if places}

    def owed(self, counts: list[int]) -> list[int]:
        """The categories that are short of their share for the next place, the furthest behind first."""
        places = sum(counts) + 1
        owed = [code for code, floor in self.floors.items() if counts[code] + 1 <= floor * places + ROUNDING]
        return sorted(owed, key=lambda code: counts[code] - self.floors[code] * places) if len(owed) > 1 else owed
