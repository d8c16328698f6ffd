"""An article's popularity from its parts: social posts, the site's own reads, and how many publishers cover it."""

import numpy as np

from services.common import clock
from services.common.contracts.topics import PopularityChange
from services.common.settings import Settings
from services.ranking.arrays import Rows, padded
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import NONE, Catalog
from services.ranking.catalog.post_popularity import full_posts_score
from services.ranking.catalog.read_popularity import reads_part

PARTS = ("posts", "reads", "coverage")

# The score of the most widely covered article, on a scale where the highest social popularity is 1.
_COVERAGE_WEIGHT = 0.3
# The full weight takes this many other publishers, so that one more on a quiet site does not count as wide coverage.
_MANY_OTHER_PUBLISHERS = 3


class PopularityScores:
    """Keeps the catalog's `popularity` and `social` up to date. With plain matching they are the posts' sum alone."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self.changes = 0
        """Goes up whenever posts change a score."""
        self.parts: Scores = np.zeros((0, len(PARTS)))
        self.publishers: Rows = np.zeros(0, np.intp)
        """For each live row, how many cover its story."""
        self.post_scores: Scores = np.zeros(0)
        """Each row's score from posts, before it is scaled."""
        self._catalog = catalog
        self._plain = settings.matching == "plain"
        self._half_life = settings.half_life_hours * clock.HOUR
        self._totals = np.zeros((0, 2))
        self._revision = self._counted = -1
        self._live: Rows = np.zeros(0, np.intp)

    def set(self, row: int, total: PopularityChange | None) -> None:
        self._grow()
        self._totals[row] = (total.score, total.at) if total and not total.deleted else (0, 0)
        self.changes += 1

    def refresh(self) -> None:
        catalog = self._catalog
        self._grow()
        if self._revision != catalog.revision:
            self._revision, self._live, self._counted = catalog.revision, np.flatnonzero(catalog.live), -1
            self.post_scores = np.zeros(len(catalog.live))
            self.parts = np.zeros((len(catalog.live), len(PARTS)), order="F")
            self.parts[self._live, 2] = self._coverage(self._live) * (0 if self._plain else _COVERAGE_WEIGHT)
        live, (posts, reads, coverage) = self._live, self.parts.T
        if self._plain:
            posts[:] = self.post_scores[:] = self._totals[:, 0]
        else:
            reads[live] = reads_part(catalog.counts, live)
            if self._counted != self.changes:
                self._counted, (score, at) = self.changes, self._totals.take(live, axis=0).T
                # Each part decays from its own newest event rather than from now, so that an archive works too.
                self.post_scores[live] = score * self._decay(at, newest=at.max(where=score > 0, initial=0))
            posts[:] = self.post_scores / self.full_score(self.post_scores.max(initial=0))
        catalog.set_popularity(posts + reads + coverage, social=posts.copy(), coverage=coverage)

    def full_score(self, top_score: float) -> float:
        """What to divide scores from posts by, given the highest of them."""
        return full_posts_score(top_score, self.parts[:, 1])

    def shares(self, row: int, popularity: float) -> dict[str, float]:
        """The parts, scaled so that they add up to the `popularity` that a list shows."""
        posts, reads, coverage = self.parts[row].tolist()
        scale = popularity / (posts + reads + coverage or 1)
        return {"posts": posts * scale, "reads": reads * scale, "coverage": coverage * scale}

    def _coverage(self, live: Rows) -> Scores:
        catalog = self._catalog
        story, stories = catalog.index.stories.take(live), len(catalog.live)
        published = catalog.published.take(live)

        def distinct(codes: Rows) -> Rows:
            """How many different codes each live row's story has."""
            size = codes.max(initial=0) + 1
            reports = np.sort((story * size + codes)[codes != NONE])
            return np.bincount(reports[np.diff(reports, prepend=-1) > 0] // size, minlength=stories)[story]

        self.publishers = np.zeros(len(catalog.live), np.intp)
        # A feed can link to any number of hosts, so it counts as one publisher at most.
        self.publishers[live] = np.minimum(distinct(catalog.source.take(live)), distinct(catalog.origin.take(live)))
        others = np.maximum(self.publishers[live] - 1, 0)
        latest = np.full(stories, -np.inf)
        np.maximum.at(latest, story, published)
        decay = self._decay(latest[story], newest=published.max(where=others > 0, initial=-np.inf))
        return np.asarray(others / others.max(initial=_MANY_OTHER_PUBLISHERS) * decay)

    def _decay(self, at: Scores, *, newest: float) -> Scores:
        # A power that underflows takes ten times as long.
        return np.exp2(np.clip((at - newest) / self._half_life, -1000, 0))

    def _grow(self) -> None:
        if len(self._totals) < len(self._catalog.live):
            self._totals = padded(self._totals, len(self._catalog.live))
