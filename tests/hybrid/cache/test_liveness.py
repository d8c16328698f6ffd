import numpy as np
import pytest

from services.common import clock
from services.common.clock import DAY
from services.common.contracts.topics import CardChange, ClassificationChange, EditorialChange
from services.common.settings import Settings
from services.common.text.embedding import pack_embedding
from services.hybrid.cache import liveness
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.settings import HybridSettings


def live(days, *, at_least, hidden=()):
    visible = np.array([day not in hidden for day in days], bool)
    mask = liveness.fresh(np.array(days, float) * DAY, visible, max_age=3 * DAY, at_least=at_least)
    return [day for day, is_live in zip(days, mask, strict=True) if is_live]


def card(name, days_old, **times):
    blank = dict.fromkeys(CardChange.model_fields) | {"summary": "", "tags": [], "feeds": [], "restricted": False}
    dates = dict.fromkeys(["published_at", "arrived_at"], clock.now() - days_old * DAY)
    names = dict.fromkeys(["id", "title", "url"], name)
    return CardChange(**blank | dates | times | names | {"seq": 1, "deleted": False})


def test_age_counts_back_from_the_newest_article():
    assert live([1, 6, 7, 10], at_least=1) == [7, 10]


def test_the_window_widens_when_it_leaves_too_few():
    assert live([1, 2, 6, 100], at_least=3) == [2, 6, 100]


def test_an_embargoed_article_does_not_age_the_others():
    assert live([1, 6, 7, 100], at_least=0, hidden=[100]) == [6, 7]


def test_no_articles():
    assert live([], at_least=0) == []


def test_only_what_is_a_month_past_live_and_beyond_the_reserve_is_forgotten(monkeypatch):
    published, known = np.array([1, 2, 66, 68, 100]) * DAY, np.ones(5, bool)
    assert not liveness.evictable(published, known, max_age=3 * DAY).any()
    monkeypatch.setattr(liveness, "ALWAYS_KEPT", 1)
    assert liveness.evictable(published, known, max_age=3 * DAY).tolist() == [True, True, True, False, False]


def test_an_expired_article_is_forgotten_in_its_turn_and_an_embargoed_one_is_not(monkeypatch):
    monkeypatch.setattr(liveness, "ALWAYS_KEPT", 1)
    article_cache, now = ArticleCache(HybridSettings(min_live=1), Settings()), clock.now()
    article_cache.apply_cards(
        [
            card("today's", 0),
            card("lately expired", 10, expires_at=now - DAY),
            card("long expired", 90, expires_at=now - 60 * DAY),
            card("embargoed", 90, embargo_until=now + DAY),
        ]
    )
    assert set(article_cache.catalog.rows) == {"today's", "lately expired", "embargoed"}


@pytest.mark.parametrize(("kind", "target"), [("story", "wreck"), ("category", "Crime")])
def test_an_article_leaves_as_soon_as_it_is_classified_as_something_blocked(kind, target):
    article_cache = ArticleCache(HybridSettings(), Settings())
    block = {"action": "block", "kind": kind, "target": target}
    article_cache.apply_editorial([EditorialChange(id="rule/1", seq=1, settings=block)])
    article_cache.apply_cards([card("report", 0)])
    assert article_cache.catalog.live.sum() == 1
    found = {"categories": {"Crime": 1}, "story": "wreck", "embedding": pack_embedding(np.ones(4) / 2)}
    article_cache.apply_classifications(
        [ClassificationChange(id="report", seq=1, labelled=False, published_at=0, **found)]
    )
    assert not article_cache.catalog.live.any()
