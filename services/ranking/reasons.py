"""Why an article is in a list, in words. Each function gives a sentence only where it is true."""

from services.ranking.catalog import NONE, Catalog
from services.ranking.reader import Taste
from services.ranking.topics import Topic

# The cosine of centred embeddings from which people take two articles to be on the same subject.
RESEMBLANCE = 0.35
# Below this weight, a category other than its first is a trace that no reader would say an article is about.
ABOUT = 0.3


def interest(taste: Taste, row: int) -> str | None:
    catalog = taste.catalog
    # In plain Python, which is several times quicker than NumPy on so few numbers.
    weights, best, named = catalog.categories[row].tolist(), 0.0, NONE
    least = min(ABOUT, max(weights))
    for code, share in taste.shares:
        if weights[code] >= least and share * weights[code] > best:
            best, named = share * weights[code], code
    return f"Matches your interest in {catalog.category_codes.names[named]}" if best else None


def popular(catalog: Catalog, row: int) -> str | None:
    if (popularity := catalog.popularity.item(row)) <= 0:
        return None
    return "People are talking about this" if 2 * catalog.talk.item(row) >= popularity else "Popular right now"


def recent(catalog: Catalog, row: int) -> str:
    category = catalog.category[row]
    return (
        "From the latest news" if category == NONE else f"From the latest in {catalog.category_codes.names[category]}"
    )


def resembles(taste: Taste, liked_row: int) -> str:
    read = taste.read[taste.rows.searchsorted(liked_row)]
    return f"Because you {'read' if read else 'liked'} “{taste.catalog.cards[liked_row].title}”"


def followed(topic: Topic) -> str:
    return f"Because you follow {topic.name}"


EXPLORING = "A wild card, for a change"
