"""Why an article is in a list, in words. Each function gives a sentence only where it is true."""

import numpy as np
from numpy.typing import NDArray

from services.ranking.catalog import NONE, Catalog
from services.ranking.reader import Taste
from services.ranking.topics import Topic

# The cosine of centred embeddings from which people take two articles to be on the same subject.
RESEMBLANCE = 0.35


def interest(taste: Taste, row: int) -> str | None:
    shares, best, named = taste.shares, 0.0, NONE
    for code, weight in taste.catalog.about.get(row, ()):
        if shares[code] * weight > best:
            best, named = shares[code] * weight, code
    return f"Matches your interest in {taste.catalog.category_codes.names[named]}" if best else None


def popular(catalog: Catalog, row: int) -> str | None:
    if (popularity := catalog.popularity.item(row)) <= 0:
        return None
    return "People are talking about this" if 2 * catalog.talk.item(row) >= popularity else "Popular right now"


def recent(catalog: Catalog, row: int) -> str:
    category = catalog.category[row]
    return (
        "From the latest news" if category == NONE else f"From the latest in {catalog.category_codes.names[category]}"
    )


def resembles(taste: Taste, row: int, cosines: NDArray[np.float32]) -> str | None:
    """`cosines` are with each article that the reader liked."""
    if not len(cosines) or cosines.item(closest := cosines.argmax()) < RESEMBLANCE:
        return None
    catalog, liked_row = taste.catalog, taste.liked_rows.item(closest)
    if catalog.story.item(liked_row) == catalog.story.item(row):
        return None
    verb = "read" if taste.read.item(taste.liked.item(closest)) else "liked"
    return f"Because you {verb} “{catalog.cards[liked_row].title}”"


def followed(topic: Topic) -> str:
    return f"Because you follow {topic.name}"


EXPLORING = "A wild card, for a change"
