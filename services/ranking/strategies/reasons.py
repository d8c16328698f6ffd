"""Why an article is in a list, in words. Each function gives a sentence only where it is true."""

import numpy as np
from numpy.typing import NDArray

from services.ranking.catalog.catalog import NONE, Catalog
from services.ranking.catalog.subjects import SubjectKey
from services.ranking.readers.reader import ReaderFeatures

# The cosine of centred embeddings from which people take two articles to be on the same subject.
SAME_SUBJECT_COSINE = 0.35


def interest(reader_features: ReaderFeatures, row: int) -> str | None:
    shares, best, named = reader_features.shares, 0.0, NONE
    for code, weight in reader_features.catalog.main_categories.get(row, ()):
        if shares[code] * weight > best:
            best, named = shares[code] * weight, code
    return f"Matches your interest in {reader_features.catalog.category_codes.names[named]}" if best else None


def popular(catalog: Catalog, row: int) -> str | None:
    if (popularity := catalog.popularity.item(row)) <= 0:
        return None
    if 2 * catalog.social.item(row) >= popularity:
        return "People are talking about this"
    return "Several publishers report this" if 2 * catalog.coverage.item(row) > popularity else "Popular right now"


def recent(catalog: Catalog, row: int) -> str:
    category = catalog.category[row]
    return (
        "From the latest news" if category == NONE else f"From the latest in {catalog.category_codes.names[category]}"
    )


def resembles(reader_features: ReaderFeatures, row: int, cosines: NDArray[np.float32]) -> str | None:
    """`cosines` are with each article that the reader liked."""
    if not len(cosines) or cosines.item(closest := cosines.argmax()) < SAME_SUBJECT_COSINE:
        return None
    catalog, liked_row = reader_features.catalog, reader_features.liked_rows.item(closest)
    if catalog.story.item(liked_row) == catalog.story.item(row):
        return None
    return because(reader_features, int(closest))


def because(reader_features: ReaderFeatures, liked: int) -> str:
    """`liked` is a place among the articles that the reader liked."""
    verb = "read" if reader_features.read.item(reader_features.liked.item(liked)) else "liked"
    return f"Because you {verb} “{reader_features.catalog.cards[reader_features.liked_rows.item(liked)].title}”"


def followed(subject: SubjectKey) -> str:
    return f"Because you follow {subject.name}"


RELATED = "On a related subject"
EXPLORING = "A wild card, for a change"
