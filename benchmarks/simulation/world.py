"""The simulation's assumptions: what is published, who visits, and what they click. The ranker sees none of it.

- There are 8 categories of 5 subjects. An article's embedding shows its category and subject, with noise.
- A reader has a fixed taste for each category and each subject. Half of the readers, and the single reader, type
  weights for their three favourite categories.
- An article has an appeal, which nothing but clicks reveals, and which fades: its odds halve every `half_life`.
- A reader looks at the nth card with a probability of 1 / (1 + n / 4), counting from 0, and opens it with log-odds of
  -3 + taste + appeal - fading. Each earlier look at it lowers those, and nobody opens an article twice.
- Three visits in ten begin with an article found elsewhere, such as by search, in proportion to the same odds.
- The time on a page grows with the reader's taste for it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.common.clock import DAY, HOUR
from services.ranking.catalog.catalog import Card
from services.ranking.offline.click_log import LoggedArticle

START = 20_000 * DAY
DAYS = 7
LIVE_DAYS = 3
CATEGORIES, SUBJECTS_EACH, DIMENSIONS = 8, 5, 64
BASE_LOG_ODDS = -3.0
FROM_OUTSIDE = 0.3


class SiteSize(NamedTuple):
    readers: int
    articles_a_day: int
    visits_a_day: int
    half_life: float
    runs: int
    """A small site is simulated several times, with other readers and articles, to average out chance."""


SITES = {
    "busy": SiteSize(readers=1_000, articles_a_day=150, visits_a_day=1_200, half_life=12 * HOUR, runs=1),
    "quiet": SiteSize(readers=60, articles_a_day=20, visits_a_day=100, half_life=DAY, runs=3),
    "single reader": SiteSize(readers=1, articles_a_day=200, visits_a_day=8, half_life=DAY, runs=10),
}


class Visit(NamedTuple):
    at: float
    reader: int
    random: np.random.Generator
    """The same draws for every strategy."""


class World:
    """Articles and readers are numbered, and their ids are those numbers."""

    def __init__(self, size: SiteSize, seed: int) -> None:
        random, subjects = np.random.default_rng(seed), CATEGORIES * SUBJECTS_EACH
        count = size.articles_a_day * (LIVE_DAYS + DAYS)
        self.size, self._seed = size, seed
        self.published = np.sort(random.uniform(START - LIVE_DAYS * DAY, START + DAYS * DAY, count))
        self._subject = random.integers(subjects, size=count)
        self._appeal = random.normal(0, 0.8, count)
        self._category_taste = random.normal(0, 1, (size.readers, CATEGORIES))
        self._taste = self._category_taste.repeat(SUBJECTS_EACH, 1) + random.normal(0, 0.7, (size.readers, subjects))
        self._activity = random.lognormal(0, 1, size.readers)

        directions = 0.6 * random.normal(size=(CATEGORIES, DIMENSIONS)).repeat(SUBJECTS_EACH, 0)
        directions += 0.8 * random.normal(size=(subjects, DIMENSIONS))
        vectors = directions[self._subject] + 1.2 * random.normal(size=(count, DIMENSIONS))
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
        self.articles = {
            str(number): LoggedArticle(
                Card(str(number), f"Article {number}", self.published.item(number)),
                {str(subject // SUBJECTS_EACH): 1.0},
                vectors[number],
            )
            for number, subject in enumerate(self._subject.tolist())
        }

    def typed_weights(self) -> Iterator[tuple[int, dict[str, float]]]:
        for reader in range(0, self.size.readers, 2):
            favourites = np.argsort(-self._category_taste[reader])[:3]
            yield reader, dict(zip(map(str, favourites), (50.0, 30.0, 20.0), strict=True))

    def visits(self) -> Iterator[Visit]:
        random, count = np.random.default_rng([self._seed, 1]), self.size.visits_a_day * DAYS
        times = np.sort(random.uniform(START, START + DAYS * DAY, count)).tolist()
        readers = random.choice(self.size.readers, count, p=self._activity / self._activity.sum()).tolist()
        return map(Visit, times, readers, random.spawn(count))

    def live(self, at: float) -> NDArray[np.intp]:
        return np.arange(*self.published.searchsorted([at - LIVE_DAYS * DAY, at]))

    def odds(self, visit: Visit, articles: NDArray[np.intp], looks: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of opening each article. `looks` counts the reader's earlier looks at it, and is infinite once it is read."""
        liking = BASE_LOG_ODDS + self._taste[visit.reader, self._subject[articles]] + self._appeal[articles]
        fading = np.exp2((self.published[articles] - visit.at) / self.size.half_life)
        return np.asarray(np.exp(liking) * fading / np.sqrt(1 + looks))

    def seconds_on_page(self, visit: Visit, article: int) -> float:
        return float(30 * visit.random.lognormal(0.3 * self._taste[visit.reader, self._subject[article]], 0.7))


def chance_of_a_look(cards: int) -> NDArray[np.float64]:
    return 1 / (1 + np.arange(cards) / 4)
