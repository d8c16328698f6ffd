"""The default: score candidates with the model, then shape them into a list."""

import numpy as np

from services.ranking import reasons
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.features import Features, features
from services.ranking.shaping import varied
from services.ranking.strategies.base import Ask, Choice, not_yet_found
from services.ranking.strategies.candidates import candidates, wild_cards
from services.ranking.tally import DAY, HOUR

# The model only ever sees what was shown, so these promises to the reader are not left to it.
FOLLOW_BONUS = 1.5
INTEREST_BONUS = 1.5  # for a category that is all of the profile; a broad profile spreads it thin
NOVELTY_BONUS = 0.5  # halves each hour, by when there are clicks to go on
STALE_PENALTY = 0.3  # for each day behind the newest article
IGNORED_PENALTY = 0.7  # for each showing after the second, so that a reload does not change the page


class Learned:
    def score(self, ask: Ask, rows: Rows) -> Scores:
        return ask.model.score(features(ask.taste, rows, ask.now).values)

    def choose(self, ask: Ask, eligible: Mask, limit: int) -> list[Choice]:
        rows, merit = _from_enough_stories(ask, not_yet_found(ask, eligible), limit)
        if not len(rows):
            return []
        known = features(ask.taste, rows, ask.now, ask.liked_vectors)
        scores = ask.model.score(known.values) + _adjustments(ask, rows, known)
        chosen = varied(ask.catalog, rows, scores, known.vectors, limit, first_wild=merit)
        odds = np.exp(scores[chosen] - scores.max()).tolist()
        return [
            Choice(rows.item(place), score, _reason(ask, rows.item(place), known, place, place >= merit))
            for place, score in zip(chosen, odds, strict=True)
        ]


def _from_enough_stories(ask: Ask, eligible: Mask, limit: int) -> tuple[Rows, int]:
    """Candidates and then wild cards, with the place where those start."""
    story, wanted = ask.catalog.story, limit
    while True:
        rows = candidates(ask, eligible, wanted)
        if len(taken := set(story.take(rows).tolist())) >= limit:
            wild = [row for row in wild_cards(ask, eligible, limit).tolist() if story.item(row) not in taken]
            return np.concatenate([rows, np.array(wild, np.intp)]), len(rows)
        if len(rows) == np.count_nonzero(eligible):
            return rows, len(rows)
        wanted *= 4


def _adjustments(ask: Ask, rows: Rows, known: Features) -> Scores:
    published = ask.catalog.published
    days_behind = np.minimum((published[ask.shelf.rows[0]] - published[rows]) / DAY, 5)
    change = -STALE_PENALTY * days_behind - IGNORED_PENALTY * np.maximum(np.expm1(known["times_shown"]) - 2, 0)
    change += INTEREST_BONUS * known["category"] ** 2
    change += NOVELTY_BONUS * np.exp2(np.minimum(published[rows] - ask.now, 0) / HOUR)
    if follows := ask.taste.reader.follows:
        change += FOLLOW_BONUS * np.isin(rows, ask.topics.rows(follows))
    if ask.boosts is not None:
        change += np.log(np.maximum(ask.boosts[rows], 1e-9))
    return np.asarray(change)


def _reason(ask: Ask, row: int, known: Features, place: int, exploring: bool) -> str:
    for topic in ask.taste.reader.follows:
        if row in ask.topics.covered_by(topic):
            return reasons.followed(topic)
    if exploring:
        return reasons.EXPLORING
    if alike := reasons.resembles(ask.taste, row, known.cosines[place]):
        return alike
    interest, popular = reasons.interest(ask.taste, row), reasons.popular(ask.catalog, row)
    if known["talk"][place] > known["category"][place]:
        interest = None
    return interest or popular or reasons.recent(ask.catalog, row)
