"""The default: score candidates with the model, then shape them into a list."""

import numpy as np

from services.common.clock import DAY, HOUR
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.model.features import Features, features
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Choice, RankingContext, not_yet_found
from services.ranking.strategies.candidates import candidates, exploration_candidates
from services.ranking.strategies.reranking import diversify

# The model only ever sees what was shown, so these promises to the reader are not left to it.
FOLLOW_BONUS = 1.5
INTEREST_BONUS = 1.5  # for a category that is all of the profile; a broad profile spreads it thin
NOVELTY_BONUS = 0.5  # halves each hour, by when there are clicks to go on
STALE_PENALTY = 0.3  # for each day behind the newest article
IGNORED_PENALTY = 0.7  # for each showing after the second, so that a reload does not change the page


class Learned:
    def score(self, context: RankingContext, rows: Rows) -> Scores:
        return context.model.score(features(context.reader_features, rows, context.now).values)

    def choose(self, context: RankingContext, eligible: Mask, limit: int) -> list[Choice]:
        rows, merit = _from_enough_stories(context, not_yet_found(context, eligible), limit)
        if not len(rows):
            return []
        known = features(context.reader_features, rows, context.now, context.liked_vectors)
        scores = context.model.score(known.values) + _adjustments(context, rows, known)
        chosen = diversify(context.catalog, rows, scores, known.vectors, limit, first_exploratory=merit)
        odds = np.exp(scores[chosen] - scores.max()).tolist()
        return [
            Choice(rows.item(place), score, _reason(context, rows.item(place), known, place, place >= merit))
            for place, score in zip(chosen, odds, strict=True)
        ]


def _from_enough_stories(context: RankingContext, eligible: Mask, limit: int) -> tuple[Rows, int]:
    """Candidates and then wild cards, with the place where those start."""
    story, wanted = context.catalog.story, limit
    while True:
        rows = candidates(context, eligible, wanted)
        if len(taken := set(story.take(rows).tolist())) >= limit:
            wild = [
                row for row in exploration_candidates(context, eligible, limit).tolist() if story.item(row) not in taken
            ]
            return np.concatenate([rows, np.array(wild, np.intp)]), len(rows)
        if len(rows) == np.count_nonzero(eligible):
            return rows, len(rows)
        wanted *= 4


def _adjustments(context: RankingContext, rows: Rows, known: Features) -> Scores:
    published = context.catalog.published
    days_behind = np.minimum((published[context.live_articles.rows[0]] - published[rows]) / DAY, 5)
    change = -STALE_PENALTY * days_behind - IGNORED_PENALTY * np.maximum(np.expm1(known["times_shown"]) - 2, 0)
    change += INTEREST_BONUS * known["category"] ** 2
    change += NOVELTY_BONUS * np.exp2(np.minimum(published[rows] - context.now, 0) / HOUR)
    if follows := context.reader_features.reader.follows:
        change += FOLLOW_BONUS * np.isin(rows, context.subjects.rows(follows))
    if context.boosts is not None:
        change += np.log(np.maximum(context.boosts[rows], 1e-9))
    return np.asarray(change)


def _reason(context: RankingContext, row: int, known: Features, place: int, exploring: bool) -> str:
    for subject in context.reader_features.reader.follows:
        if row in context.subjects.covered_by(subject):
            return reasons.followed(subject)
    if exploring:
        return reasons.EXPLORING
    if alike := reasons.resembles(context.reader_features, row, known.cosines[place]):
        return alike
    interest, popular = reasons.interest(context.reader_features, row), reasons.popular(context.catalog, row)
    if known["talk"][place] > known["category"][place]:
        interest = None
    return interest or popular or reasons.recent(context.catalog, row)
