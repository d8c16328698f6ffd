"""Fills one box from memory. Nothing here waits, so the newsstand cannot change under it."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from services.common import clock
from services.common.errors import InvalidError
from services.common.text.hashing import hash63
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.filter_index import MAX_REPORTS, FilterIndex, ItemData, all_of, filter_key
from services.hybrid.cache.popularity import PARTS
from services.hybrid.editorial.effects import Rank, RuleEffects, boosted, with_caps_and_burials, with_pins
from services.hybrid.editorial.rules import NO_EFFECTS
from services.hybrid.recommendations import cursors
from services.hybrid.recommendations.list_spec import ListSpec
from services.hybrid.recommendations.solr_scores import by_row
from services.ranking.arrays import Mask
from services.ranking.ranker import RankedArticle, recommend
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.strategies.base import RankingContext

PINNED = "Chosen by the editors"
_NO_PARTS = dict.fromkeys(PARTS, 0.0)


class ListBuilder:
    """`pin`, then one of the `fill` methods, then read `items` and `more`. `start` is the place of its first item."""

    def __init__(
        self, article_cache: ArticleCache, spec: ListSpec, reader_features: ReaderFeatures, *, start: int = 0
    ) -> None:
        self.spec = spec
        self.pinned: list[tuple[int, ItemData]] = []
        self.body: list[ItemData] = []
        self.more = False
        self._article_cache = article_cache
        self._reader_features = reader_features
        self._start = start
        self._name = spec.name
        self._filters = [each for each in (spec.filters, spec.placement and spec.placement.filters) if each]
        self._caps = {kind: cap for kind, cap in spec.placement.caps if cap} if spec.placement else {}

    @property
    def items(self) -> list[ItemData]:
        return with_pins(self.body, self.pinned)

    def pin(self, served: cursors.Served) -> None:
        article_cache, spec = self._article_cache, self.spec
        effects = article_cache.editorial.effects(self._name)
        places = {row: place - self._start for place, row in effects.pins if place < self._start + spec.limit}
        if not places:
            return
        wanted = np.zeros(len(article_cache.filter_index), np.bool_)
        wanted[list(places)] = True
        ask = article_cache.ask(self._reader_features, include_older=not article_cache.catalog.live[wanted].all())
        passed = spec.filters.passed(article_cache.filter_index) if spec.filters else None
        eligible = all_of(wanted, passed, effects.unblocked, self._unserved(served))
        picks = {pick.row: pick for pick in recommend("hybrid", ask, eligible, len(places))}
        self.pinned = [
            (max(place, 0), self._item(picks[row], ask, effects) | {"score": 0.0, "reason": PINNED, "pinned": True})
            for row, place in places.items()
            if row in picks
        ][: spec.limit]

    def fill(self, served: cursors.Served, personal: Mapping[str, float] | None = None) -> None:
        """`personal` is scores that were worked out elsewhere, by article."""
        article_cache, strategy = self._article_cache, self.spec.strategy
        if strategy == "related":
            raise InvalidError("a box of related articles needs the id of the page's own", field="article")
        ask = article_cache.ask(self._reader_features, alpha=self.spec.alpha, include_older=self.needs_older_articles)
        if personal is not None:
            ask.personal = by_row(personal, article_cache.catalog)[ask.live_articles.rows]
        effects = article_cache.editorial.effects(self._name)
        if not self._name and strategy != "learned":
            effects = NO_EFFECTS  # the formulas stay the papers'
        rank: Rank = partial(recommend, strategy, ask)
        if strategy == "learned":
            ask.boosts = effects.boosts
        elif effects.boosts is not None:
            rank = boosted(rank, effects.boosts)
        picks = self._choose(rank, article_cache.filter_index, self._unserved(served), effects)
        self.body = [self._item(pick, ask, effects) for pick in picks]

    def fill_with(self, found: Sequence[ItemData], served: cursors.Served) -> None:
        """From articles that were ranked elsewhere, and may be older than any that we hold."""
        filter_index = FilterIndex()
        filter_index.grow(len(found))
        for row, listing in enumerate(found):
            filter_index.put(row, listing)
        stories = set(cursors.stories_of(served, self._article_cache.catalog).tolist())
        stories.update(served[:, 1].tolist())
        # Muted words are looked for in the articles that we hold, and the other mutes are labels.
        ask, rows = self._article_cache.ask(self._reader_features, include_older=True), self._article_cache.catalog.rows
        wanted = ask.unread
        unserved = ~filter_index.mask(filter_key(*topic) for topic in self._reader_features.reader.mutes)
        for row, each in enumerate(found):
            unserved[row] &= hash63(each["story"]) not in stories and (
                each["id"] not in rows or wanted[rows[each["id"]]]
            )

        def in_order(eligible: Mask | None, count: int) -> list[RankedArticle]:
            rows = [row for row in range(len(found)) if eligible is None or eligible[row]][:count]
            return [RankedArticle(row, found[row]["score"], 0.0, 0.0, found[row]["reason"]) for row in rows]

        effects = self._article_cache.editorial.effects_on(filter_index, self._name) if self._name else NO_EFFECTS
        rank = in_order if effects.boosts is None else boosted(in_order, effects.boosts)
        picks = self._choose(rank, filter_index, unserved, effects)
        self.body = [_measured(found[pick.row], pick, _NO_PARTS) for pick in picks]

    @property
    def needs_older_articles(self) -> bool:
        starts = [start for each in self._filters if (start := each.earliest()) is not None]
        return bool(starts) and clock.now() - max(starts) > self._article_cache.max_age

    def _choose(
        self, rank: Rank, filter_index: FilterIndex, unserved: Mask | None, effects: RuleEffects
    ) -> list[RankedArticle]:
        eligible = all_of(unserved, effects.unblocked, *(each.passed(filter_index) for each in self._filters))
        room = self.spec.limit - len(self.pinned)
        # One more than there is room for shows whether there is another page.
        if self._caps or effects.buried is not None or effects.boosts is not None:
            beside = [item for _, item in self.pinned]
            picks = list(
                with_caps_and_burials(
                    rank, filter_index, eligible, room + 1, buried=effects.buried, caps=self._caps, beside=beside
                )
            )
        else:
            picks = rank(eligible, room + 1)
        self.more = len(picks) > room or (bool(self._caps) and len(rank(eligible, len(picks) + 1)) > len(picks))
        return picks[:room]

    def _unserved(self, served: cursors.Served) -> Mask | None:
        catalog = self._article_cache.catalog
        return ~cursors.among(catalog.story, cursors.stories_of(served, catalog)) if len(served) else None

    def _item(self, pick: RankedArticle, ask: RankingContext, effects: RuleEffects) -> ItemData:
        article_cache = self._article_cache
        item = _measured(
            article_cache.listings[pick.row], pick, article_cache.popularity.shares(pick.row, pick.popularity)
        )
        item["also"] = also = []
        # The newest that the reader could have been given in its place.
        for other in ask.live_articles.other_reports(pick.row):
            if ask.unread[other] and (effects.unblocked is None or effects.unblocked[other]):
                also.append(article_cache.filter_index.report(other))
                if len(also) == MAX_REPORTS:
                    break
        return item


def _measured(listing: ItemData, pick: RankedArticle, parts: dict[str, float]) -> ItemData:
    return listing | {
        "score": pick.score,
        "popularity": pick.popularity,
        "popularity_parts": parts,
        "personal": pick.personal,
        "reason": pick.reason,
        "pinned": False,
    }
