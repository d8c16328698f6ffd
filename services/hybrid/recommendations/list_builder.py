"""Builds one list from memory. Nothing here awaits, so the cache cannot change while it works."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from services.common import clock
from services.common.errors import InvalidError
from services.common.text.hashing import hash63
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.filter_index import MAX_REPORTS, FilterIndex, ItemData, all_of, filter_key
from services.hybrid.cache.popularity_scores import PARTS
from services.hybrid.editorial.effects import Rank, RuleEffects, boosted, with_caps_and_burials, with_pins
from services.hybrid.editorial.rules import NO_EFFECTS
from services.hybrid.recommendations import cursors
from services.hybrid.recommendations.list_spec import ListSpec
from services.hybrid.recommendations.solr_scores import by_row
from services.hybrid.windows import seconds_of
from services.ranking.arrays import Mask
from services.ranking.ranker import RankedArticle, recommend
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.strategies.context import RankingContext

PINNED = "Chosen by the editors"
_NO_PARTS = dict.fromkeys(PARTS, 0.0)


class ListBuilder:
    """Call `pin`, then one of the `fill` methods, and then read `items` and `more`."""

    def __init__(self, cache: ArticleCache, spec: ListSpec, reader_features: ReaderFeatures, *, start: int = 0) -> None:
        """`start` is the position of the page's first item in the whole list."""
        self.spec = spec
        self.pinned: list[tuple[int, ItemData]] = []
        self.body: list[ItemData] = []
        self.more = False
        self.window = spec.window if spec.strategy_class.counts_readers else None
        """Over which the items' `reads` are counted."""
        self._cache = cache
        self._reader_features = reader_features
        self._start = start
        self._filters = [each for each in (spec.filters, spec.placement and spec.placement.filters) if each]
        self._caps = {kind: cap for kind, cap in spec.placement.caps if cap} if spec.placement else {}
        self._is_edited = spec.placement is not None or spec.strategy_class.always_edited

    @property
    def items(self) -> list[ItemData]:
        return with_pins(self.body, self.pinned)

    @property
    def needs_older_articles(self) -> bool:
        """Whether its strategy or its filters ask for articles that are no longer live."""
        if self.spec.strategy_class.counts_readers:
            return True
        starts = [start for each in self._filters if (start := each.earliest()) is not None]
        return bool(starts) and clock.now() - max(starts) > self._cache.max_age

    def pin(self, served: cursors.Served) -> None:
        cache, spec = self._cache, self.spec
        effects = cache.editorial.effects(spec.name)
        places = {row: place - self._start for place, row in effects.pins if place < self._start + spec.limit}
        if not places:
            return
        wanted = np.zeros(len(cache.filter_index), np.bool_)
        wanted[list(places)] = True
        context = self._context(include_older=not cache.catalog.live[wanted].all())
        matching = spec.filters.matching(cache.filter_index) if spec.filters else None
        eligible = all_of(wanted, matching, effects.unblocked, self._unserved(served))
        # The order is not used. Ranking drops what the reader has read or muted, and gives each pin its scores.
        picks = {pick.row: pick for pick in recommend("hybrid", context, eligible, len(places))}
        as_pin = {"score": 0.0, "reason": PINNED, "pinned": True}
        self.pinned = [
            (max(place, 0), self._item(picks[row], context, effects) | as_pin)
            for row, place in places.items()
            if row in picks
        ][: spec.limit]

    def fill(
        self, served: cursors.Served, personal: Mapping[str, float] | None = None, *, article: str | None = None
    ) -> None:
        """From the live articles. `personal` has Solr's category scores by article, to use in place of our own."""
        cache, spec = self._cache, self.spec
        if spec.strategy_class.needs_article:
            raise InvalidError("a box of related articles needs the id of the page's own", field="article")
        context = self._context(alpha=spec.alpha, include_older=self.needs_older_articles)
        if personal is not None:
            context.personal = by_row(personal, cache.catalog)[context.live_articles.rows]
        effects = cache.editorial.effects(spec.name) if self._is_edited else NO_EFFECTS
        context.boosts = effects.boosts
        if (row := cache.catalog.rows.get(article or "")) is not None and not cache.catalog.embargoed.item(row):
            context.article = row
        rank = partial(recommend, spec.strategy, context)
        picks = self._select(rank, cache.filter_index, self._unserved(served), effects)
        self.body = [self._item(pick, context, effects) for pick in picks]

    def fill_from_archive(self, matches: Sequence[ItemData], served: cursors.Served) -> None:
        """From the archive's matches for the page's article, which may be older than any in the cache."""
        index = FilterIndex.of(matches)
        context = self._cache.ranking_context(self._reader_features, include_older=True)
        effects = self._cache.editorial.effects_on(index, self.spec.name) if self._is_edited else NO_EFFECTS
        context.boosts, context.similarities = effects.boosts, [match["score"] for match in matches]
        strategy, allowed = self.spec.strategy_class(context), self._allowed_matches(index, context, served)

        def rank(eligible: Mask | None, count: int) -> list[RankedArticle]:
            choices = strategy.rank(allowed if eligible is None else eligible, count)
            return [RankedArticle(row, score, 0.0, 0.0, reason) for row, score, reason in choices]

        picks = self._select(rank, index, allowed, effects)
        self.body = [_with_scores(matches[pick.row], pick, _NO_PARTS) for pick in picks]

    def _context(self, *, include_older: bool, alpha: float | None = None) -> RankingContext:
        context = self._cache.ranking_context(self._reader_features, alpha=alpha, include_older=include_older)
        context.is_chart = self.spec.is_chart
        if self.spec.model and self.spec.model.challenger:
            context.model = self.spec.model.challenger
        if self.spec.strategy_class.counts_readers:
            self.window = self.window or f"{context.window / clock.HOUR:.0f}h"
            context.window = seconds_of(self.window)
        return context

    def _allowed_matches(self, index: FilterIndex, context: RankingContext, served: cursors.Served) -> Mask:
        """Those that have not been served, read or muted. Muted words are found only in articles that are cached."""
        catalog = self._cache.catalog
        stories = {*cursors.stories_of(served, catalog).tolist(), *served[:, 1].tolist()}
        allowed = ~index.mask(filter_key(*subject) for subject in self._reader_features.reader.mutes)
        for row, match in index.listings.items():
            cached = catalog.rows.get(match["id"])
            allowed[row] &= hash63(match["story"]) not in stories and (cached is None or context.unread[cached])
        return allowed

    def _select(
        self, rank: Rank, index: FilterIndex, allowed: Mask | None, effects: RuleEffects
    ) -> list[RankedArticle]:
        """Ranks what passes the filters, and applies the editors' rules and the placement's caps."""
        if effects.boosts is not None and not self.spec.strategy_class.applies_boosts:
            rank = boosted(rank, effects.boosts)
        eligible = all_of(allowed, effects.unblocked, *(each.matching(index) for each in self._filters))
        room, caps = self.spec.limit - len(self.pinned), self._caps
        # Ranking one more than there is room for shows whether there is another page.
        if caps or effects.buried is not None or effects.boosts is not None:
            pins = [item for _, item in self.pinned]
            picks = list(with_caps_and_burials(rank, index, eligible, room + 1, effects.buried, caps, pinned=pins))
        else:
            picks = rank(eligible, room + 1)
        self.more = len(picks) > room or (bool(caps) and len(rank(eligible, len(picks) + 1)) > len(picks))
        return picks[:room]

    def _unserved(self, served: cursors.Served) -> Mask | None:
        catalog = self._cache.catalog
        return ~cursors.among(catalog.story, cursors.stories_of(served, catalog)) if len(served) else None

    def _item(self, pick: RankedArticle, context: RankingContext, effects: RuleEffects) -> ItemData:
        cache = self._cache
        item = _with_scores(cache.listings[pick.row], pick, cache.popularity.shares(pick.row, pick.popularity))
        if self.spec.strategy_class.counts_readers:
            item["reads"] = context.readers.item(pick.row)
        item["also"] = also = []
        # These are the newest reports that the reader could have been given in its place.
        for other in context.live_articles.other_reports(pick.row):
            if context.unread[other] and (effects.unblocked is None or effects.unblocked[other]):
                also.append(cache.filter_index.report(other))
                if len(also) == MAX_REPORTS:
                    break
        return item


def _with_scores(listing: ItemData, pick: RankedArticle, parts: dict[str, float]) -> ItemData:
    return listing | {
        "score": pick.score,
        "popularity": pick.popularity,
        "popularity_parts": parts,
        "personal": pick.personal,
        "reason": pick.reason,
        "pinned": False,
        "reads": None,
    }
