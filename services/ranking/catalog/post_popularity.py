"""The part of an article's popularity that comes from social posts."""

from services.ranking.blend import Scores
from services.ranking.catalog.read_popularity import READS_WEIGHT

# A post that links to an article scores 42 among a hundred articles, and 88 among ten thousand.
_MANY_POSTS_SCORE = 500


def full_posts_score(top_score: float, reads_part: Scores) -> float:
    """The score that earns posts their full weight.

    It is the top article's, except that a few posts must not outweigh many readers: the more the site is read, the
    more posts it takes.
    """
    return max(top_score, _MANY_POSTS_SCORE * float(reads_part.max(initial=0)) / READS_WEIGHT) or 1.0
